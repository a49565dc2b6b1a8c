package bufpool

import "testing"

func TestGetReturnsEmptyBuffersOfAUsefulSize(t *testing.T) {
	var pool Pool
	sizes := []int{0, Small, Large - 1, Large, Large + 1, 2*Large - 1, 1_000_000, 4 << 20, 4<<20 + 1, 8 << 20}
	for _, put := range sizes {
		for _, size := range sizes {
			pool.Put(make([]byte, put))
			if b, least := pool.Get(size), max(size, Large); len(b) != 0 || cap(b) < least || cap(b) >= 4*least {
				t.Errorf("after a Put of %d bytes, Get of %d has length %d and capacity %d", put, size, len(b), cap(b))
			}
		}
	}
}
