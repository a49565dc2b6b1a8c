package rigged

import (
	"encoding/json"
	"os"
	"path/filepath"
	"sync"
	"time"
)

const (
	controlsFile = "controls.json"
	rereadAfter  = 50 * time.Millisecond
)

// Controls are the faults of one server. They are kept in a file beside its
// zoo.cfg, so that they outlast a restart.
type Controls struct {
	SyncDelay   time.Duration
	DiskFull    bool
	ClockOffset time.Duration
	// Detours maps a peer's address to the proxy to dial in its place.
	Detours map[string]string
}

// Save hands the controls to the server whose zoo.cfg is in dir.
func (c Controls) Save(dir string) error {
	text, err := json.Marshal(c)
	if err != nil {
		return err
	}
	path := filepath.Join(dir, controlsFile)
	if err := os.WriteFile(path+".new", text, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

// A panel is the server's view of its controls.
type panel struct {
	dir string

	mu       sync.Mutex
	controls Controls
	readAt   time.Time
}

func (p *panel) current() Controls {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.readAt) > rereadAfter {
		p.controls, p.readAt = Controls{}, time.Now()
		text, err := os.ReadFile(filepath.Join(p.dir, controlsFile))
		if err == nil {
			err = json.Unmarshal(text, &p.controls)
		}
		if err != nil {
			panic(err) // to go on would pass a run whose faults never happened
		}
	}
	return p.controls
}
