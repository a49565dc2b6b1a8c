package membership_test

import (
	"bytes"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/gozk/gozk/quorum/membership"
)

// parse takes lines separated by commas.
func parse(t testing.TB, lines string) *membership.Config {
	t.Helper()
	c, err := membership.Parse([]byte(strings.ReplaceAll(lines, ",", "\n")))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func flat(c *membership.Config) string { return strings.ReplaceAll(string(c.Text()), "\n", ",") }

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want one with %q", err, want)
	}
}

var spellings = []struct{ in, want string }{
	{"server.1=a:1:2", "server.1=a:1:2:participant,version=0"},
	{"server.10=b:1:2:OBSERVER;c:3,server.9=a:1:2;3,version=100000002",
		"server.9=a:1:2:participant;0.0.0.0:3,server.10=b:1:2:observer;c:3,version=100000002"},
	{"server.0=[::]:1:2;[2001:DB8::0a]:3", "server.0=[0:0:0:0:0:0:0:0]:1:2:participant;[2001:db8:0:0:0:0:0:a]:3,version=0"},
	{"server.1=[::ffff:192.0.2.1]:1:2", "server.1=192.0.2.1:1:2:participant,version=0"},
	{"server.1=b:3:4|a:1:2:participant;5", "server.1=a:1:2|b:3:4:participant;0.0.0.0:5,version=0"},
	{"# note\r, server.1 : a:1:2; \r,,server.2\tb_c:1:2", "server.1=a:1:2:participant,server.2=b_c:1:2:participant,version=0"},
	{"server.1=a:1:2,server.1=a:1:2", "server.1=a:1:2:participant,version=0"},
	{"group.2=3,group.1=2:1,weight.2=0,server.1=a:1:2,server.2=b:1:2,server.3=c:1:2,server.4=d:1:2:observer",
		"server.1=a:1:2:participant,server.2=b:1:2:participant,server.3=c:1:2:participant,server.4=d:1:2:observer," +
			"group.1=1:2,group.2=3,weight.1=1,weight.2=0,weight.3=1,version=0"},
}

func TestTextIsApachesNormalForm(t *testing.T) {
	for _, c := range spellings {
		if got := flat(parse(t, c.in)); got != c.want {
			t.Errorf("%q\n got %s\nwant %s", c.in, got, c.want)
		}
	}
}

func TestParseNamesTheProblem(t *testing.T) {
	for text, want := range map[string]string{
		"":                                    "at least one server",
		"server.1=a:1:2:observer":             "at least one server",
		"server.1=":                           "server.1: expected host:quorumPort:electionPort",
		"server.1=a:1":                        "expected host:",
		"server.1=::1:1:2":                    "expected host:",
		"server.1=[::1:1:2":                   "expected host:",
		"server.1=a:1:2;b:3:4":                "expected host:",
		"server.1=a:1:2;3;4":                  "expected a port",
		"server.1=a:1:65536":                  `found "65536"`,
		"server.1=a:1:2 # first":              "expected a port",
		"server.1=a:1:1":                      "must differ",
		"server.1=a b:1:2":                    "expected a host name",
		"server.1=${HOST}:1:2":                "expected a host name",
		"server.1=a:1:2:voter":                "participant or observer",
		"server.x=a:1:2":                      "server.x: expected an id",
		"server.-1=a:1:2":                     "expected an id",
		"tickTime=2":                          "tickTime: expected a server",
		"\x1b[2J=2":                           `\x1b[2J: expected`,
		"server.1=a:1:2,version=z":            "hexadecimal",
		"server.1=a:1:2,server.01=b:1:2":      "server.01: duplicate id 1",
		"server.1=a:1:2,server.1=b:1:2":       "server.1: duplicate id 1",
		"server.1=a:1:2,weight.1=1":           "server.1: is in no group",
		"server.1=a:1:2,group.1=1:2":          "server.2 is not a participant",
		"server.1=a:1:2,group.1=1,group.2=1":  "already in a group",
		"server.1=a:1:2,group.1=1,weight.1=0": "not even all",
		"server.1=a:1:2,weight.1=-1":          "expected a weight",
		strings.Repeat("#", 1<<20):            "over the limit",
	} {
		_, err := membership.Parse([]byte(strings.ReplaceAll(text, ",", "\n")))
		wantError(t, err, want)
	}
}

func TestErrorOfHostileTextIsSmall(t *testing.T) {
	_, err := membership.Parse([]byte(strings.Repeat(strings.Repeat("x", 1000)+"\n", 250)))
	if err == nil || len(err.Error()) > 8<<10 {
		t.Errorf("got an error of %d bytes", len(fmt.Sprint(err)))
	}
}

func TestClashes(t *testing.T) {
	for lines, want := range map[string]string{
		"server.1=a:1:2,server.2=A:2:3":                 "server.2: quorum port A:2 clashes with the election port of server.1",
		"server.1=localhost:1:2,server.2=127.0.0.1:1:3": "clashes with the quorum port of server.1",
		"server.1=[::1]:1:2,server.2=[0::01]:3:2":       "clashes with the election port of server.1",
		"server.1=a:1:2;c:3,server.2=b:1:2;c:3":         "clashes with the client port of server.1",
		"server.1=a:1:2;2":                              "client port 0.0.0.0:2 clashes with its election port a:2",
		"server.1=a:1:2|a:1:3":                          "clashes with the quorum port of server.1",
	} {
		wantError(t, parse(t, lines).CheckAddresses(), want)
	}
	for _, lines := range []string{
		"server.1=0.0.0.0:1:2;127.0.0.1:3,server.2=b:1:2;127.0.0.1:3",
		"server.1=gateway:1:2;9,server.2=gateway:3:4;9",
	} {
		if err := parse(t, lines).CheckAddresses(); err != nil {
			t.Errorf("%s: %v", lines, err)
		}
	}
}

func TestAConfigNeverChanges(t *testing.T) {
	c := parse(t, "server.1=[0::1]:1:2;3")
	got, _ := c.Server(1)
	if a := got.Addresses[0]; a.Quorum() != "[::1]:1" || a.Election() != "[::1]:2" || got.Client() != "0.0.0.0:3" {
		t.Errorf("got %+v", got)
	}
	before := flat(c)
	got.Addresses[0].Host, c.Servers()[0].Addresses[0].Host, c.Voters()[0] = "x", "x", 9
	if stamped := c.WithVersion(8); flat(c) != before || !c.IsVoter(1) || stamped.Version() != 8 || !stamped.SameMembers(c) {
		t.Errorf("a caller changed the configuration to %s", flat(c))
	}
	if c.SameMembers(parse(t, "server.1=[::1]:1:2;4")) {
		t.Error("SameMembers missed a changed client port")
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range spellings {
		f.Add([]byte(strings.ReplaceAll(c.in, ",", "\n")))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		c, err := membership.Parse(text)
		if err != nil {
			return
		}
		again, err := membership.Parse(c.Text())
		if err != nil {
			t.Fatalf("%q does not parse: %v", c.Text(), err)
		}
		if !bytes.Equal(again.Text(), c.Text()) || !reflect.DeepEqual(again.Servers(), c.Servers()) {
			t.Fatalf("%q came back as %q", c.Text(), again.Text())
		}
	})
}
