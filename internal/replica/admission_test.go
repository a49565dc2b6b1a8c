package replica

import (
	"crypto/rand"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/gozk/gozk/datatree"
	"github.com/gozk/gozk/internal/config"
	"github.com/gozk/gozk/internal/storage"
	"github.com/gozk/gozk/internal/storage/vfs"
	"github.com/gozk/gozk/protocol"
)

type noClients struct{}

func (noClients) SetMode(Mode)                                                      {}
func (noClients) Changed(protocol.Zxid, protocol.EventType, []byte, []protocol.ACL) {}
func (noClients) SessionClosed(int64)                                               {}
func (noClients) Flush()                                                            {}
func (noClients) Touched(func(int64, int32))                                        {}

type countingOrigin struct{ answers sync.WaitGroup }

func (*countingOrigin) Closed() bool                                 { return false }
func (o *countingOrigin) Completed(protocol.Code, *datatree.Applied) { o.answers.Done() }

func TestHeavyWritersWaitWhileALightOnePasses(t *testing.T) {
	disk := vfs.NewMem()
	store, err := storage.Open(storage.Options{FS: disk, DataDir: "data"})
	if err != nil {
		t.Fatal(err)
	}
	r, err := Open(Options{
		Config: config.Default(), Store: store, State: &State{}, Clients: noClients{},
		Clock: SystemClock{Start: time.Now()}, Random: rand.Reader, Log: zerolog.Nop(),
	}, nil)
	if err != nil || r.Start() != nil {
		t.Fatal(err)
	}
	defer r.Close()
	diskBack := make(chan struct{})
	disk.SetHook(func(string, string) error { <-diskBack; return nil })

	const heavy, size = 20, 1_000_000
	var origin countingOrigin
	var admitted atomic.Int32
	origin.answers.Add(heavy + 1)
	for range heavy {
		go func() {
			r.Submit(&origin, []Request{{Op: protocol.OpSetData, Body: make([]byte, size)}})
			admitted.Add(1)
		}()
	}
	const fits = fullLoad/size + 1
	for waiting := 0; waiting+int(admitted.Load()) < heavy; time.Sleep(time.Millisecond) {
		r.mu.Lock()
		waiting = len(r.inbox.waiting)
		r.mu.Unlock()
	}
	r.Submit(&origin, []Request{{Op: protocol.OpSetData, Body: make([]byte, 100)}})
	if admitted.Load() != fits {
		t.Errorf("%d large writes were admitted while the disk hung, want %d", admitted.Load(), fits)
	}
	close(diskBack)
	origin.answers.Wait()
	if err := r.Stop(); err != nil {
		t.Error(err)
	}
}
