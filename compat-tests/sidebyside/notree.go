package main

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"sync"

	"github.com/gozk/gozk/internal/bench"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

// The no-tree responder shows what the sockets, the disk and the load generator
// allow. It reads frames, makes writes durable, and sends canned replies that fit
// the usual tree. It is a plain Go program, so a server may still edge past it.
const (
	noTreeAlone, noTreeLead = "alone", "lead"
	noTreeFollowers         = 2
)

// startNoTree returns the client addresses of one responder, or of a leader and its followers.
func (v *venue) startNoTree() (addrs []string, err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	role := noTreeAlone
	if v.size > 1 {
		role = noTreeLead
	}
	for i := range v.size {
		dir, err := os.MkdirTemp(v.scratch, "")
		if err != nil {
			return nil, err
		}
		_, out, err := v.startChild(exec.Command(self, "--no-tree", role, "--dir", dir))
		if err != nil {
			return nil, err
		}
		var forClients, forPeers string
		if _, err := fmt.Fscanln(out, &forClients, &forPeers); err != nil {
			return nil, fmt.Errorf("the no-tree responder did not start: %w", err)
		}
		if addrs = append(addrs, forClients); i == 0 {
			role = forPeers
		}
	}
	return addrs, nil
}

// runNoTree prints its two addresses, and serves until it is killed. Its goroutines end with the process.
func runNoTree(dir, role string) error {
	clients, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	peers, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	log, err := openNoTreeLog(dir)
	if err != nil {
		return err
	}
	fmt.Println(clients.Addr(), peers.Addr())
	if err := log.join(role, peers); err != nil {
		return err
	}
	value := bench.Value(workloadZnodeSize)
	stat := (&protocol.Stat{DataLength: workloadZnodeSize}).Append(nil)
	r := &responder{
		log: log, stat: stat, data: append(jute.AppendBuffer(nil, value), stat...),
		listing: jute.AppendStrings(nil, slices.Repeat([]string{bench.NameTemplate}, usualListed)),
		readers: sync.Pool{New: func() any { return newFrames(nil) }},
	}
	for {
		socket, err := clients.Accept()
		if err != nil {
			return err
		}
		go r.serve(socket)
	}
}

type responder struct {
	log                 *noTreeLog
	stat, data, listing []byte
	readers             sync.Pool
}

// serve answers all that has arrived with one commit and one write.
func (r *responder) serve(socket net.Conn) {
	defer socket.Close()
	in, committed := r.readers.Get().(*frames), make(chan struct{}, 1)
	defer r.readers.Put(in)
	in.Reset(socket)
	var out, writes []byte
	var ops []protocol.Op
	for greeted, closing := false, false; !closing; greeted = true {
		frame, err := in.next()
		if err != nil {
			return
		}
		code := protocol.OpCreateSession
		if greeted {
			d := jute.NewDecoder(frame)
			header := protocol.ReplyHeader{Xid: d.Int32()}
			code = protocol.Opcode(d.Int32())
			reply, mark := header.Begin(out)
			out = jute.EndBuffer(r.appendBody(reply, code, &d, &ops), mark)
		} else {
			out = (&protocol.Handshake{Session: 1}).AppendReply(out)
		}
		if closing = code == protocol.OpCloseSession; closing || !greeted || code.IsWrite() {
			writes = append(writes, frame...)
		}
		if in.Buffered() > 0 && !closing {
			continue
		}
		if len(writes) > 0 {
			r.log.submit(writes, committed)
			<-committed
		}
		if _, err := socket.Write(out); err != nil {
			return
		}
		out, writes = out[:0], writes[:0]
	}
}

func (r *responder) appendBody(b []byte, code protocol.Opcode, d *jute.Decoder, ops *[]protocol.Op) []byte {
	switch code {
	case protocol.OpGetData:
		return append(b, r.data...)
	case protocol.OpSetData:
		return append(b, r.stat...)
	case protocol.OpGetChildren:
		return append(b, r.listing...)
	case protocol.OpCreate, protocol.OpSync:
		return jute.AppendBuffer(b, d.Buffer())
	case protocol.OpMulti:
		*ops, _ = protocol.DecodeMulti((*ops)[:0], d.Rest(), code) // the generator checks the reply
		for range *ops {
			b = append(protocol.AppendMultiHeader(b, protocol.OpSetData, protocol.OK), r.stat...)
		}
		return protocol.AppendMultiEnd(b)
	default:
		return b
	}
}

// frames reuses one buffer for every frame.
type frames struct {
	*bufio.Reader
	frame []byte
}

func newFrames(r io.Reader) *frames { return &frames{bufio.NewReaderSize(r, 64<<10), make([]byte, 4)} }

func (f *frames) next() ([]byte, error) {
	if _, err := io.ReadFull(f.Reader, f.frame[:4]); err != nil {
		return nil, err
	}
	size := int(binary.BigEndian.Uint32(f.frame[:4]))
	if size > noTreeLogSize {
		return nil, jute.ErrLength
	}
	f.frame = slices.Grow(f.frame[:0], size)[:size]
	_, err := io.ReadFull(f.Reader, f.frame)
	return f.frame, err
}
