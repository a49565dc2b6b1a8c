package server_test

import (
	"io"
	"regexp"
	"testing"

	"github.com/gozk/gozk/protocol"
)

func TestFourLetterWords(t *testing.T) {
	s := newServer(t)
	do(t, s.open(), create("/a", protocol.Persistent))
	for word, pattern := range map[string]string{
		"ruok": `^imok$`,
		"isro": `^rw$`,
		"envi": `^Environment:\nzookeeper\.version=3\.9\.\d+-.*\nhost\.name=`,
		"srvr": `^Zookeeper version: [\w.-]+, built on \d\d/\d\d/\d{4} \d\d:\d\d \w+\nLatency min/avg/max: \d+/[\d.]+/\d+\n` +
			`Received: 2\nSent: 2\nConnections: \d\nOutstanding: 0\nZxid: 0x2\nMode: standalone\nNode count: 6\n$`,
	} {
		// As from "echo word | nc".
		socket := s.dialRaw()
		_, err := io.WriteString(socket, word+"\n")
		check(t, err)
		check(t, socket.CloseWrite())
		if answer, err := io.ReadAll(socket); err != nil || !regexp.MustCompile(pattern).Match(answer) {
			t.Errorf("%s answered %q, %v", word, answer, err)
		}
	}
}

func TestWhitelist(t *testing.T) {
	const refusal = " is not executed because it is not in the whitelist.\n"
	for _, test := range []struct {
		settings []string
		allowed  map[string]bool
	}{
		{[]string{"4lw.commands.whitelist=envi"}, map[string]bool{"srvr": true, "envi": true}},
		{[]string{"4lw.commands.whitelist= ruok , mntr"}, map[string]bool{"srvr": true, "ruok": true}},
		{[]string{"4lw.commands.whitelist=srvr", "-Dreadonlymode.enabled=true"}, map[string]bool{"srvr": true, "isro": true}},
	} {
		s := newServer(t, test.settings...)
		for _, word := range []string{"ruok", "srvr", "envi", "isro"} {
			if answer := s.word(word); (answer != word+refusal) != test.allowed[word] {
				t.Errorf("with %q, %s answered %q", test.settings, word, answer)
			}
		}
	}
}
