package watch_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gozk/gozk/internal/watch"
	"github.com/gozk/gozk/protocol"
)

type modelWatch struct {
	owner int
	path  string
	kind  watch.Kinds
}

func (w modelWatch) hears(event protocol.EventType, path string) bool {
	switch w.kind {
	case watch.Data:
		return path == w.path && event != protocol.EventChildrenChanged
	case watch.Children:
		return path == w.path && (event == protocol.EventChildrenChanged || event == protocol.EventDeleted)
	case watch.Persistent:
		return path == w.path
	default:
		return event != protocol.EventChildrenChanged && (w.path == "/" || strings.HasPrefix(path+"/", w.path+"/"))
	}
}

func TestTableAgainstAModel(t *testing.T) {
	paths := []string{"/", "/a", "/ab", "/a/b", "/a/b/c", "/b"}
	for seed := range uint64(50) {
		random := rand.New(rand.NewPCG(seed, 0))
		var table watch.Table[int]
		watchers := make([]watch.Watcher[int], 5)
		model := map[modelWatch]bool{}
		for step := range 1000 {
			owner, path := random.IntN(len(watchers)), paths[random.IntN(len(paths))]
			w := &watchers[owner]
			w.Owner = owner
			switch n := random.IntN(20); {
			case n < 9:
				kind := watch.Kinds(1) << random.IntN(4)
				table.Add(w, []byte(path), kind)
				model[modelWatch{owner, path, kind}] = true
			case n < 13:
				kinds, remove, want := watch.Kinds(random.IntN(16)), n > 9, false
				maps.DeleteFunc(model, func(m modelWatch, _ bool) bool {
					match := m.owner == owner && m.path == path && m.kind&kinds != 0
					want = want || match
					return match && remove
				})
				if got := table.Match(w, []byte(path), kinds, remove); got != want {
					t.Fatalf("seed %d, step %d: Match is %v", seed, step, got)
				}
			case n < 14:
				table.Forget(w)
				maps.DeleteFunc(model, func(m modelWatch, _ bool) bool { return m.owner == owner })
			default:
				event, told := protocol.EventType(1+random.IntN(4)), map[int]bool{}
				maps.DeleteFunc(model, func(m modelWatch, _ bool) bool {
					if !m.hears(event, path) {
						return false
					}
					told[m.owner] = true
					return m.kind == watch.Data || m.kind == watch.Children
				})
				got := table.Fire(nil, event, []byte(path))
				if slices.Sort(got); !slices.Equal(got, slices.Sorted(maps.Keys(told))) {
					t.Fatalf("seed %d, step %d: event %d on %s told %v, want %v", seed, step, event, path, got, told)
				}
			}
			if table.Count() != len(model) {
				t.Fatalf("seed %d, step %d: Count is %d, want %d", seed, step, table.Count(), len(model))
			}
		}
	}
}
