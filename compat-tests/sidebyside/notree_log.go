package main

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/gozk/gozk/internal/nudge"
	"github.com/gozk/gozk/internal/storage/vfs"
	"github.com/gozk/gozk/jute"
)

// noTreeLogSize is written in advance and then over and over, which makes the cheapest sync.
const noTreeLogSize = 32 << 20

// The messages between no-tree responders are a kind, a log position and any writes.
const (
	sayForward int32 = iota
	sayPropose
	sayProposeYours
	sayAck
	sayCommit
)

// A noTreeLog commits writes once a majority has synced them, with Zab's messages but none of its recovery.
type noTreeLog struct {
	mu        sync.Mutex
	disk      *outbox
	leader    *outbox   // of a follower
	followers []*outbox // of a leader
	end       int64     // the position after the last write
	durable   []int64   // here, and on each follower
	committed int64
	forwarded []chan struct{} // these have no position yet
	waiting   []waiter
}

type waiter struct {
	end  int64
	done chan struct{}
}

// An outbox passes on all that has gathered since the last time.
type outbox struct {
	pending []byte
	wake    nudge.Nudge
}

func (l *noTreeLog) newOutbox(write func([]byte) error) *outbox {
	o := &outbox{wake: nudge.New()}
	go func() {
		var batch []byte
		for range o.wake {
			l.mu.Lock()
			batch, o.pending = o.pending, batch[:0]
			l.mu.Unlock()
			if len(batch) == 0 {
				continue
			}
			if err := write(batch); err != nil {
				fmt.Fprintln(os.Stderr, "no-tree responder:", err)
				os.Exit(1)
			}
		}
	}()
	return o
}

func (o *outbox) put(b []byte) {
	o.pending = append(o.pending, b...)
	o.wake.Send()
}

func (o *outbox) say(kind int32, position int64, writes []byte) {
	const headerSize = 12
	o.pending = jute.AppendInt64(jute.AppendInt32(jute.AppendInt32(o.pending, int32(headerSize+len(writes))), kind), position)
	o.put(writes)
}

func openNoTreeLog(dir string) (*noTreeLog, error) {
	file, err := vfs.OS().Create(filepath.Join(dir, "log"))
	if err != nil {
		return nil, err
	}
	// Small writes keep the system's cache in small pages, so that a sync writes no more than it must.
	for at, page := int64(0), make([]byte, 4096); at < noTreeLogSize; at += int64(len(page)) {
		if _, err := file.WriteAt(page, at); err != nil {
			return nil, err
		}
	}
	l := &noTreeLog{durable: []int64{0}}
	var written int64
	l.disk = l.newOutbox(func(batch []byte) error {
		if _, err := file.WriteAt(batch, written%noTreeLogSize); err != nil {
			return err
		}
		if err := file.Sync(); err != nil {
			return err
		}
		written += int64(len(batch))
		l.mu.Lock()
		defer l.mu.Unlock()
		l.synced(0, written)
		return nil
	})
	return l, file.Sync()
}

// join links a follower to its leader, or waits for a leader's followers.
func (l *noTreeLog) join(role string, peers net.Listener) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch role {
	case noTreeAlone:
	case noTreeLead:
		for range noTreeFollowers {
			socket, err := peers.Accept()
			if err != nil {
				return err
			}
			l.followers, l.durable = append(l.followers, l.link(socket, len(l.durable))), append(l.durable, 0)
		}
	default:
		socket, err := net.Dial("tcp", role)
		if err != nil {
			return err
		}
		l.leader = l.link(socket, 0)
	}
	return nil
}

func (l *noTreeLog) link(socket net.Conn, peer int) *outbox {
	go func() {
		in := newFrames(socket)
		for frame, err := in.next(); err == nil; frame, err = in.next() {
			l.hear(peer, jute.NewDecoder(frame))
		}
	}()
	return l.newOutbox(func(b []byte) error { _, err := socket.Write(b); return err })
}

func (l *noTreeLog) hear(peer int, d jute.Decoder) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch kind, position := d.Int32(), d.Int64(); kind {
	case sayForward:
		l.append(d.Rest(), peer)
	case sayPropose, sayProposeYours:
		if l.append(d.Rest(), 0); kind == sayProposeYours {
			l.waiting, l.forwarded = append(l.waiting, waiter{l.end, l.forwarded[0]}), l.forwarded[1:]
		}
	case sayAck:
		l.synced(peer, position)
	case sayCommit:
		l.commit(position)
	}
}

// submit signals done, which has room for that, once the writes are committed.
func (l *noTreeLog) submit(writes []byte, done chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.leader != nil {
		l.forwarded = append(l.forwarded, done)
		l.leader.say(sayForward, 0, writes)
		return
	}
	l.append(writes, 0)
	l.waiting = append(l.waiting, waiter{l.end, done})
}

func (l *noTreeLog) append(writes []byte, origin int) {
	l.end += int64(len(writes))
	l.disk.put(writes)
	for i, follower := range l.followers {
		kind := sayPropose
		if i+1 == origin {
			kind = sayProposeYours
		}
		follower.say(kind, 0, writes)
	}
}

func (l *noTreeLog) synced(peer int, position int64) {
	if l.leader != nil {
		l.leader.say(sayAck, position, nil)
		return
	}
	l.durable[peer] = position
	if majority := slices.Sorted(slices.Values(l.durable))[len(l.durable)/2]; majority > l.committed {
		l.commit(majority)
	}
}

func (l *noTreeLog) commit(position int64) {
	l.committed = position
	for _, follower := range l.followers {
		follower.say(sayCommit, position, nil)
	}
	for len(l.waiting) > 0 && l.waiting[0].end <= position {
		l.waiting[0].done <- struct{}{}
		l.waiting = l.waiting[1:]
	}
}
