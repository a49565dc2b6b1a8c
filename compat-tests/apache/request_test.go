//go:build interop

package apache_test

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

type request struct {
	op   protocol.Opcode
	body []byte
}

var opNames = map[protocol.Opcode]string{
	protocol.OpCloseSession: "closeSession", protocol.OpCreate: "create", protocol.OpDelete: "delete",
	protocol.OpExists: "exists", protocol.OpGetData: "getData", protocol.OpSetData: "setData",
	protocol.OpGetACL: "getACL", protocol.OpSetACL: "setACL", protocol.OpGetChildren: "getChildren",
	protocol.OpSync: "sync", protocol.OpPing: "ping", protocol.OpGetChildren2: "getChildren2",
	protocol.OpCheck: "check", protocol.OpMulti: "multi", protocol.OpCreate2: "create2",
	protocol.OpReconfig: "reconfig", protocol.OpCheckWatches: "checkWatches", protocol.OpRemoveWatches: "removeWatches",
	protocol.OpCreateContainer: "createContainer", protocol.OpCreateTTL: "createTTL", protocol.OpMultiRead: "multiRead",
	protocol.OpAuth: "auth", protocol.OpSetWatches: "setWatches", protocol.OpSASL: "sasl",
	protocol.OpGetEphemerals: "getEphemerals", protocol.OpGetAllChildrenNumber: "getAllChildrenNumber",
	protocol.OpSetWatches2: "setWatches2", protocol.OpAddWatch: "addWatch", protocol.OpWhoAmI: "whoAmI",
}

func (r request) String() string {
	return fmt.Sprintf("%s(%d) %s", opNames[r.op], r.op, strings.ReplaceAll(fmt.Sprintf("%q", r.body), `\x00`, "·"))
}

func opRequest(op protocol.Op) request { return request{op.Code, op.Append(nil)} }

func pathRequest(code protocol.Opcode, path string) request {
	return opRequest(protocol.Op{Code: code, Path: []byte(path), Version: protocol.AnyVersion, ACL: openACL()})
}

func createRequest(path, data string, mode protocol.CreateMode) request {
	return opRequest(protocol.Op{Code: protocol.OpCreate, Path: []byte(path), Data: []byte(data), ACL: openACL(), Mode: mode})
}

func authRequest(scheme, credential []byte) request {
	return request{protocol.OpAuth, jute.AppendBuffer(jute.AppendBuffer(jute.AppendInt32(nil, 0), scheme), credential)}
}

func openACL() protocol.EncodedACL { return protocol.AppendACL(nil, protocol.OpenACL()) }

// A reading turns a reply into text. It masks what two servers cannot agree on:
// times, session ids, and the order of lists that are sets.
type reading struct {
	jute.Decoder
	strings.Builder
	// sessions names the ids. If it is nil, ids and times are shown as they are.
	sessions map[int64]int
	codes    []protocol.Code
	created  []string
}

func read(op protocol.Opcode, frame client.Frame, sessions map[int64]int) *reading {
	r := &reading{Decoder: jute.NewDecoder(frame.Body), sessions: sessions, codes: []protocol.Code{frame.Code}}
	fmt.Fprintf(r, "xid=%d zxid=%v code=%d", frame.Xid, frame.Zxid, frame.Code)
	if frame.Code == protocol.OK {
		r.body(op)
	} else if op == protocol.OpMultiRead {
		return r // Apache sends a body too
	}
	if rest := r.Rest(); len(rest) > 0 || r.Err() != nil {
		fmt.Fprintf(r, " rest=%q error=%v", rest, r.Err())
	}
	return r
}

func (r *reading) body(op protocol.Opcode) {
	switch op {
	case protocol.OpCreate:
		r.created = append(r.created, r.buffer())
	case protocol.OpCreate2, protocol.OpCreateContainer, protocol.OpCreateTTL:
		r.body(protocol.OpCreate)
		r.stat()
	case protocol.OpExists, protocol.OpSetData, protocol.OpSetACL:
		r.stat()
	case protocol.OpGetData, protocol.OpReconfig:
		r.buffer()
		r.stat()
	case protocol.OpGetACL:
		r.acl()
		r.stat()
	case protocol.OpGetChildren, protocol.OpGetEphemerals:
		r.set(1)
	case protocol.OpGetChildren2:
		r.set(1)
		r.stat()
	case protocol.OpWhoAmI:
		r.set(2)
	case protocol.OpMulti, protocol.OpMultiRead:
		r.multi()
	case protocol.OpError:
		r.codes = append(r.codes, protocol.Code(r.Int32()))
		fmt.Fprintf(r, " %d", r.codes[len(r.codes)-1])
	}
}

func (r *reading) multi() {
	for done := false; !done && r.Err() == nil; {
		op := protocol.Opcode(r.Int32())
		done = r.Bool()
		fmt.Fprintf(r, " | op=%d code=%d", op, r.Int32())
		if !done {
			r.body(op)
		}
	}
}

func (r *reading) buffer() string {
	b := r.Buffer()
	if b == nil {
		r.WriteString(" null")
	} else {
		fmt.Fprintf(r, " %q", b)
	}
	return string(b)
}

func (r *reading) set(stringsPerItem int) {
	count := r.Int32()
	var items []string
	for len(items) < int(count) && r.Err() == nil {
		item := r.Text()
		for range stringsPerItem - 1 {
			item += ":" + r.Text()
		}
		items = append(items, item)
	}
	slices.Sort(items)
	fmt.Fprintf(r, " %d%q", count, items)
}

// acl sorts neighbours that may have come from one `auth` entry.
func (r *reading) acl() {
	list := protocol.DecodeACL(&r.Decoder)
	for rest := list; len(rest) > 0 && r.sessions != nil; {
		n := 1
		for n < len(rest) && rest[n].Scheme == "digest" && rest[0].Scheme == "digest" && rest[n].Perms == rest[0].Perms {
			n++
		}
		slices.SortFunc(rest[:n], func(a, b protocol.ACL) int { return strings.Compare(a.ID, b.ID) })
		rest = rest[n:]
	}
	for _, entry := range list {
		fmt.Fprintf(r, " %d:%q", int32(entry.Perms), entry.Identity)
	}
}

func (r *reading) stat() {
	stat := protocol.DecodeStat(&r.Decoder)
	if r.sessions != nil {
		stat.Ctime, stat.Mtime = min(stat.Ctime, 1), min(stat.Mtime, 1)
		if number, ok := r.sessions[stat.EphemeralOwner]; ok {
			stat.EphemeralOwner = int64(number)
		}
	}
	fmt.Fprintf(r, " %+v", stat)
}
