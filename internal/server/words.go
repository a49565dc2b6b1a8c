package server

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/gozk/gozk/internal/accept"
)

// NotServing is the answer to most questions while there is no quorum.
const NotServing = "This ZooKeeper instance is not currently serving requests"

// isWord tells a four-letter word from the length of a frame, which would be over 1.6 GB.
func isWord(start string) bool {
	return !strings.ContainsFunc(start, func(r rune) bool { return r < 'a' || r > 'z' })
}

// view returns nil for an unknown word.
func (a *answer) view(word string) func() {
	if view, ok := map[string]func(){
		"ruok": func() { a.printf("imok") }, "isro": a.isro, "envi": a.envi, "gtmk": a.gtmk, "stmk": a.gtmk,
	}[word]; ok {
		return view
	}
	view := map[string]func(){
		"srvr": a.srvr, "stat": a.stat, "mntr": a.mntr, "conf": a.conf, "cons": a.cons, "dirs": a.dirs, "dump": a.dump,
		"hash": a.hash, "wchs": a.wchs, "wchc": a.wchc, "wchp": a.wchp, "crst": a.crst, "srst": a.srst,
	}[word]
	if view == nil {
		return nil
	}
	return func() {
		if a.Report = a.server.Report(); a.Serving() {
			view()
		} else {
			a.printf("%s\n", NotServing)
		}
	}
}

func (k *socket) answerWord(word string, in *input) error {
	s := k.server
	a := &answer{server: s, out: bufio.NewWriter(patientWriter{k})}
	view := a.view(word)
	if view == nil {
		return fmt.Errorf("gozk does not answer the four-letter word %q", word)
	}
	if allowed := s.Config.FourLetterWords; !slices.Contains(allowed, word) && !slices.Contains(allowed, "*") {
		view = func() { a.printf("%s is not executed because it is not in the whitelist.\n", word) }
	} else if word == "stmk" {
		if err := k.fill(in, len(word)+8); err != nil {
			return fmt.Errorf("stmk came without its eight bytes of mask: %w", err)
		}
		s.SetTraceMask(int64(binary.BigEndian.Uint64(in.unread()[len(word):])))
	}
	view()
	_ = a.out.Flush()
	// Closing with the client's newline unread would reset the connection.
	if accept.CloseWrite(k.conn) == nil {
		_ = k.conn.SetReadDeadline(time.Now().Add(lingerTime))
		_, _ = io.CopyN(io.Discard, k.conn, 1<<10)
	}
	return nil
}

// A patientWriter lets a long answer go on for as long as the client reads it.
type patientWriter struct{ *socket }

func (w patientWriter) Write(p []byte) (int, error) {
	if w.session.Closed() {
		return 0, net.ErrClosed
	}
	_ = w.conn.SetWriteDeadline(time.Now().Add(handshakeTimeout))
	return w.conn.Write(p)
}
