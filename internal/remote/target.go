// Package remote is the client behind gozk's commands. It works with any
// ZooKeeper server, and names the path or the server in each error.
package remote

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/protocol"
)

const (
	defaultPort    = "2181"
	sessionTimeout = 30 * time.Second
)

// ErrConnection is wrapped when no server could be reached, or one was lost.
var ErrConnection = errors.New("no connection")

// A Target says where and how to connect.
type Target struct {
	client.Dialer
	Servers []string // tried in order
	Chroot  string   // "" for none
	Digests []string // each user:password
	Timeout time.Duration
}

// ParseServers reads host[:port],...[/chroot].
func ParseServers(text string) (servers []string, chroot string, err error) {
	list, chroot, _ := strings.Cut(text, "/")
	if chroot != "" {
		if chroot = "/" + chroot; !protocol.ValidPath([]byte(chroot)) {
			return nil, "", fmt.Errorf("the chroot %q is not a valid path", chroot)
		}
	}
	for server := range strings.SplitSeq(list, ",") {
		if server = strings.TrimSpace(server); !strings.Contains(server, ":") || strings.HasSuffix(server, "]") {
			server += ":" + defaultPort
		}
		host, port, _ := net.SplitHostPort(server)
		if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 || host == "" {
			return nil, "", fmt.Errorf("the server list %q is not host:port,host:port/chroot", text)
		}
		servers = append(servers, server)
	}
	return servers, chroot, nil
}

// LoadTLS reads PEM files, each of which may be "". With no authorities it
// trusts the system's, and the key may be in the certificate's file.
func LoadTLS(caFile, certFile, keyFile string) (*tls.Config, error) {
	config := &tls.Config{}
	if caFile != "" {
		pem, err := os.ReadFile(caFile)
		if err != nil {
			return nil, err
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("%s holds no PEM certificate", caFile)
		}
	}
	if certFile != "" || keyFile != "" {
		pair, err := tls.LoadX509KeyPair(cmp.Or(certFile, keyFile), cmp.Or(keyFile, certFile))
		if err != nil {
			return nil, fmt.Errorf("the client certificate: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// dial greets the first server that answers.
func (t Target) dial(ctx context.Context, hello protocol.Handshake) (*client.Conn, string, error) {
	var failures []string
	for _, addr := range t.Servers {
		attempt, cancel := context.WithTimeout(ctx, t.Timeout)
		conn, err := t.Dial(attempt, addr, hello)
		cancel()
		if err == nil || errors.Is(err, protocol.ErrSessionExpired) {
			return conn, addr, err
		}
		if cause := t.Cause(err); hungUp(err) {
			failures = append(failures, addr+" ("+cause+": it has no quorum, is at its connection limit, or wants TLS)")
		} else {
			failures = append(failures, addr+" ("+cause+")")
		}
	}
	return nil, "", fmt.Errorf("%w to %s", ErrConnection, strings.Join(failures, " or "))
}

func hungUp(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
}

// Cause returns what went wrong on a socket, without the addresses.
func (t Target) Cause(err error) string {
	if hungUp(err) {
		return "closed by the server"
	}
	if errors.Is(err, os.ErrDeadlineExceeded) || errors.Is(err, context.DeadlineExceeded) {
		return fmt.Sprintf("no answer in %v", t.Timeout)
	}
	if call, ok := errors.AsType[*os.SyscallError](err); ok {
		return call.Err.Error()
	}
	return err.Error()
}
