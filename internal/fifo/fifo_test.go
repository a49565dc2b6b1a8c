package fifo

import (
	"math/rand/v2"
	"testing"
)

func TestQueueAgainstASlice(t *testing.T) {
	for seed := range uint64(10) {
		random := rand.New(rand.NewPCG(seed, 0))
		var q Queue[int]
		var model []int
		for range 100 {
			for range random.IntN(1 << random.IntN(14)) {
				model = append(model, random.Int())
				q.Push(model[len(model)-1])
			}
			for range min(random.IntN(1<<random.IntN(16)), len(model)) {
				front := *q.Front()
				if popped := q.Pop(); front != model[0] || popped != model[0] {
					t.Fatalf("seed %d: Front is %d and Pop %d, want %d", seed, front, popped, model[0])
				}
				model = model[1:]
			}
			if q.Len() != len(model) || q.Len() == 0 && len(q.ring) > keptCapacity {
				t.Fatalf("seed %d: %d items in room for %d, want %d", seed, q.Len(), len(q.ring), len(model))
			}
		}
	}
}
