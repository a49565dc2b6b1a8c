package bench

import (
	"math/rand/v2"
	"slices"
)

// A picker chooses numbers below its limit, evenly.
type picker struct {
	source rand.PCG
	limit  uint64
}

func newPicker(limit int) *picker {
	return &picker{*rand.NewPCG(rand.Uint64(), rand.Uint64()), uint64(limit)}
}

func (p *picker) pick() uint32 { return uint32(p.source.Uint64() >> 32 * p.limit >> 32) }

// ownChildren gives numbers that neither the tree nor another connection uses.
func ownChildren(connection int) func() uint32 {
	var n uint16
	return func() uint32 {
		n++
		return 1<<31 | uint32(connection)<<16 | uint32(n)
	}
}

// atRandom repeats a request, with each of its paths aimed anywhere.
func atRandom(t *Tree, r *request) script {
	znodes := newPicker(t.Znodes)
	return func() *request {
		for i := range r.numbers {
			r.aim(i, znodes.pick())
		}
		return r
	}
}

// cycle sends all of the requests for one child, and then for the next.
func cycle(nextChild func() uint32, requests ...*request) script {
	for _, r := range requests[:len(requests)-1] {
		r.needsNext = true
	}
	var step int
	var child uint32
	return func() *request {
		if step == 0 {
			child = nextChild()
		}
		r := requests[step]
		step = (step + 1) % len(requests)
		for i := range r.numbers {
			r.aim(i, child)
		}
		return r
	}
}

// A share is a script's weight in a mix.
type share struct {
	weight int
	script script
}

// mixOf chooses among scripts at random, and lets a cycle finish.
func mixOf(shares ...share) script {
	var scripts []script
	for _, s := range shares {
		scripts = append(scripts, slices.Repeat([]script{s.script}, s.weight)...)
	}
	choices := newPicker(len(scripts))
	current := scripts[choices.pick()]
	return func() *request {
		r := current()
		if !r.needsNext {
			current = scripts[choices.pick()]
		}
		return r
	}
}
