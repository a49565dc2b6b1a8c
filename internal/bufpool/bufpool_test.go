package bufpool

import "testing"

func TestGetReturnsEmptyBuffersOfAUsefulSize(t *testing.T) {
	var pool Pool
	for _, size := range []int{0, Small, Large - 1, Large, largest, largest + 1} {
		pool.Put(make([]byte, size))
		if b := pool.Get(); len(b) != 0 || cap(b) < Large || cap(b) > largest {
			t.Errorf("after a Put of %d bytes, Get has length %d and capacity %d", size, len(b), cap(b))
		}
	}
}
