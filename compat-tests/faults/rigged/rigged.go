// Package rigged runs the real server over a disk, a wall clock and a dialler
// that the harness controls, so that no fault touches the machine's own.
package rigged

import (
	"context"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/rs/zerolog"

	"github.com/gozk/gozk/internal/config"
	"github.com/gozk/gozk/internal/node"
	"github.com/gozk/gozk/internal/peer"
	"github.com/gozk/gozk/internal/replica"
	"github.com/gozk/gozk/internal/storage/vfs"
)

// Serve runs a server until SIGTERM or its failure.
func Serve(configFile string) error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	cfg, err := config.Check(configFile, os.Getenv)
	if err != nil {
		return err
	}
	zerolog.TimeFieldFormat = "2006-01-02T15:04:05.000Z07:00"
	log := zerolog.New(os.Stdout).With().Timestamp().Logger().Level(zerolog.InfoLevel)
	p := &panel{dir: filepath.Dir(configFile)}
	server, err := node.Start(node.Options{
		Config: cfg, Log: log,
		FS: disk{vfs.OS(), p}, Clock: clock{replica.SystemClock{Start: time.Now()}, p}, Sockets: sockets{panel: p},
	})
	if err != nil {
		return err
	}
	log.Info().Msg("listening for clients, with a rigged disk and clock")
	select {
	case <-ctx.Done():
	case <-server.Done():
	}
	return server.Stop()
}

type clock struct {
	replica.Clock
	panel *panel
}

func (c clock) UnixMilli() int64 {
	return c.Clock.UnixMilli() + c.panel.current().ClockOffset.Milliseconds()
}

type sockets struct {
	peer.TCP
	panel *panel
}

func (s sockets) Dial(ctx context.Context, address string) (net.Conn, error) {
	if proxy, ok := s.panel.current().Detours[address]; ok {
		address = proxy
	}
	return s.TCP.Dial(ctx, address)
}
