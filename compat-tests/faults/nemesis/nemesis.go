// Package nemesis breaks a cluster, in ways that a seed chooses.
package nemesis

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/gozk/gozk/compat-tests/faults/cluster"
)

// A Nemesis deals faults from a shuffled deck, so that each comes up in turn.
type Nemesis struct {
	Cluster *cluster.Cluster
	Random  *rand.Rand
	// Only names the faults to use, of those that fit the cluster.
	Only []string
	// Rush makes the clients busy, so that a fault meets requests in flight.
	Rush func()
	// Note is told of each fault that was injected.
	Note func(name, detail string)

	deck []fault
}

// A strike is one use of a fault. It has a random source of its own, so that
// what it draws does not move the rest of the schedule.
type strike struct {
	*cluster.Cluster
	ctx    context.Context
	random *rand.Rand
	rush   func()
	// up holds the servers that are up, shuffled; leader is one of them.
	up     []*cluster.Server
	leader *cluster.Server
}

// Strike injects one fault or two into a settled cluster, and holds them for a
// while. Healing is left to the caller.
func (n *Nemesis) Strike(ctx context.Context) error {
	if len(n.deck) == 0 {
		n.deck = n.shuffled()
	}
	if len(n.deck) == 0 {
		return nil
	}
	count := 1
	if len(n.deck) > 1 && !n.deck[0].alone && !n.deck[1].alone {
		count += n.Random.IntN(2)
	}
	chosen := n.deck[:count]
	n.deck = n.deck[count:]
	for i, f := range chosen {
		if err := n.inject(ctx, f); err != nil {
			return err
		}
		select {
		case <-time.After(n.holdTime(i+1 < len(chosen))):
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// holdTime is at times longer than the timeouts of peers, or of sessions too.
func (n *Nemesis) holdTime(moreToCome bool) time.Duration {
	limits := []time.Duration{300, 1500, 2500, 2500, 5000}
	if moreToCome {
		limits = []time.Duration{10, 300, 2500}
	}
	limit := limits[n.Random.IntN(len(limits))] * time.Millisecond
	return between(n.Random, limit/3, limit)
}

func (n *Nemesis) shuffled() []fault {
	return shuffle(n.Random, slices.DeleteFunc(faults(), func(f fault) bool {
		return !slices.Contains(n.Only, f.name) || f.fits != nil && !f.fits(n.Cluster.Config)
	}))
}

func (n *Nemesis) inject(ctx context.Context, f fault) error {
	s := &strike{Cluster: n.Cluster, ctx: ctx, rush: n.Rush, random: rand.New(rand.NewPCG(n.Random.Uint64(), 0))}
	s.up = slices.DeleteFunc(shuffle(s.random, s.Servers), func(server *cluster.Server) bool { return !server.Up() })
	if len(s.up) == 0 {
		return nil
	}
	s.leader = cmp.Or(s.Leader(), s.up[0])
	s.rush()
	time.Sleep(between(s.random, 2*time.Millisecond, 15*time.Millisecond))
	detail, err := f.inject(s)
	if detail != "" {
		n.Note(f.name, detail)
	}
	return err
}

// victims returns the servers that are up, half of the time with the leader first.
func (s *strike) victims() []*cluster.Server {
	victims := slices.Clone(s.up)
	if s.random.IntN(2) == 0 {
		i := slices.Index(victims, s.leader)
		victims[0], victims[i] = victims[i], victims[0]
	}
	return victims
}

func (s *strike) minority() []*cluster.Server {
	return s.victims()[:min(len(s.up), 1+s.random.IntN(len(s.Servers)/2))]
}

// some returns any number of the victims of the given kinds, and one if it can.
func (s *strike) some(kinds ...cluster.Kind) []*cluster.Server {
	fit := slices.DeleteFunc(s.victims(), func(server *cluster.Server) bool { return !slices.Contains(kinds, server.Kind) })
	return fit[:min(len(fit), 1+s.random.IntN(len(s.Servers)))]
}

// describe names servers, and returns "" for none.
func (s *strike) describe(servers ...*cluster.Server) string {
	var names []string
	for _, server := range servers {
		name := fmt.Sprint(server.ID)
		if server == s.leader {
			name += "*"
		}
		names = append(names, name)
	}
	return strings.Join(names, " ")
}

func shuffle[T any](random *rand.Rand, items []T) []T {
	items = slices.Clone(items)
	random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	return items
}

func between(random *rand.Rand, low, high time.Duration) time.Duration {
	return low + time.Duration(random.Int64N(int64(high-low)))
}
