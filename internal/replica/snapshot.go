package replica

import (
	"sync"

	"github.com/gozk/gozk/datatree"
	"github.com/gozk/gozk/internal/storage"
)

// maxReplayBytes of log bring a snapshot forward whatever the settings say, so
// that large writes cannot make a restart or a sync slow.
const maxReplayBytes = 256 << 20

// A SnapshotJob writes one snapshot while the core goes on.
type SnapshotJob struct {
	state *State
	store *storage.Store
	scan  *datatree.Snapshot
	taken bool
	// published is set once the job has ended well.
	published bool

	mu     sync.Mutex // held for a whole step, so that ending the job waits for it
	ended  bool
	writer *storage.SnapshotWriter
	chunk  []byte
}

// considerSnapshot waits until the log has outgrown the last snapshot, so that
// snapshots never take more than half of the disk's work. Only committed state
// is ever applied while serving.
func (c *Core) considerSnapshot() {
	if c.mode < Standalone || c.snapshot != nil {
		return
	}
	records, bytes := c.Store.SinceSnapshot()
	sizeLimit := int64(maxReplayBytes)
	if c.Config.SnapSizeLimit > 0 {
		sizeLimit = min(sizeLimit, c.Config.SnapSizeLimit)
	}
	if (records >= int64(c.Config.SnapCount) || bytes >= sizeLimit) && bytes >= c.Store.SnapshotBytes() {
		c.startSnapshot()
	}
}

func (c *Core) startSnapshot() *SnapshotJob {
	c.lockState()
	c.snapshot = &SnapshotJob{state: c.State, store: c.Store, scan: c.State.Tree.StartSnapshot()}
	c.unlockState()
	c.Store.Roll()
	return c.snapshot
}

// TakeSnapshotJob returns a new job, once, or nil. The caller calls its Advance
// outside Step until it is done, and then SnapshotEnded inside.
func (c *Core) TakeSnapshotJob() *SnapshotJob {
	if c.snapshot == nil || c.snapshot.taken {
		return nil
	}
	c.snapshot.taken = true
	return c.snapshot
}

// SnapshotEnded takes a job's outcome. The log still holds everything that a
// failed snapshot would have.
func (c *Core) SnapshotEnded(job *SnapshotJob, err error) {
	if job != c.snapshot {
		return
	}
	if err != nil {
		c.Log.Error().Err(err).Msg("cannot write a snapshot")
	} else {
		job.published = true
		c.Log.Debug().Stringer("zxid", job.scan.Zxid).Msg("wrote a snapshot")
	}
	c.endSnapshot()
}

// endSnapshot releases the current job, abandoning it if it is not done.
func (c *Core) endSnapshot() {
	job := c.snapshot
	if job == nil {
		return
	}
	c.snapshot = nil
	c.unlockState()
	job.mu.Lock()
	defer job.mu.Unlock()
	job.ended = true
	if job.writer != nil {
		job.writer.Abort()
	}
	c.State.Lock()
	defer c.State.Unlock()
	job.scan.Close()
}

func (j *SnapshotJob) backlog() int { return j.scan.Backlog() }

// Advance writes the next piece, and publishes the snapshot after the last.
func (j *SnapshotJob) Advance() (done bool, err error) { return j.advance(false) }

// finish does the whole job at once. With replace, it supersedes all history.
func (j *SnapshotJob) finish(replace bool) error {
	for {
		if done, err := j.advance(replace); done {
			return err
		}
	}
}

func (j *SnapshotJob) advance(replace bool) (done bool, err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.ended {
		return true, nil
	}
	if j.writer == nil {
		if j.writer, err = j.store.CreateSnapshot(j.scan.Zxid, j.scan.Digest); err != nil {
			return true, err
		}
	}
	j.state.RLock()
	j.chunk, done = j.scan.Next(j.chunk[:0])
	j.state.RUnlock()
	switch _, err = j.writer.Write(j.chunk); {
	case err != nil || !done:
		return err != nil, err
	case replace:
		return true, j.writer.Install()
	default:
		return true, j.writer.Publish()
	}
}
