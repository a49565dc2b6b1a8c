package main

import (
	"cmp"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gozk/gozk/internal/bench"
	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/internal/sasl"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

const (
	sessionOpeners           = 16
	benchUser, benchPassword = "bench", "password"
)

// A rate runs for a while, and returns operations per second.
type rate func(time.Duration) (float64, error)

func (c *comparison) secure(ctx context.Context) (*table, error) {
	t, err := c.securedBesideApache(ctx)
	if err != nil || c.only == "apache" {
		return t, err
	}
	t.write(os.Stdout)
	return c.checkCosts(ctx)
}

func (c *comparison) securedBesideApache(ctx context.Context) (*table, error) {
	secured := *c
	secured.configLines = slices.Clone(c.configLines)
	pemFile, jaasFile := filepath.Join(c.scratch, "key.pem"), filepath.Join(c.scratch, "jaas.conf")
	jaas := fmt.Appendf(nil, "Server { org.apache.zookeeper.server.auth.DigestLoginModule required user_%s=%q; };", benchUser, benchPassword)
	if err := cmp.Or(os.WriteFile(jaasFile, jaas, 0o600), writeCertificate(pemFile), secured.useTLS(pemFile)); err != nil {
		return nil, err
	}
	header := []string{"Workload"}
	var gets, sets, tlsSessions, saslSessions []rate
	for _, program := range c.programs {
		cl, err := secured.newCluster(0, "authProvider.sasl=org.apache.zookeeper.server.auth.SASLAuthenticationProvider", "fips-mode=false")
		if err != nil {
			return nil, err
		}
		defer cl.discard()
		server := cl.Members[0]
		server.JVMFlags = append(server.JVMFlags, "-Djava.security.auth.login.config="+filepath.ToSlash(jaasFile))
		if _, err := timeStart(ctx, server, program); err != nil {
			return nil, err
		}
		tree, err := cl.fill(ctx, c.znodes, workloadZnodeSize)
		if err != nil {
			return nil, fmt.Errorf("%v: %w", program, err)
		}
		header = append(header, program.Name+" per second")
		gets, sets = append(gets, workloadRate(ctx, tree, "get")), append(sets, workloadRate(ctx, tree, "set"))
		tlsSessions = append(tlsSessions, sessionRate(ctx, cl.Addrs(), cl.dialer, func(*client.Conn) error { return nil }))
		saslSessions = append(saslSessions, sessionRate(ctx, cl.Addrs(), client.Dialer{}, logInBySASL))
	}
	t := &table{"One secured server: mutual TLS with a P-256 key, and SASL in plain text", [][]string{append(header, "Ratio", "Goal")}}
	for _, r := range []struct {
		label, goal string
		rates       []rate
	}{
		{"pipelined getData over TLS", "6x", gets},
		{"pipelined setData over TLS", "6x", sets},
		{fmt.Sprintf("TLS sessions opened and closed, %d at once", sessionOpeners), "2x", tlsSessions},
		{fmt.Sprintf("DIGEST-MD5 sessions opened and closed, %d at once", sessionOpeners), "2x", saslSessions},
	} {
		if c.only != "gozk" && c.warmUp > 0 {
			if _, err := r.rates[len(r.rates)-1](c.warmUp); err != nil {
				return nil, fmt.Errorf("%s: %w", r.label, err)
			}
		}
		measured, err := c.inTurn(r.label, r.rates)
		if err != nil {
			return nil, err
		}
		row, ratio := []string{r.label}, ""
		for _, m := range measured {
			row = append(row, bench.FormatCount(m.median()))
		}
		if len(measured) == 2 {
			ratio = c.rank(serversTitle(1), r.label, medianRatio(measured[0], measured[1]))
		}
		t.rows = append(t.rows, append(row, ratio, r.goal))
	}
	return t, nil
}

// inTurn takes each rate once in each round.
func (c *comparison) inTurn(label string, rates []rate) ([]samples, error) {
	measured := make([]samples, len(rates))
	for range c.rounds {
		for i, measure := range rates {
			time.Sleep(settle)
			perSecond, err := measure(c.duration)
			if err != nil {
				return nil, fmt.Errorf("%s, server %d: %w", label, i+1, err)
			}
			status("%s, server %d: %s/s", label, i+1, bench.FormatCount(perSecond))
			measured[i] = append(measured[i], perSecond)
		}
	}
	return measured, nil
}

func workloadRate(ctx context.Context, tree *bench.Tree, name string) rate {
	return func(duration time.Duration) (float64, error) {
		w, err := bench.FindWorkload(name)
		if err != nil {
			return 0, err
		}
		result, err := tree.Run(ctx, w, duration)
		return result.Rate(), err
	}
}

func sessionRate(ctx context.Context, addrs []string, dialer client.Dialer, logIn func(*client.Conn) error) rate {
	return func(duration time.Duration) (float64, error) {
		var sessions atomic.Int64
		openers, ctx := errgroup.WithContext(ctx)
		begin := time.Now()
		for i := range sessionOpeners {
			openers.Go(func() error {
				for first := true; first || time.Since(begin) < duration; first = false {
					conn, err := dialer.Dial(ctx, addrs[i%len(addrs)], client.NewSession(visitTimeout))
					if err != nil {
						return err
					}
					if err := cmp.Or(logIn(conn), conn.CloseSession()); err != nil {
						return err
					}
					sessions.Add(1)
				}
				return nil
			})
		}
		err := openers.Wait()
		return float64(sessions.Load()) / time.Since(begin).Seconds(), err
	}
}

func logInBySASL(conn *client.Conn) error {
	step := sasl.DigestClient{DigestService: sasl.ForClients(), User: benchUser, Password: benchPassword}.Initiate("")
	for challenge := []byte(nil); ; {
		token, done, err := step(challenge)
		if done || err != nil {
			return err
		}
		reply, err := conn.Call(protocol.OpSASL, jute.AppendBuffer(nil, token))
		if err = cmp.Or(err, reply.Err()); err != nil {
			return err
		}
		d := jute.NewDecoder(reply.Body)
		challenge = d.Buffer()
	}
}

// writeCertificate writes a key and a self-signed certificate for 127.0.0.1.
func writeCertificate(path string) error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: benchUser}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour),
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	private, keyErr := x509.MarshalPKCS8PrivateKey(key)
	text := append(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})...)
	return cmp.Or(err, keyErr, os.WriteFile(path, text, 0o600))
}
