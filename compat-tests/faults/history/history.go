// Package history records what clients asked of an ensemble and what it answered.
package history

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/go-zookeeper/zk"
)

// An Outcome is what a client knows of an operation's effect.
type Outcome string

// The outcomes.
const (
	OK Outcome = "ok"
	// Refused operations had no effect, since a version or a znode was not as asked.
	Refused Outcome = "refused"
	// Unknown operations lost their connection or session, and may yet take effect.
	Unknown Outcome = "unknown"
	// Unexpected is an answer that no fault explains.
	Unexpected Outcome = "unexpected"
)

// The kinds of operation. Each checker says what its own ones hold.
const (
	Read    = "read"
	Write   = "write"
	Create  = "create"
	Delete  = "delete"
	List    = "list"
	Acquire = "acquire"
	Audit   = "audit"
	View    = "view"
	Open    = "open"
	Close   = "close"
)

// An Op is one operation of one client.
type Op struct {
	Workload, Kind string
	Client         int
	Session        int64
	Start, End     time.Duration
	Outcome        Outcome
	Error          string `json:",omitempty"`

	Path    string   `json:",omitempty"`
	Value   string   `json:",omitempty"`
	Number  int64    `json:",omitempty"`
	Version int32    `json:",omitempty"`
	Zxid    int64    `json:",omitempty"`
	Paths   []string `json:",omitempty"`
	Cells   []Cell   `json:",omitempty"`
	Tree    Tree     `json:",omitempty"`
	// MaybeStale marks a read whose sync an Apache leader may have answered.
	MaybeStale bool `json:",omitempty"`
}

// A Cell is one znode of a small group. In a write, Version is the condition, or -1.
type Cell struct {
	Index, Value int
	Version      int32
}

// A Tree holds znodes by path.
type Tree map[string]Znode

// A Znode is what a read returns.
type Znode struct {
	Data string
	Stat zk.Stat
}

// A Recorder collects operations from many goroutines.
type Recorder struct {
	start time.Time

	mu        sync.Mutex
	ops       []Op
	successes map[string]int
}

// NewRecorder starts the clock of a history.
func NewRecorder() *Recorder { return &Recorder{start: time.Now(), successes: map[string]int{}} }

// Now returns the time since the history began.
func (r *Recorder) Now() time.Duration { return time.Since(r.start) }

// Add records a finished operation.
func (r *Recorder) Add(op Op) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.ops = append(r.ops, op)
	if op.Outcome == OK {
		r.successes[op.Workload]++
	}
}

// Successes counts each workload's operations that ended OK.
func (r *Recorder) Successes() map[string]int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return maps.Clone(r.successes)
}

// Ops returns the operations in the order of their starts.
func (r *Recorder) Ops() []Op {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.SortedStableFunc(slices.Values(r.ops), func(a, b Op) int { return cmp.Compare(a.Start, b.Start) })
}

// String returns the operation as a line of JSON.
func (op Op) String() string {
	text, _ := json.Marshal(op) // it holds only strings and numbers
	return string(text)
}
