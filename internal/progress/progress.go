// Package progress shows how far long work has come.
package progress

import (
	"io"
	"time"

	"github.com/schollz/progressbar/v3"
)

// Unknown is the total of a phase whose size shows only at its end.
const Unknown = -1

// A Bar draws one phase at a time. A nil Bar draws nothing.
type Bar struct {
	out  io.Writer
	bar  *progressbar.ProgressBar
	left int64
}

// New returns a Bar that draws on a terminal.
func New(terminal io.Writer) *Bar { return &Bar{out: terminal} }

// Bytes begins a phase that is measured in bytes.
func (b *Bar) Bytes(phase string, total int64) {
	b.begin(phase, total, progressbar.OptionShowBytes(true))
}

// Count begins a phase that is measured in things.
func (b *Bar) Count(phase string, total int64) { b.begin(phase, total, progressbar.OptionShowCount()) }

func (b *Bar) begin(phase string, total int64, unit progressbar.Option) {
	if b == nil {
		return
	}
	b.Clear()
	if b.left = total; total != 0 {
		b.bar = progressbar.NewOptions64(total, unit, progressbar.OptionSetWriter(b.out), progressbar.OptionSetDescription(phase),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetSpinnerChangeInterval(0), progressbar.OptionSetWidth(25))
	}
}

// Add notes work done. A total may be an estimate: the bar stops just short of it.
func (b *Bar) Add(n int) {
	if b == nil || b.bar == nil {
		return
	}
	if b.left != Unknown {
		n = int(min(int64(n), b.left-1))
		b.left -= int64(n)
	}
	_ = b.bar.Add(n)
}

// Clear ends the phase and erases the bar.
func (b *Bar) Clear() {
	if b != nil && b.bar != nil {
		_ = b.bar.Clear()
		b.bar = nil
	}
}
