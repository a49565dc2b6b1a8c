//go:build !unix

package nodes

func allocate(size int) []byte { return make([]byte, size) }

func release([]byte) {}

func discard([]byte, int) {}
