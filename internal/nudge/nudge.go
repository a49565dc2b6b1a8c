// Package nudge wakes a goroutine without waiting for it.
package nudge

// A Nudge is received once however often it was sent meanwhile.
type Nudge chan struct{}

// New returns a nudge that has not been sent.
func New() Nudge { return make(Nudge, 1) }

// Send never blocks.
func (n Nudge) Send() {
	select {
	case n <- struct{}{}:
	default:
	}
}
