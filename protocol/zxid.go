package protocol

import (
	"math"
	"strconv"
)

// A Zxid orders transactions: an epoch in the high half, a counter in the low.
type Zxid int64

// NoZxid stands where a record has no zxid to give.
const NoZxid Zxid = -1

// MaxCounter is the last counter of an epoch.
const MaxCounter = math.MaxUint32

// EpochStart returns the zxid just before the first transaction of an epoch.
func EpochStart(epoch int64) Zxid { return Zxid(epoch << 32) }

// Epoch returns the high half.
func (z Zxid) Epoch() int64 { return int64(z >> 32) }

// Counter returns the low half.
func (z Zxid) Counter() uint32 { return uint32(z) }

// Follows reports whether z can come directly after previous in a history.
func (z Zxid) Follows(previous Zxid) bool {
	return z == previous+1 || z.Epoch() > previous.Epoch() && z.Counter() == 1
}

func (z Zxid) String() string { return "0x" + strconv.FormatUint(uint64(z), 16) }
