package peer

import (
	"bytes"
	"slices"
	"testing"
)

func FuzzElectionStream(f *testing.F) {
	f.Add(encodeHello(3, []string{"a:3888", "[::1]:3888"}, true))
	f.Add(append(encodeHello(1, []string{"a:3888"}, false), 0x7f, 0xff, 0xff, 0xff))
	f.Fuzz(func(t *testing.T, data []byte) {
		stream := bytes.NewReader(data)
		id, addresses, err := readHello(stream)
		if err == nil && addresses != nil {
			idAgain, again, err := readHello(bytes.NewReader(encodeHello(id, addresses, true)))
			if err != nil || id != idAgain || !slices.Equal(addresses, again) {
				t.Fatalf("%d %q came back as %d %q, %v", id, addresses, idAgain, again, err)
			}
		}
		for err == nil {
			_, err = readVote(stream)
		}
	})
}
