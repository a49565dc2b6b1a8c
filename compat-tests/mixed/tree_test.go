//go:build interop

package mixed

import (
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/gozk/gozk/compat-tests/launch"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

type znode struct {
	Data, ACL string
	Null      bool
	protocol.Stat
}

// A tree is all that one member shows its clients, by path.
type tree map[string]znode

func (c *cluster) readTree(m *launch.Member) tree {
	c.t.Helper()
	s := c.connectSuper(m)
	defer s.end()
	s.sync()
	all := tree{}
	for level := []string{"/"}; len(level) > 0; {
		var reads, lists []protocol.Op
		for _, p := range level {
			reads = append(reads, on(protocol.OpGetData, p), on(protocol.OpGetACL, p))
		}
		replies := s.doAll(reads)
		for i, p := range level {
			data, acl := jute.NewDecoder(replies[2*i].Body), jute.NewDecoder(replies[2*i+1].Body)
			value := data.Buffer()
			all[p] = znode{string(value), fmt.Sprint(protocol.DecodeACL(&acl)), value == nil, protocol.DecodeStat(&data)}
			if all[p].NumChildren > 0 {
				lists = append(lists, on(protocol.OpGetChildren, p))
			}
		}
		level = nil
		for i, reply := range s.doAll(lists) {
			children := jute.NewDecoder(reply.Body)
			for range children.Count() {
				level = append(level, path.Join(string(lists[i].Path), children.Text()))
			}
		}
	}
	// Each server stamps this znode by its own clock.
	config := all[protocol.ConfigPath]
	config.Mtime = 0
	all[protocol.ConfigPath] = config
	return all
}

func (a tree) difference(b tree) error {
	for _, p := range slices.Concat(slices.Sorted(maps.Keys(a)), slices.Sorted(maps.Keys(b))) {
		if a[p] != b[p] {
			return fmt.Errorf("%.100s is\n%+.300v and\n%+.300v", p, a[p], b[p])
		}
	}
	return nil
}

// verify returns the tree, which must be the same on every running member.
// Nothing may be changing it.
func (c *cluster) verify() tree {
	c.t.Helper()
	leader := c.leader()
	// Digests are compared only when a transaction is applied.
	probe := c.connect(leader)
	probe.do(create("/probe-", protocol.PersistentSequential))
	probe.end()
	want := c.readTree(leader)
	for _, m := range c.running() {
		if m != leader {
			if err := want.difference(c.readTree(m)); err != nil {
				c.t.Fatalf("%v and %v differ: %v", leader, m, err)
			}
		}
		c.must(digestAlarm(m))
	}
	return want
}
