package server

import (
	"time"
)

// Flush starts a goroutine to send, unless one is at it.
func (k *socket) Flush() {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.session.Closed() && !k.lingering {
		k.lingering = true
		_ = k.conn.SetWriteDeadline(time.Now().Add(lingerTime))
	}
	if k.again = k.writing; !k.writing && !k.ended {
		k.writing = true
		k.writers.Go(k.send)
	}
}

// claimWriting reports whether the caller must send.
func (k *socket) claimWriting() bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.again, k.writing = k.writing, true
	return !k.again
}

// releaseWriting reports false if more came to send meanwhile.
func (k *socket) releaseWriting() bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.writing, k.again = k.again, false
	return !k.writing
}

// send writes until nothing is left.
func (k *socket) send() {
	for {
		out, closed := k.session.Output()
		if len(out) > 0 {
			if err := k.write(out); err != nil {
				k.conn.Close()
				k.session.Close(silence(err, "the client stopped reading its replies"))
			}
			continue
		}
		if closed {
			k.conn.Close()
		}
		if k.releaseWriting() {
			return
		}
	}
}

// write fails if the client does not take one slice within its session timeout.
func (k *socket) write(out []byte) error {
	const slice = 256 << 10
	for ; len(out) > 0; out = out[min(len(out), slice):] {
		k.extendWriteDeadline()
		k.session.BeginWrite()
		_, err := k.conn.Write(out[:min(len(out), slice)])
		if err != nil {
			return err
		}
		k.session.EndWrite()
	}
	return nil
}

// extendWriteDeadline moves the deadline in steps, since each move has a cost.
func (k *socket) extendWriteDeadline() {
	k.mu.Lock()
	defer k.mu.Unlock()
	if !k.lingering && time.Until(k.writeDeadline) < k.patience {
		k.writeDeadline = time.Now().Add(k.patience + k.patience/8)
		_ = k.conn.SetWriteDeadline(k.writeDeadline)
	}
}
