package datatree

import (
	"bytes"
	"fmt"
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
type quotaSet map[int]map[string]bool

func (q quotaSet) nodeAdded(path, name []byte) {
	if limited, ok := quotaTarget(path, name, limitsName); ok {
		if q[len(limited)] == nil {
			q[len(limited)] = map[string]bool{}
		}
		q[len(limited)][string(limited)] = true
	}
}

func (q quotaSet) nodeRemoved(path, name []byte) {
	if limited, ok := quotaTarget(path, name, limitsName); ok {
		if delete(q[len(limited)], string(limited)); len(q[len(limited)]) == 0 {
			delete(q, len(limited))
		}
	}
}

// governing returns the longest prefix of path that has a quota, the root aside.
func (q quotaSet) governing(path []byte) (limited string, ok bool) {
	for len(q) > 0 && len(path) > 0 {
		if q[len(path)][string(path)] {
			return string(path), true
		}
		path, _, _ = protocol.SplitPath(path)
	}
	return "", false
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

func (t *Tree) readQuota(limited, name string) (quotaText, bool) {
	node, ok := t.Find(quotaNodePath(limited, name))
	if !ok {
		return quotaText{}, false
	}
	return parseQuota(node.Data()), true
}

// writeUsage changes no version and fires no watch.
func (t *Tree) writeUsage(limited string, count, size int64) {
	path := quotaNodePath(limited, usageName)
	if id := t.store.Find(path); id != nodes.None {
		var m nodes.Meta
		t.beginEdit(id, path, &m)
		t.putData(id, path, fmt.Appendf(nil, "count=%d,bytes=%d", count, size), &m)
		t.endEdit(id, path, &m)
	}
}

func (t *Tree) addUsage(path []byte, count, size int64) {
	if limited, ok := t.quotas.governing(path); ok {
		usage, _ := t.readQuota(limited, usageName)
		t.writeUsage(limited, usage.count+count, usage.bytes+size)
	}
}

func (t *Tree) recountUsage(limited string) {
	var count, size int64
	if top := t.store.Find([]byte(limited)); top != nodes.None {
		for id := range t.store.Subtree(top) {
			count, size = count+1, size+int64(len(t.store.Data(id)))
		}
	}
	t.writeUsage(limited, count, size)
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
	if !t.options.EnforceQuota {
		return protocol.OK
	}
	limited, ok := t.quotas.governing(path)
	if !ok {
		return protocol.OK
	}
	usage, ok := t.readQuota(limited, usageName)
	if !ok {
		return protocol.OK
	}
	limits, _ := t.readQuota(limited, limitsName)
	over := func(used, added, limit int64) bool { return added != 0 && limit > unset && used+added > limit }
	if over(usage.count, count, limits.hardCount) || over(usage.bytes, size, limits.hardBytes) {
		return protocol.ErrQuotaExceeded
	}
	// A hard limit replaces the soft one of its kind.
	soft := limits.hardCount <= unset && over(usage.count, count, limits.count) ||
		limits.hardBytes <= unset && over(usage.bytes, size, limits.bytes)
	if soft && t.options.SoftQuota != nil {
		t.options.SoftQuota(limited)
	}
	return protocol.OK
}
