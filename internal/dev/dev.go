// Package dev is gozk dev: zktest's servers and controls, for tests in any language.
package dev

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/gozk/gozk/internal/node"
	"github.com/gozk/gozk/internal/node/fixture"
	"github.com/gozk/gozk/internal/remote"
	"github.com/gozk/gozk/zktest"
)

// MaxNodes is the highest server id that TTL nodes allow.
const MaxNodes = 254

// Options describe a sandbox.
type Options struct {
	Nodes  int       // 1 is a standalone server
	Port   uint16    // the first server's, or 0 for free ones
	Config []string  // as zktest.WithConfig takes them
	Log    io.Writer // nil for none
	// Warn hears of each setting that does not do what it seems to.
	Warn func(warning string)
}

// A target is one server or a whole ensemble.
type target interface {
	WaitReady() error
	Sessions() []int64
	DropConnection(session int64) error
	ExpireSession(session int64) error
	LoseNextReply() error
	DelayReplies(time.Duration) error
	Seed(map[string]string) error
	Tree(root string) (map[string]string, error)
	Close() error
}

// A Sandbox is a throwaway server or ensemble in memory, with its controls on a
// loopback HTTP port.
type Sandbox struct {
	// Servers and ControlURL tell a test where to connect.
	Servers    []string
	ControlURL string

	all      target
	ensemble *zktest.Ensemble // nil for a standalone server
	web      *http.Server
	serving  sync.WaitGroup
}

// Start returns a sandbox that is ready for clients.
func Start(options Options) (*Sandbox, error) {
	s := &Sandbox{}
	var err error
	if options.Nodes == 1 {
		s.all, err = zktest.StartServer(options.forZktest()...)
	} else {
		s.ensemble, err = zktest.StartEnsemble(options.Nodes, options.forZktest()...)
		s.all = s.ensemble
	}
	if err != nil {
		return nil, errors.New(cause(err))
	}
	for _, server := range s.members() {
		s.Servers = append(s.Servers, server.Addr)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot open the control port: %w", err), s.all.Close())
	}
	s.ControlURL = "http://" + listener.Addr().String()
	s.web = &http.Server{Handler: onlyLocalPrograms(s.routes()), ReadHeaderTimeout: time.Minute}
	s.serving.Go(func() { _ = s.web.Serve(listener) }) // It returns on Close.
	return s, nil
}

func (o Options) forZktest() []zktest.Option {
	var once sync.Once
	warn := func(server *node.Options) {
		once.Do(func() {
			for _, warning := range server.Config.Warnings {
				o.Warn(warning)
			}
		})
	}
	return []zktest.Option{
		zktest.WithLog(o.Log),
		zktest.WithConfig(fmt.Sprint("clientPort=", o.Port)),
		zktest.WithConfig(o.Config...),
		func(s *fixture.Settings) { s.Adjust = append(s.Adjust, warn) },
	}
}

// cause leaves out the name of a package that the user has not met.
func cause(err error) string { return strings.ReplaceAll(err.Error(), "zktest: ", "") }

func (s *Sandbox) members() []*zktest.Server {
	if s.ensemble == nil {
		return []*zktest.Server{s.all.(*zktest.Server)}
	}
	return s.ensemble.Servers()
}

// ConnectString returns the servers as ZooKeeper clients take them.
func (s *Sandbox) ConnectString() string { return strings.Join(s.Servers, ",") }

// Import writes an export. It reads that into memory, where the tree will be
// anyway, so that a kill leaves no file behind.
func (s *Sandbox) Import(ctx context.Context, in io.Reader) error {
	export, err := readAll(ctx, in)
	if err != nil {
		return err
	}
	session, err := remote.Connect(ctx, remote.Target{Servers: s.Servers, Timeout: time.Minute})
	if err != nil {
		return err
	}
	defer session.Bind(ctx)()
	_, err = session.Import(bytes.NewReader(export), remote.Import{Overwrite: true, BatchBytes: remote.DefaultBatchBytes})
	session.Close()
	// The server may not have hung up yet, and a test must not meet this session.
	_ = s.all.DropConnection(session.ID())
	return err
}

// readAll gives up when ctx ends. Nothing interrupts a read of standard input,
// so that read then ends with its input or with the process.
func readAll(ctx context.Context, in io.Reader) ([]byte, error) {
	var content bytes.Buffer
	done := make(chan error, 1)
	go func() {
		_, err := content.ReadFrom(in)
		done <- err
	}()
	select {
	case err := <-done:
		return content.Bytes(), err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Close stops everything. It returns the failure of any server that stopped by itself.
func (s *Sandbox) Close() error {
	s.web.Close()
	s.serving.Wait()
	if err := s.all.Close(); err != nil {
		return errors.New(cause(err))
	}
	return nil
}
