package node_test

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/gozk/gozk/internal/auth"
	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/internal/sasl"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

const saslProvider = "authProvider.1=org.apache.zookeeper.server.auth.SASLAuthenticationProvider"

func withSASL(t *testing.T, more ...string) []string {
	return append(more, saslProvider, jaasFlag(t, `Server { DigestLoginModule required user_bob=`+secret+` user_root=`+secret+` user_super=unused; };`))
}

// logIn expects the code in answer to the password.
func (s *server) logIn(user, password string, want protocol.Code) *client.Conn {
	s.t.Helper()
	conn, step := s.open(), sasl.DigestClient{DigestService: sasl.ForClients(), User: user, Password: password}.Initiate("")
	var challenge []byte
	for _, code := range []protocol.Code{protocol.OK, want} {
		token, _, err := step(challenge)
		check(s.t, err)
		d := jute.NewDecoder(wantCode(s.t, conn, protocol.OpSASL, jute.AppendBuffer(nil, token), code))
		if challenge = d.Buffer(); d.Err() != nil {
			s.t.Fatal("a SASL reply has no body")
		}
	}
	return conn
}

func TestDigestMD5(t *testing.T) {
	s := standalone(t, withSASL(t, "superUser.2=root", "SASLAuthenticationProvider.superPassword="+secret)...)
	bob := s.logIn("bob", secret, protocol.OK)
	wantIdentities(t, bob, "sasl:bob")
	try(t, bob, create("/alice", "sasl", "alice"), protocol.OK)
	try(t, bob, get("/alice"), protocol.ErrNoAuth)
	try(t, s.logIn("root", secret, protocol.OK), get("/alice"), protocol.OK)
	try(t, s.logIn("super", secret, protocol.OK), get("/alice"), protocol.OK)

	wantClosed(t, s.logIn("bob", "guess", protocol.ErrAuthFailed))
	s.wantLog(`wrong password for \"bob\"`)
	wantClosed(t, s.logIn("eve\n\x1b", "", protocol.ErrAuthFailed))
	s.wantLog(`unknown user \"eve\\n\\x1b\"`)
	wantCode(t, bob, protocol.OpSASL, jute.AppendString(nil, ""), protocol.ErrAuthFailed)

	check(t, s.restart(withSASL(t, "allowSaslFailedClients=true")...))
	wantIdentities(t, s.logIn("bob", "guess", protocol.OK))
}

func TestRequiredAuthentication(t *testing.T) {
	s := standalone(t, withSASL(t, "sessionRequireClientSASLAuth=true", "allowSaslFailedClients=true")...)
	early := s.open()
	wantCode(t, early, protocol.OpAuth, credential("digest", "bob:"+secret), protocol.OK)
	try(t, early, create("/early", "world", "anyone"), protocol.ErrAuthRequired)
	wantClosed(t, early)
	s.wantLog("a request came before authentication")
	wantClosed(t, s.logIn("bob", "guess", protocol.ErrAuthRequired))

	bob := s.logIn("bob", secret, protocol.OK)
	try(t, bob, get("/early"), protocol.ErrNoNode)
	resumed, err := client.Dial(t.Context(), s.member.Addr, bob.Resume())
	check(t, err)
	defer resumed.Close()
	try(t, resumed, get("/"), protocol.ErrAuthRequired)

	check(t, s.restart("enforce.auth.enabled=true", "enforce.auth.schemes=digest"))
	try(t, s.open(), get("/"), protocol.ErrAuthRequired)
	conn := s.open()
	wantCode(t, conn, protocol.OpAuth, credential("digest", "bob:"+secret), protocol.OK)
	try(t, conn, get("/"), protocol.OK)
}

func TestSchemeSettings(t *testing.T) {
	sum := sha256.Sum256([]byte("root:" + secret))
	s := standalone(t, "DigestAuthenticationProvider.digestAlg=SHA-256",
		"DigestAuthenticationProvider.superDigest=root:"+base64.StdEncoding.EncodeToString(sum[:]))
	conn := s.open()
	wantCode(t, conn, protocol.OpAuth, credential("digest", "root:"+secret), protocol.OK)
	wantIdentities(t, conn, "super:", "digest:root")
	try(t, conn, create("/a", "sasl", "bob"), protocol.ErrInvalidACL)

	check(t, s.restart("DigestAuthenticationProvider.enabled=false", "ensembleAuthName=east,west",
		"authProvider.1=org.apache.zookeeper.server.auth.EnsembleAuthenticationProvider"))
	conn = s.open()
	try(t, conn, create("/a", "digest", "a:b"), protocol.ErrInvalidACL)
	wantCode(t, conn, protocol.OpAuth, credential("ensemble", "west"), protocol.OK)
	wantCode(t, conn, protocol.OpAuth, credential("ensemble", "north"), protocol.ErrAuthFailed)
	wantCode(t, s.open(), protocol.OpAuth, credential("digest", "a:b"), protocol.ErrAuthFailed)
}

