package bench

import (
	"cmp"
	"time"
)

// runPaced sends one connection's share of a fixed rate, whether or not replies
// come. Latency counts from when a request was due, so a stall is charged to
// every request that it delays.
func (p *pipeline) runPaced(ph phase, connection int) (err error) {
	sent := make(chan inFlight, maxInFlight)
	var sendErr error
	go func() {
		defer close(sent)
		sendErr = p.sendPaced(ph, connection, sent)
	}()
	for f := range sent {
		if err != nil {
			continue
		}
		if err = p.receivePaced(f); err != nil {
			p.conn.Close() // which ends the sender
		}
	}
	return cmp.Or(err, sendErr)
}

func (p *pipeline) sendPaced(ph phase, connection int, sent chan<- inFlight) error {
	for n := connection; ; n += ph.connections {
		due := time.Duration(float64(n) / ph.rate * float64(time.Second))
		if (due >= ph.duration || p.stop.Load()) && !p.unfinished {
			return p.conn.Flush()
		}
		if due > time.Since(p.start) || len(sent) == cap(sent) {
			if err := p.conn.Flush(); err != nil {
				return err
			}
			time.Sleep(due - time.Since(p.start))
		}
		sent <- p.send(p.next(), due)
	}
}

func (p *pipeline) receivePaced(f inFlight) error {
	reply, err := p.conn.Next()
	if err != nil {
		return err
	}
	p.latency.add(time.Since(p.start) - f.sent)
	p.replies.Add(1)
	return f.check(reply)
}
