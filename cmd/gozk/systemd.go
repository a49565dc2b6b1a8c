package main

import (
	"context"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"
	"github.com/rs/zerolog"

	"github.com/gozk/gozk/internal/node"
	"github.com/gozk/gozk/internal/replica"
)

// notifyWhenServing tells systemd, if it listens, once the server is synced and
// serving. Only then does a restart of the unit return.
func notifyWhenServing(ctx context.Context, server *node.Node, log zerolog.Logger) {
	for server.Status().Mode <= replica.ReadOnly {
		select {
		case <-time.After(50 * time.Millisecond):
		case <-ctx.Done():
			return
		case <-server.Done():
			return
		}
	}
	if _, err := daemon.SdNotify(false, daemon.SdNotifyReady); err != nil {
		log.Warn().Err(err).Msg("systemd was not told that the server is ready")
	}
}
