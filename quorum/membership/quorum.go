package membership

import (
	"maps"
	"slices"
)

// maxWeight keeps the sum of any group's weights far from overflow.
const maxWeight = 1 << 40

// A hierarchy holds the group and weight lines. With none, a quorum is a
// plain majority.
type hierarchy struct {
	members map[int64][]int64 // by group; ascending
	weights map[int64]int64   // by server; only those written out
}

func (h hierarchy) isMajority() bool { return len(h.members) == 0 && len(h.weights) == 0 }

func (h hierarchy) weight(id int64) int64 {
	if weight, ok := h.weights[id]; ok {
		return weight
	}
	return 1
}

type group struct {
	voters []weighted
	total  int64
}

type weighted struct{ id, weight int64 }

// weigh returns the groups that count: those of non-zero weight.
func (h hierarchy) weigh(voters []int64, found *problems) []group {
	members := h.members
	if h.isMajority() {
		members = map[int64][]int64{0: voters}
	}
	var groups []group
	grouped := map[int64]bool{}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		var g group
		for _, id := range members[name] {
			if grouped[id] && !h.isMajority() {
				found.add("group.%d: server.%d is already in a group", name, id)
			}
			grouped[id] = true
			// As in Apache, a weighted non-voter raises the total but never helps to reach it.
			g.total += h.weight(id)
			if _, votes := slices.BinarySearch(voters, id); votes {
				g.voters = append(g.voters, weighted{id, h.weight(id)})
			} else if _, ok := h.weights[id]; !ok {
				found.add("group.%d: server.%d is not a participant", name, id)
			}
		}
		if g.total > 0 {
			groups = append(groups, g)
		}
	}
	for _, id := range voters {
		if !grouped[id] {
			found.add("server.%d: is in no group; with group or weight lines, every participant needs one", id)
		}
	}
	return groups
}

// IsQuorum reports whether the voters for which has is true hold more than
// half the weight in more than half the groups. It does not allocate.
func (c *Config) IsQuorum(has func(id int64) bool) bool {
	won := 0
	for _, g := range c.groups {
		var sum int64
		for _, v := range g.voters {
			if has(v.id) {
				sum += v.weight
			}
		}
		if sum > g.total/2 {
			won++
		}
	}
	return won > len(c.groups)/2
}
