package main

// newBallast spaces out the garbage collector's cycles. The tree is not on the
// heap, which is so small that the collector would run all the time. The memory
// is never touched, so it is never resident.
func newBallast() []byte { return make([]byte, 16<<20) }
