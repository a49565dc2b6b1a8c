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

func TestNoSecretInFourLetterWords(t *testing.T) {
	ca, super := testca.New(t), auth.DigestID([]byte("root:"+secret))
	s := standalone(t, withSASL(t, withTLS(ca, ca.Issue("server"), "ssl.keyStore.password="+secret, "-Dzookeeper.ssl.trustStore.password="+secret,
		"SASLAuthenticationProvider.superPassword="+secret, "DigestAuthenticationProvider.superDigest="+super)...)...)
	conn := s.logIn("bob", secret, protocol.OK)
	for _, text := range []string{"root:" + secret, secret} {
		wantCode(t, conn, protocol.OpAuth, credential("digest", text), protocol.OK)
	}
	owned := create("/e", "auth", "")
	owned.Mode = protocol.Ephemeral
	try(t, conn, owned, protocol.OK)
	try(t, conn, protocol.Op{Code: protocol.OpGetData, Path: owned.Path, Watch: true}, protocol.OK)
	password := conn.Resume().Password
	for word := range strings.FieldsSeq("conf cons crst dirs dump envi gtmk hash isro mntr ruok srst srvr stat wchc wchp wchs") {
		answer, err := client.Dialer{}.FourLetterWord(s.member.Addr, word, time.Minute)
		check(t, err)
		for _, hidden := range []string{secret, super[len("root:"):], string(password), fmt.Sprintf("%x", password), "PRIVATE KEY"} {
			if strings.Contains(answer, hidden) {
				t.Errorf("%s shows %q:\n%s", word, hidden, answer)
			}
		}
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
