package sasl

import (
	"maps"
	"math/rand"
	"net/netip"
	"strings"
	"testing"
	"testing/quick"
)

const rfcResponse = `charset=utf-8,username="chris",realm="elwood.innosoft.com",nonce="OA6MG9tEQGm2hh",nc=00000001,` +
	`cnonce="OA6MHXh6VqTrRk",digest-uri="imap/elwood.innosoft.com",response=d388dad90d4bbd760a152321f2143af7,qop=auth`

func TestTheRFCsExample(t *testing.T) {
	d, err := parseDirectives([]byte(rfcResponse))
	if err != nil || string(d.proof("AUTHENTICATE", "secret")) != d["response"] || string(d.proof("", "secret")) != "ea40f60335c427b5527b84dbabcdfffd" {
		t.Errorf("got %v, %v", d, err)
	}
}

// respond runs an exchange up to the client's response.
func respond(server DigestServer, client DigestClient, admitted *string) (accept, initiate Step, response []byte) {
	accept, initiate = server.Accept(netip.Addr{}, func(name string) error { *admitted = name; return nil }), client.Initiate("")
	first, _, _ := initiate(nil)
	challenge, _, _ := accept(first)
	response, _, _ = initiate(challenge)
	return accept, initiate, response
}

func TestAnyNameAndPassword(t *testing.T) {
	if err := quick.Check(func(user, password string) bool {
		var admitted string
		user += `",\`
		accept, initiate, response := respond(DigestServer{ForPeers(), map[string]string{user: password}}, DigestClient{ForPeers(), user, password}, &admitted)
		proof, accepted, _ := accept(response)
		_, convinced, _ := initiate(proof)
		return accepted && convinced && admitted == user
	}, &quick.Config{Rand: rand.New(rand.NewSource(1))}); err != nil {
		t.Error(err)
	}
}

func TestResponsesWorkOnlyWhereTheyWereMade(t *testing.T) {
	var admitted string
	server := DigestServer{ForPeers(), map[string]string{"bob": "secret"}}
	_, _, recorded := respond(server, DigestClient{ForPeers(), "bob", "secret"}, &admitted)
	accept, _, _ := respond(server, DigestClient{}, &admitted)
	if _, _, err := accept(recorded); err == nil || !strings.Contains(err.Error(), "this challenge") {
		t.Errorf("a replay: got %v", err)
	}
	accept, _, response := respond(server, DigestClient{ForClients(), "bob", "secret"}, &admitted)
	if _, _, err := accept(response); err == nil || admitted != "" {
		t.Errorf("another service's response: got %v, and admitted %q", err, admitted)
	}
}

func FuzzDirectives(f *testing.F) {
	f.Add([]byte(rfcResponse))
	f.Fuzz(func(t *testing.T, token []byte) {
		if d, err := parseDirectives(token); err == nil && len(d.String()) <= maxDigestToken {
			if again, _ := parseDirectives([]byte(d.String())); !maps.Equal(d, again) {
				t.Errorf("%q became %q", d, again)
			}
		}
	})
}

const sampleRules = `RULE:[2:$1@$0](.*@OTHER)s/@.*// RULE:[1:$1](x-.*)s/x-(.)/$1y/ RULE:[1:$1](b.*)s/a/o/g RULE:[1:$2] DEFAULT`

func TestNames(t *testing.T) {
	rules, err := ParseRules(sampleRules)
	if err != nil {
		t.Fatal(err)
	}
	short := Names{DefaultRealm: "R", RemoveHost: true, RemoveRealm: true}
	ruled := short
	ruled.Rules = rules
	for _, test := range []struct {
		names      Names
		name, want string
	}{
		{Names{DefaultRealm: "R"}, "kafka/h@R", "kafka/h@R"},
		{Names{DefaultRealm: "R", RemoveHost: true}, "kafka/h@R", "kafka@R"},
		{Names{DefaultRealm: "R", RemoveRealm: true}, "kafka/h@R", "kafka/h"},
		{short, "kafka/h@R", "kafka"},
		{short, "kafka/h@OTHER", "kafka/h@OTHER"},
		{short, "a/b/c@R", "a/b/c@R"},
		{short, "bob", "bob"},
		{ruled, "kafka/h@OTHER", "kafka"},
		{ruled, "kafka/h@R", "kafka"},
		{ruled, "x-ax-b@R", "ayx-b"},
		{ruled, "banana@R", "bonono"},
		{ruled, "eve@THIRD", "eve@THIRD"},
	} {
		if got := test.names.ID(test.name); got != test.want {
			t.Errorf("%s became %s, want %s", test.name, got, test.want)
		}
	}
}

func FuzzRules(f *testing.F) {
	f.Add(sampleRules, "kafka/h@OTHER")
	f.Fuzz(func(t *testing.T, text, name string) {
		if rules, err := ParseRules(text); err == nil && name != "" && (Names{Rules: rules}).ID(name) == "" {
			t.Errorf("%q has no id", name)
		}
	})
}
