package node_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/gozk/gozk/internal/auth"
	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/internal/testca"
	"github.com/gozk/gozk/protocol"
)

// startWithSecrets returns what the server knows and may never show.
func (s *server) startWithSecrets(more ...string) []string {
	t := s.t
	ca, super := testca.New(t), auth.DigestID([]byte("root:"+secret))
	more = append(more, "ssl.keyStore.password="+secret, "-Dzookeeper.ssl.trustStore.password="+secret,
		"SASLAuthenticationProvider.superPassword="+secret, "DigestAuthenticationProvider.superDigest="+super)
	check(t, s.restart(withSASL(t, withTLS(ca, ca.Issue("server"), more...)...)...))
	s.waitServing()
	conn := s.logIn("bob", secret, protocol.OK)
	for _, text := range []string{"root:" + secret, secret} {
		wantCode(t, conn, protocol.OpAuth, credential("digest", text), protocol.OK)
	}
	owned := create("/e", "auth", "")
	owned.Mode = protocol.Ephemeral
	try(t, conn, owned, protocol.OK)
	try(t, conn, protocol.Op{Code: protocol.OpGetData, Path: owned.Path, Watch: true}, protocol.OK)
	password := conn.Resume().Password
	return []string{secret, super[len("root:"):], string(password), fmt.Sprintf("%x", password), "PRIVATE KEY"}
}

func wantHidden(t *testing.T, request, answer string, hidden []string) {
	t.Helper()
	for _, text := range hidden {
		if strings.Contains(answer, text) {
			t.Errorf("%s shows %q:\n%s", request, text, answer)
		}
	}
}

func TestNoSecretInFourLetterWords(t *testing.T) {
	s := prepare(t, 0)[0]
	hidden := s.startWithSecrets()
	for word := range strings.FieldsSeq("conf cons crst dirs dump envi gtmk hash isro mntr ruok srst srvr stat wchc wchp wchs") {
		answer, err := client.Dialer{}.FourLetterWord(s.member.Addr, word, time.Minute)
		check(t, err)
		wantHidden(t, word, answer, hidden)
	}
}

func TestAuditMasksACredentialWithNoColon(t *testing.T) {
	s := standalone(t, "audit.enable=true")
	conn := s.open()
	wantCode(t, conn, protocol.OpAuth, credential("digest", secret), protocol.OK)
	for id, want := range map[string]protocol.Code{secret: protocol.ErrInvalidACL, auth.DigestID([]byte(secret)): protocol.OK} {
		setACL := create("/", "digest", id)
		setACL.Code = protocol.OpSetACL
		try(t, conn, setACL, want)
	}
	s.wantLog(`"user":["ip:127.0.0.1","digest:********"]`)
	s.wantLog(`"acl":"digest:********:cdrwa"`)
}

func TestAuditBoundsTheUsers(t *testing.T) {
	s := standalone(t, "audit.enable=true")
	conn := s.open()
	for i := range 10 {
		wantCode(t, conn, protocol.OpAuth, credential("digest", fmt.Sprint(i, strings.Repeat("x", 3000), ":", secret)), protocol.OK)
	}
	try(t, conn, create("/a", "world", "anyone"), protocol.OK)
	s.wantLog(`x...","and 6 more"]`)
	if size := len(s.logged()); size > 3000 {
		t.Errorf("one write logged %d bytes", size)
	}
}
