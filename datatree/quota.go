package datatree

import (
	"bytes"
	"maps"
	"slices"
	"strconv"

	"github.com/gozk/gozk/datatree/internal/nodes"
	"github.com/gozk/gozk/protocol"
)

// The quota on path P is two znodes below /zookeeper/quota/P.
const (
	limitsName = "zookeeper_limits"
	usageName  = "zookeeper_stats"
)

func quotaNodePath(limited, name string) []byte { return []byte(quotaPath + limited + "/" + name) }

// quotaTarget returns P if path, whose last segment is name, is P's quota znode
// of the wanted name.
func quotaTarget(path, name []byte, wanted string) (limited []byte, ok bool) {
	if string(name) != wanted || !bytes.HasPrefix(path, []byte(quotaPath+"/")) {
		return nil, false
	}
	return path[len(quotaPath) : len(path)-len(name)-1], true
}

// A quotaSet holds the paths that have a limits znode, by length, so that
// matching a deep path does not hash each of its prefixes.
type quotaSet map[int]map[string]*quota

// A quota is what its two znodes say, so that a write need not parse them.
type quota struct {
	limited       string
	usagePath     []byte
	usageID       nodes.ID // None if there is no such znode
	usage, limits quotaText
	// written is set while the usage znode holds what addUsage would write.
	written bool
}

func (q quotaSet) nodeAdded(path, name []byte) {
	if limited, ok := quotaTarget(path, name, limitsName); ok {
		if q[len(limited)] == nil {
			q[len(limited)] = map[string]*quota{}
		}
		q[len(limited)][string(limited)] = &quota{limited: string(limited), usagePath: quotaNodePath(string(limited), usageName)}
	}
}

func (q quotaSet) nodeRemoved(path, name []byte) {
	if limited, ok := quotaTarget(path, name, limitsName); ok {
		if delete(q[len(limited)], string(limited)); len(q[len(limited)]) == 0 {
			delete(q, len(limited))
		}
	}
}

// governing returns the quota of path's longest prefix that has one, the root
// aside. It is nil unless that quota has a usage znode.
func (q quotaSet) governing(path []byte) *quota {
	for len(q) > 0 && len(path) > 0 {
		if found := q[len(path)][string(path)]; found != nil && found.usageID == nodes.None {
			return nil
		} else if found != nil {
			return found
		}
		path, _, _ = protocol.SplitPath(path)
	}
	return nil
}

// quotaText is the data of a quota znode. Anyone may have written it, so a value
// that is missing or malformed reads as unset.
type quotaText struct{ count, bytes, hardCount, hardBytes int64 }

const unset = -1

func parseQuota(text []byte) quotaText {
	q := quotaText{unset, unset, unset, unset}
	for pair := range bytes.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || r == ';' }) {
		key, digits, _ := bytes.Cut(pair, []byte("="))
		digits, _, _ = bytes.Cut(digits, []byte("="))
		value, err := strconv.ParseInt(string(digits), 10, 64)
		if err != nil {
			continue
		}
		switch string(key) {
		case "count":
			q.count = value
		case "bytes":
			q.bytes = value
		case "countHardLimit":
			q.hardCount = value
		case "byteHardLimit":
			q.hardBytes = value
		}
	}
	return q
}

// noteQuotaEdit follows any change to a znode, which may be one of a quota's.
func (t *Tree) noteQuotaEdit(path []byte) {
	if len(t.quotas) == 0 || !bytes.HasPrefix(path, []byte(quotaPath+"/")) {
		return
	}
	parent, _, _ := protocol.SplitPath(path)
	limited := parent[len(quotaPath):]
	q := t.quotas[len(limited)][string(limited)]
	if q == nil {
		return
	}
	q.written = false
	q.limits = parseQuota(t.store.Data(t.store.Find(quotaNodePath(q.limited, limitsName))))
	if q.usageID = t.store.Find(q.usagePath); q.usageID != nodes.None {
		q.usage = parseQuota(t.store.Data(q.usageID))
	}
}

// writeUsage changes no version and fires no watch.
func (t *Tree) writeUsage(id nodes.ID, path []byte, count, size int64) {
	t.usageText = strconv.AppendInt(append(t.usageText[:0], "count="...), count, 10)
	t.usageText = strconv.AppendInt(append(t.usageText, ",bytes="...), size, 10)
	var m nodes.Meta
	t.beginEdit(id, path, &m)
	t.endDataEdit(id, path, t.usageText, &m)
}

// addUsage follows a create, a delete or a setData.
func (t *Tree) addUsage(path []byte, count, size int64) {
	t.noteQuotaEdit(path)
	if q := t.quotas.governing(path); q != nil && (count != 0 || size != 0 || !q.written) {
		q.written = true
		q.usage.count += count
		q.usage.bytes += size
		t.writeUsage(q.usageID, q.usagePath, q.usage.count, q.usage.bytes)
	}
}

func (t *Tree) recountUsage(limited string) {
	var count, size int64
	if top := t.store.Find([]byte(limited)); top != nodes.None {
		for id := range t.store.Subtree(top) {
			count, size = count+1, size+int64(len(t.store.Data(id)))
		}
	}
	path := quotaNodePath(limited, usageName)
	if id := t.store.Find(path); id != nodes.None {
		t.writeUsage(id, path, count, size)
	}
	t.noteQuotaEdit(path)
}

func (t *Tree) recountAllUsage() {
	for _, length := range slices.Sorted(maps.Keys(t.quotas)) {
		for _, limited := range slices.Sorted(maps.Keys(t.quotas[length])) {
			t.recountUsage(limited)
		}
	}
}

// checkQuota, like ZooKeeper, looks at applied usage only.
func (t *Tree) checkQuota(path []byte, count, size int64) protocol.Code {
	if !t.options.EnforceQuota || count == 0 && size == 0 {
		return protocol.OK
	}
	q := t.quotas.governing(path)
	if q == nil {
		return protocol.OK
	}
	usage, limits := &q.usage, &q.limits
	over := func(used, added, limit int64) bool { return added != 0 && limit > unset && used+added > limit }
	if over(usage.count, count, limits.hardCount) || over(usage.bytes, size, limits.hardBytes) {
		return protocol.ErrQuotaExceeded
	}
	// A hard limit replaces the soft one of its kind.
	soft := limits.hardCount <= unset && over(usage.count, count, limits.count) ||
		limits.hardBytes <= unset && over(usage.bytes, size, limits.bytes)
	if soft && t.options.SoftQuota != nil {
		t.options.SoftQuota(q.limited)
	}
	return protocol.OK
}
