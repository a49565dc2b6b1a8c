package membership_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gozk/gozk/quorum/membership"
)

func voters(n int) string {
	var lines strings.Builder
	for id := 1; id <= n; id++ {
		fmt.Fprintf(&lines, "server.%d=host%d:1:2;3,", id, id)
	}
	return lines.String()
}

func TestIsQuorum(t *testing.T) {
	const threeByThree = "group.1=1:2:3,group.2=4:5:6,group.3=7:8:9,"
	for _, c := range []struct {
		lines string
		acks  []int64
		want  bool
	}{
		{voters(1), []int64{1}, true},
		{voters(1), nil, false},
		{voters(3), []int64{1, 3}, true},
		{voters(4), []int64{1, 3}, false},
		{voters(3) + "server.4=o:1:2:observer", []int64{1, 4, 99}, false},
		{voters(9) + threeByThree, []int64{1, 2, 4, 5}, true},
		{voters(9) + threeByThree, []int64{1, 2, 3, 4, 7}, false},
		{voters(3) + "group.1=1:2:3,weight.1=3", []int64{1}, true},
		{voters(3) + "group.1=1:2:3,weight.1=2", []int64{2, 3}, false},
		{voters(2) + "group.1=1,group.2=2,weight.2=0", []int64{1}, true},
		{voters(2) + "server.4=o:1:2:observer,group.1=1:2:4,weight.4=1", []int64{1, 4}, false},
	} {
		if got := parse(t, c.lines).IsQuorum(func(id int64) bool { return slices.Contains(c.acks, id) }); got != c.want {
			t.Errorf("%s with %v: got %v", c.lines, c.acks, got)
		}
	}
}

func TestRoles(t *testing.T) {
	c := parse(t, voters(2)+"server.3=o:1:2:observer,group.1=1:2,weight.2=0")
	for id, want := range map[int64][3]bool{1: {true, true, true}, 2: {true, true, false}, 3: {true, false, false}, 4: {}} {
		_, member := c.Server(id)
		if got := [3]bool{member, c.IsVoter(id), c.CanLead(id)}; got != want {
			t.Errorf("server %d: member, voter, can lead = %v, want %v", id, got, want)
		}
	}
}

// Two disjoint quorums would allow two leaders.
func TestQuorumsIntersect(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		n := 1 + random.IntN(8)
		lines := voters(n)
		groups := make([][]string, 1+random.IntN(4))
		for id := 1; id <= n; id++ {
			g := random.IntN(len(groups))
			groups[g] = append(groups[g], fmt.Sprint(id))
			lines += fmt.Sprintf("weight.%d=%d,", id, random.IntN(4)+max(2-id, 0))
		}
		for g, ids := range groups {
			if len(ids) > 0 {
				lines += fmt.Sprintf("group.%d=%s,", g, strings.Join(ids, ":"))
			}
		}
		for _, c := range []*membership.Config{parse(t, lines), parse(t, voters(n))} {
			for set := range 1 << n {
				in := func(id int64) bool { return set>>(id-1)&1 == 1 }
				if c.IsQuorum(in) && c.IsQuorum(func(id int64) bool { return !in(id) }) {
					t.Fatalf("%s: both %b and the rest are quorums", flat(c), set)
				}
			}
		}
	}
}

func TestIsQuorumDoesNotAllocate(t *testing.T) {
	c := parse(t, voters(3)+"group.1=1:2,group.2=3")
	if n := testing.AllocsPerRun(10, func() {
		acks := [4]bool{1: true}
		c.IsQuorum(func(id int64) bool { return acks[id] })
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}
