package auth

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"testing"

	"github.com/gozk/gozk/internal/config"
)

func TestApachePassword(t *testing.T) {
	if got := hex.EncodeToString(ApachePassword(0x0100000000000001)); got != "054cc74a37327db215e702e20c73f005" {
		t.Errorf("got %s", got)
	}
}

func TestPasswordsThroughARollback(t *testing.T) {
	const plain, keyed = 1 << 56, 1<<56 | KeyedSessionBit
	key := SessionKey(bytes.Repeat([]byte{1}, SessionKeySize))
	for rollback, want := range map[Rollback]struct{ issuesKeyed, acceptsApache bool }{
		NoRollback: {true, false}, RollbackAnnounced: {false, true}, RollbackCancelled: {true, true},
	} {
		p := Passwords{Key: key, AllNative: true, Rollback: rollback}
		for claim, holds := range map[string]bool{
			"new sessions' kind":             p.Keyed() == want.issuesKeyed,
			"the issued password":            bytes.Equal(p.Issue(keyed), key.Password(keyed)) == want.issuesKeyed,
			"accepting the issued password":  p.Accept(keyed, p.Issue(keyed)),
			"accepting the keyed password":   p.Accept(keyed, key.Password(keyed)),
			"accepting Apache's password":    p.Accept(keyed, ApachePassword(keyed)) == want.acceptsApache,
			"refusing another session's":     !p.Accept(keyed+1, p.Issue(keyed)),
			"an Apache session's password":   bytes.Equal(p.Issue(plain), ApachePassword(plain)) && p.Accept(plain, p.Issue(plain)),
			"refusing the hash under no key": !Passwords{Rollback: rollback}.Accept(keyed, SessionKey(nil).Password(keyed)),
			"reading the announcement":       key.Announced(key.Announce(rollback, 7), 7) == rollback,
			"ignoring a copied announcement": key.Announced(key.Announce(rollback, 7), 8) == NoRollback,
		} {
			if !holds {
				t.Errorf("in rollback state %d: wrong about %s", rollback, claim)
			}
		}
	}
}

func TestAuthenticate(t *testing.T) {
	const super = "super:D/InIHSb7yEEbrWz8b9l71RjZJU="
	cfg := config.Default()
	cfg.SuperDigest = super
	for _, test := range []struct {
		scheme     string
		credential []byte
		want       string
	}{
		{"digest", []byte("super:test"), "[{super } {digest " + super + "}] false"},
		{"digest", []byte{}, "[{digest :2jmj7l5rSw0yVb/vlWAYkK/YBwk=}] false"},
		{"digest", []byte("\xff:\xe2\x82"), "[{digest " + DigestID([]byte("\ufffd:\ufffd")) + "}] false"},
		{"digest", nil, "[] true"},
		{"sasl", []byte("bob"), "[] true"},
		{"ip", nil, "[] false"},
		{"world", []byte("anyone"), "[] true"},
	} {
		who, err := Authenticate(cfg, nil, test.scheme, test.credential)
		if got := fmt.Sprint(who, err != nil); got != test.want {
			t.Errorf("%s %q: the identities and failure are %s, want %s", test.scheme, test.credential, got, test.want)
		}
	}
}