func TestApachesPasswordResumesNoSession(t *testing.T) {
	s := standalone(t)
	owner := s.open()
	hello := owner.Resume()
	hello.Password = auth.ApachePassword(hello.Session)
	if _, err := client.Dial(t.Context(), s.member.Addr, hello); !errors.Is(err, protocol.ErrSessionExpired) {
		t.Errorf("got %v, want a refusal", err)
	}
	s.wantLog("wrong session password")
	try(t, owner, get("/"), protocol.OK)
}

func TestFilesArePrivate(t *testing.T) {
	s := standalone(t)
	try(t, s.open(), create("/a", "world", "anyone"), protocol.OK)
	s.stop()
	check(t, filepath.Walk(s.member.DataDir(), func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows" {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		return err
	}))
}

func TestSoftQuotaIsLogged(t *testing.T) {
	s := standalone(t, "enforceQuota=true")
	conn := s.open()
	for _, path := range []string{"/q", "/zookeeper/quota/q", "/zookeeper/quota/q/zookeeper_limits", "/zookeeper/quota/q/zookeeper_stats", "/q/over"} {
		op := create(path, "world", "anyone")
		op.Data = []byte("count=1,bytes=-1")
		try(t, conn, op, protocol.OK)
	}
	s.wantLog(`"path":"/q","message":"a soft quota is exceeded"`)
}

func TestAuditLog(t *testing.T) {
	s := standalone(t, "audit.enable=true")
	conn := s.open()
	wantCode(t, conn, protocol.OpAuth, credential("digest", "bob:"+secret), protocol.OK)
	sequential, setACL := create("/s", "world", "anyone"), create("/s0000000000", "digest", "bob:"+secret)
	sequential.Mode, setACL.Code = protocol.PersistentSequential, protocol.OpSetACL
	try(t, conn, sequential, protocol.OK)
	try(t, conn, setACL, protocol.OK)
	try(t, conn, get("/"), protocol.OK)
	try(t, conn, protocol.Op{Code: protocol.OpSetData, Path: []byte("/\n\""), Data: []byte(secret)}, protocol.ErrBadArguments)
	remove := protocol.Op{Code: protocol.OpDelete, Path: []byte("/m")}
	for _, ops := range [][]protocol.Op{{{Code: protocol.OpCheck, Path: []byte("/")}, create("/m", "world", "anyone"), remove}, {remove}} {
		wantCode(t, conn, protocol.OpMulti, protocol.AppendMulti(nil, ops), protocol.OK)
	}
	owner, ephemeral := s.open(), create("/e", "world", "anyone")
	ephemeral.Mode = protocol.Ephemeral
	try(t, owner, ephemeral, protocol.OK)
	check(t, errors.Join(owner.CloseSession(), s.open().CloseSession()))
	// Hanging up does not hide a write.
	last := create("/last", "world", "anyone")
	conn.Send(last.Code, last.Append(nil))
	check(t, errors.Join(conn.Flush(), conn.Close()))
	s.wantLog(`"znode":"/last"`)
	s.stop()

	var got []string
	for text := range strings.Lines(s.logged()) {
		var line struct {
			Message, Operation, Znode, ACL, Result string
			Type                                   string `json:"znode_type"`
		}
		if check(t, json.Unmarshal([]byte(text), &line)); line.Message == "audit" {
			got = append(got, strings.TrimSpace(fmt.Sprintln(line.Operation, line.Result, line.Znode, line.Type+line.ACL)))
		}
	}
	if want := []string{
		"serverStart", "create success /s0000000000 persistent_sequential", "setAcl success /s0000000000 digest:bob:cdrwa",
		"setData failure /\n\"", "create success /m persistent", "delete success /m", "multiOperation failure",
		"create success /e ephemeral", "ephemeralZNodeDeletionOnSessionCloseOrExpire success /e",
		"create success /last persistent", "serverStop",
	}; !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
	s.wantLog(`"user":["ip:127.0.0.1","digest:bob"],"ip":"127.0.0.1"`)
}
