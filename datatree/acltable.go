package datatree

import (
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

const (
	// openACL is the number of the open ACL, which is always in the table.
	openACL = 0
	// openACLID is its id in a snapshot, where it needs no entry.
	openACLID = -1

	encodedOpenACL = "\x00\x00\x00\x01\x00\x00\x00\x1f\x00\x00\x00\x05world\x00\x00\x00\x06anyone"
)

func worldACL(perms protocol.Perms) protocol.EncodedACL {
	list := protocol.OpenACL()
	list[0].Perms = perms
	return protocol.AppendACL(nil, list)
}

// An aclTable holds each ACL that is in use once, under a number.
type aclTable struct {
	entries []aclEntry
	numbers map[string]uint32 // by encoding
	free    []uint32
}

type aclEntry struct {
	encoded string
	list    []protocol.ACL
	uses    int
}

func newACLTable() aclTable {
	return aclTable{entries: []aclEntry{openACL: {list: protocol.OpenACL()}}, numbers: map[string]uint32{}}
}

func (a *aclTable) list(number uint32) []protocol.ACL { return a.entries[number].list }

func (a *aclTable) find(encoded protocol.EncodedACL) (number uint32, ok bool) {
	if string(encoded) == encodedOpenACL {
		return openACL, true
	}
	number, ok = a.numbers[string(encoded)]
	return number, ok
}

// decode does not change the table, and allocates only for an ACL not in it.
func (a *aclTable) decode(encoded protocol.EncodedACL) []protocol.ACL {
	if number, ok := a.find(encoded); ok {
		return a.list(number)
	}
	d := jute.NewDecoder(encoded)
	return protocol.DecodeACL(&d)
}

func (a *aclTable) acquire(encoded protocol.EncodedACL) uint32 {
	number, ok := a.find(encoded)
	if !ok {
		if last := len(a.free) - 1; last >= 0 {
			number, a.free = a.free[last], a.free[:last]
		} else {
			number, a.entries = uint32(len(a.entries)), append(a.entries, aclEntry{})
		}
		a.entries[number] = aclEntry{encoded: string(encoded), list: a.decode(encoded)}
		a.numbers[a.entries[number].encoded] = number
	}
	a.entries[number].uses++
	return number
}

func (a *aclTable) release(number uint32) {
	entry := &a.entries[number]
	if entry.uses--; entry.uses == 0 && number != openACL {
		delete(a.numbers, entry.encoded)
		*entry = aclEntry{}
		a.free = append(a.free, number)
	}
}

func snapshotACLID(number uint32) int64 {
	if number == openACL {
		return openACLID
	}
	return int64(number)
}

// appendCache encodes the table as a snapshot holds it.
func (a *aclTable) appendCache(b []byte) []byte {
	b = jute.AppendInt32(b, int32(len(a.numbers)))
	for number, entry := range a.entries {
		if entry.encoded != "" {
			b = append(jute.AppendInt64(b, snapshotACLID(uint32(number))), entry.encoded...)
		}
	}
	return b
}
