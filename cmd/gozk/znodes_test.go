package main

import (
	"bufio"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gozk/gozk/zktest"
)

func TestZnodeCommands(t *testing.T) {
	c, server := newCLI(t)
	c.prints("/a/b/c\n", "create", "-p", "/a/b/c", "one")
	c.prints("/a/0000000001\n", "create", "--sequential", "/a/")
	c.prints("/box\n", "create", "--container", "/box")
	c.prints("/brief0000000002\n", "create", "--sequential", "--ttl", "1h", "/brief")
	c.prints("0000000001\nb\n", "ls", "/a")
	c.prints("[]\n", "ls", "--json", "/a/b/c")
	c.prints("/a\n  0000000001\n  b\n    c\n", "tree", "/a")
	c.prints("/a\n/a/0000000001\n/a/b\n", "tree", "-f", "--depth", "1", "/a")
	c.prints("one", "get", "/a/b/c")
	c.given("\x00\xff\x1b").prints("", "set", "/a/b/c", "--file", "-", "--version", "0")
	c.prints("\x00\xff\x1b", "get", "/a/b/c")
	var znode znodeJSON
	if c.decode(&znode, "get", "/a/b/c"); string(znode.Base64) != "\x00\xff\x1b" || znode.Stat.Version != 1 {
		t.Errorf("get --json gave %+v", znode)
	}
	wantTexts(t, c.ok("stat", "/a"), "numChildren     2")

	inside := c.at(server.Addr + "/a/jail")
	inside.prints("/x/y\n", "create", "-p", "/x/y", "z")
	inside.prints("/\n/x\n/x/y\n", "tree", "-f")
	c.prints("z", "get", "/a/jail/x/y")

	c.fails(exitNoNode, "/none: no such znode", "get", "/none")
	c.fails(exitExists, "/a: znode exists", "create", "/a")
	c.fails(exitNotEmpty, "has children", "rm", "/a")
	c.fails(exitBadVersion, "version mismatch", "rm", "/a/b/c", "-v", "7")
	c.fails(exitFailure, `\x1b`, "ls", "/\x1b[2J")
	c.fails(exitFailure, "gozk shell", "create", "-e", "/e")
	c.fails(exitFailure, "cannot be deleted", "rm", "-r", "/")
	c.given(strings.Repeat("x", 2<<20)).fails(exitUnreachable, "jute.maxbuffer", "set", "/a", "-f", "-")
	c.prints("", "rm", "/a/b/c")
	c.prints("{\"deleted\":6}\n", "rm", "-r", "--json", "/a")
}

func TestServerListSkipsTheDead(t *testing.T) {
	c, live := newCLI(t)
	dead := zktest.NewServer(t)
	check(t, dead.Stop())
	c.prints("zookeeper\n", "ls", "--server", dead.Addr+","+live.Addr)
	c.fails(exitUnreachable, dead.Addr, "ls", "--server", dead.Addr)
	c.fails(exitFailure, "not host:port", "ls", "--server", live.Addr+",")
	check(t, live.DelayReplies(time.Hour))
	c.fails(exitUnreachable, "no answer in 50ms", "ls", "--timeout", "50ms")
	check(t, live.DelayReplies(0))
}

func TestDigestAndACL(t *testing.T) {
	c, _ := newCLI(t)
	c.ok("create", "/secret", "s", "--acl", "auth::cdrwa", "--digest", "super:test")
	c.fails(exitDenied, "permission denied", "get", "/secret")
	check(t, os.WriteFile(filepath.Join(c.dir, "login"), []byte("super:test\r\n"), 0o600))
	c.prints("digest:super:D/InIHSb7yEEbrWz8b9l71RjZJU=:cdrwa\n", "acl", "/secret", "--digest-file", "login")
	c.fails(exitFailure, "scheme:id:perms", "acl", "/secret", "world:anyone:x")
	c.ok("acl", "/secret", "world:anyone:r", "ip:::1:wd", "--digest-file", "login")
	c.prints("world:anyone:r\nip:::1:dw\n", "acl", "/secret")
}

func TestWatchPrintsChangesAndFailsOnALostConnection(t *testing.T) {
	c, server := newCLI(t)
	for _, tc := range []struct {
		args []string
		act  func() error
		want string
		code int
	}{
		{[]string{"-r", "-n", "2"}, func() error { return server.Seed(map[string]string{"/w/x": "1"}) }, "created /w\ncreated /w/x\n", 0},
		{nil, server.Kill, "", exitUnreachable},
	} {
		var out strings.Builder
		cmd := c.command(append([]string{"watch", "/w"}, tc.args...)...)
		cmd.Stdout = &out
		notes, err := cmd.StderrPipe()
		check(t, err)
		check(t, cmd.Start())
		_, err = bufio.NewReader(notes).ReadString('\n')
		check(t, err)
		check(t, tc.act())
		if err := cmd.Wait(); cmd.ProcessState.ExitCode() != tc.code || out.String() != tc.want {
			t.Errorf("watch %q gave %v and %q", tc.args, err, &out)
		}
	}
}

func TestTLSWithAClientCertificate(t *testing.T) {
	c, server := newCLI(t)
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(t, err)
	template := &x509.Certificate{DNSNames: []string{"zk.test"}, NotAfter: time.Now().Add(time.Hour)}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	check(t, err)
	keyBytes, err := x509.MarshalPKCS8PrivateKey(key)
	check(t, err)
	both := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyBytes})...)
	check(t, os.WriteFile(filepath.Join(c.dir, "both.pem"), both, 0o600))
	front, err := tls.Listen("tcp", "127.0.0.1:0", &tls.Config{
		Certificates: []tls.Certificate{{Certificate: [][]byte{cert}, PrivateKey: key}}, ClientAuth: tls.RequireAnyClientCert,
	})
	check(t, err)
	defer front.Close()
	go forward(front, server.Addr)

	c = c.at(front.Addr().String())
	trusting := []string{"--tls-ca", "both.pem", "--tls-server-name", "zk.test"}
	c.prints("zookeeper\n", append(trusting, "ls", "--tls-cert", "both.pem")...)
	wantTexts(t, c.ok(append(trusting, "status", "--tls-cert", "both.pem")...), "healthy")
	c.run(exitUnreachable, append(trusting, "ls")...)
	c.fails(exitUnreachable, "certificate", "ls", "--tls-cert", "both.pem", "--tls-ca", "both.pem")
}

func forward(front net.Listener, addr string) {
	pipe := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		to.Close()
	}
	for {
		in, err := front.Accept()
		if err != nil {
			return
		}
		if out, err := net.Dial("tcp", addr); err == nil {
			go pipe(in, out)
			go pipe(out, in)
		}
	}
}
