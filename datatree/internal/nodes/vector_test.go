package nodes

import (
	"encoding/binary"
	"testing"
)

func TestAVectorKeepsItsCellsAcrossChunks(t *testing.T) {
	const cellSize = 300 << 10
	v := newVector(cellSize)
	defer v.close()
	full := v.mask + 1
	for _, length := range []uint32{3, 2*full + 5, 2 * full, full - 1, full + 1, 0, 20} {
		for v.len < length {
			i := v.push()
			binary.BigEndian.PutUint32(v.cell(i)[cellSize-4:], i+1)
		}
		for v.len > length {
			v.pop()
		}
		for i := range length {
			if got := binary.BigEndian.Uint32(v.cell(i)[cellSize-4:]); got != i+1 {
				t.Fatalf("at length %d, cell %d holds %d", length, i, got)
			}
		}
		if spare := int(v.used-v.len) * cellSize; spare >= slackBytes || len(v.chunks) > int(v.used/full)+1 {
			t.Fatalf("at length %d, %d chunks and %d spare bytes are kept", length, len(v.chunks), spare)
		}
	}
}
