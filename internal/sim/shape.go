package sim

import (
	"fmt"
	"strings"
	"time"

	"github.com/gozk/gozk/internal/config"
	"github.com/gozk/gozk/internal/storage/vfs"
	"github.com/gozk/gozk/quorum"
	"github.com/gozk/gozk/quorum/membership"
)

const observerMasterPort = 4888

// A shape is what one seed varies besides the order of events. Each run leaves
// some features out, since one fault can hide another.
type shape struct {
	config           config.Config
	limits           quorum.Limits
	latency, syncing time.Duration
	faultEvery       time.Duration
	faults           []fault
	reconfigures     bool
}

func serverLine(id int64, observer bool) string {
	role := "participant"
	if observer {
		role = "observer"
	}
	return fmt.Sprintf("server.%d=s%d:2888:3888:%s;2181", id, id, role)
}

func (w *world) build() {
	voters, observers, spares := pick(w, 1, 2, 3, 3, 3, 3, 3, 4, 5, 5), pick(w, 0, 0, 1), 0
	standalone := voters == 1 && w.chance(0.3)
	w.shape = w.chooseShape(standalone)
	if standalone {
		observers = 0
	} else if w.shape.reconfigures {
		spares = pick(w, 1, 2)
	}
	var lines []string
	for id := 1; id <= voters+observers; id++ {
		lines = append(lines, serverLine(int64(id), id > voters))
	}
	if voters == 5 && !w.shape.reconfigures && w.chance(0.3) {
		lines = append(lines, "group.1=1", "group.2=2", "group.3=3:4:5", "weight.3=2", "weight.5=0")
	}
	w.log.Info().Strs("members", lines).Int("spares", spares).Interface("limits", w.shape.limits).Msg("world")
	for id := int64(1); id <= int64(voters+observers+spares); id++ {
		s := &server{world: w, id: id, disk: vfs.NewMem()}
		if text := strings.Join(lines, "\n"); id > int64(voters+observers) {
			s.members = w.parseMembers(text + "\n" + serverLine(id, false))
		} else if !standalone {
			s.members = w.parseMembers(text)
		}
		w.servers = append(w.servers, s)
		w.after(w.about(pick(w, time.Millisecond, tick)), s.start)
	}
	for id := range 3 {
		c := &client{world: w, name: id, pace: pick(w, 20*time.Millisecond, 100*time.Millisecond)}
		w.clients = append(w.clients, c)
		c.act()
	}
}

func (w *world) chooseShape(standalone bool) shape {
	s := shape{
		config:     *config.Default(),
		latency:    pick(w, 100*time.Microsecond, time.Millisecond, 5*time.Millisecond),
		syncing:    pick(w, 100*time.Microsecond, time.Millisecond, 20*time.Millisecond),
		faultEvery: pick(w, 30*time.Millisecond, 150*time.Millisecond, 500*time.Millisecond),
		limits: quorum.Limits{
			HistoryBytes: pick(w, 1, 1<<10, 0),
			BacklogBytes: pick(w, 32<<10, 0),
			LastCounter:  pick[uint32](w, 60, 0, 0),
		},
		reconfigures: !standalone && w.chance(0.4),
	}
	cfg := &s.config
	cfg.DataDir, cfg.Tick, cfg.SkipACL, cfg.StandaloneEnabled = "/data", tick, true, false
	cfg.ReconfigEnabled = s.reconfigures
	cfg.SnapCount, cfg.PreAllocSize = pick(w, 10, 100, 100_000), 2<<10
	cfg.ReadOnlyMode = w.chance(0.3)
	cfg.ObserverMasterPort = pick(w, 0, observerMasterPort)
	for _, f := range allFaults() {
		for range pick(w, 0, 1, 1, 3) {
			s.faults = append(s.faults, f)
		}
	}
	return s
}

func (w *world) parseMembers(text string) *membership.Config {
	members, err := membership.Parse([]byte(text))
	w.require(err == nil, "membership: %v", err)
	return members
}
