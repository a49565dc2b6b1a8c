package membership_test

import (
	"testing"

	"github.com/gozk/gozk/protocol"
	"github.com/gozk/gozk/quorum/membership"
)

func change(joining, leaving string) protocol.Reconfig {
	return protocol.Reconfig{Joining: []byte(joining), Leaving: []byte(leaving)}
}

func whole(members string) protocol.Reconfig {
	return protocol.Reconfig{NewMembers: []byte(members), Leaving: []byte("ignored")}
}

func TestReconfigure(t *testing.T) {
	current := parse(t, voters(3)+"version=5")
	for want, request := range map[string]protocol.Reconfig{
		voters(3): change("", "42"),
		voters(2): change("", " 3 ,"),
		voters(5): change("server.4=host4:1:2;3, server.5 = host5:1:2;3", ""),
		voters(2) + "server.3=host3:1:2:observer;3": change("server.3=host3:1:2:observer;3", ""),
		voters(2) + "server.7=host3:1:2;3":          change("server.7=host3:1:2;3", "3"),
		voters(2) + "server.3=a:1:2|b:1:2;3":        change("server.3=a:1:2|b:1:2;3", "3"),
		voters(2) + "group.1=1:2":                   whole(voters(2) + "group.1=1:2,version=99"),
	} {
		next, err := current.Reconfigure(request, 2, true)
		if err != nil {
			t.Errorf("%s: %v", want, err)
		} else if flat(next) != flat(parse(t, want+",version=5")) {
			t.Errorf("got %s, want %s", flat(next), want)
		}
	}
	if !current.SameMembers(parse(t, voters(3))) {
		t.Errorf("the current configuration became %s", flat(current))
	}
}

func TestReconfigureRefuses(t *testing.T) {
	for want, request := range map[string]protocol.Reconfig{
		"at least 2 participants":        change("", "1,2"),
		"leaving server: expected an id": change("", "server.1"),
		"expected a client port":         change("server.4=a:1:2", ""),
		"expected host:":                 change("server.4", ""),
		"clashes with the quorum port":   change("server.4=host1:1:5;6", ""),
		"multiAddress.enabled":           change("server.4=a:1:2|b:1:2;3", ""),
		"at least one server":            whole(""),
		"tickTime: expected a server":    whole(voters(2) + "tickTime=1"),
	} {
		_, err := parse(t, voters(3)).Reconfigure(request, 2, false)
		wantError(t, err, want)
	}
	_, err := parse(t, voters(3)+"group.1=1:2:3").Reconfigure(change("", "3"), 1, false)
	wantError(t, err, "only be replaced whole")
}

func FuzzReconfigure(f *testing.F) {
	f.Add("server.4=[::1]:1:2:observer;3,server.1=a:1:2|b:1:2;c:3", "2,3")
	current := parse(f, voters(3))
	f.Fuzz(func(t *testing.T, joining, leaving string) {
		next, err := current.Reconfigure(change(joining, leaving), 1, true)
		if err != nil {
			return
		}
		if read, err := membership.Parse(next.Text()); err != nil || !read.SameMembers(next) {
			t.Fatalf("a follower cannot read %q: %v", next.Text(), err)
		}
	})
}
