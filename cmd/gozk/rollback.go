package main

import (
	"cmp"
	"encoding/hex"
	"errors"
	"net"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/gozk/gozk/internal/auth"
	"github.com/gozk/gozk/internal/config"
	"github.com/gozk/gozk/internal/remote"
	"github.com/gozk/gozk/internal/replica"
	"github.com/gozk/gozk/protocol"
)

func newRollbackCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rollback [zoo.cfg]",
		Short: "Prepare the sessions for a move back to Apache ZooKeeper",
		Long: `Prepare the sessions for a move back to Apache ZooKeeper.

gozk's session passwords cannot be guessed, and Apache cannot check them. This
makes the ensemble reconnect each client once and hand it Apache's password.

Run it on any one running server's machine, as the user that owns its data
directory, which holds the key that proves the request.`,
		Args: cobra.MaximumNArgs(1),
	}
	cancel := cmd.Flags().Bool("cancel", false, "go back to gozk's passwords, once every server is gozk again")
	c := addConnectionFlags(cmd, "the server of zoo.cfg")
	return asTool(cmd, func(t *tool) error {
		cfg, err := config.Load(append(t.args, "")[0], os.Getenv)
		if err != nil {
			return exitError{err, exitBadConfig}
		}
		r := rollback{tool: t, connection: c}
		return r.run(cfg, *cancel)
	})
}

type rollback struct {
	*tool
	*connection
	key auth.SessionKey
}

func (r *rollback) run(cfg *config.Config, cancel bool) (err error) {
	if _, err := os.Stat(cfg.DataDir); err != nil {
		return err
	}
	if r.key, err = replica.ReadSessionKey(cfg.DataDir); err != nil {
		return err
	}
	if r.key == nil {
		r.printf("Every session already has Apache's password. Nothing to do.\n")
		return nil
	}
	if r.servers = cmp.Or(r.servers, localAddress(cfg)); r.servers == "" {
		return errors.New("zoo.cfg names no client port; give --server")
	}
	// Only a holder of the key may change the announcement.
	r.digests = append(r.digests, "gozk:"+hex.EncodeToString(r.key.Password(0)))
	_, longest := cfg.SessionTimeouts()
	if !cancel {
		if err := r.announce(auth.RollbackAnnounced); err != nil {
			return err
		}
		r.printf("Announced. Once the clients have reconnected (at most %v), servers can be replaced by Apache.\n", longest)
		return nil
	}
	if err := r.announce(auth.RollbackCancelled); err != nil {
		return err
	}
	r.notef("Waiting %v for every client to take its new password.", longest)
	select {
	case <-time.After(longest):
	case <-r.ctx.Done():
	}
	return r.use(r.ctx, func(s *remote.Session) error {
		return cmp.Or(s.Delete(rollbackPin, protocol.AnyVersion), s.Delete(auth.RollbackPath, protocol.AnyVersion))
	})
}

// localAddress returns where the server of cfg is reached from its own machine.
func localAddress(cfg *config.Config) string {
	host, port, err := net.SplitHostPort(cfg.ClientAddress)
	if err != nil {
		return ""
	}
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	return net.JoinHostPort(host, port)
}

// rollbackPin keeps the announcement from being deleted, which its parent's ACL
// would allow to anyone.
const rollbackPin = auth.RollbackPath + "/pin"

// announce sets the rollback znode. Success drops every connection, this one
// too, but only after its reply.
func (r *rollback) announce(state auth.Rollback) error {
	return r.use(r.ctx, func(s *remote.Session) error {
		private := []protocol.ACL{{Perms: protocol.PermAll, Identity: protocol.Identity{Scheme: "auth"}}}
		for _, path := range []string{auth.RollbackPath, rollbackPin} {
			_, err := s.Create(path, nil, private, protocol.Persistent, 0)
			if errors.Is(err, protocol.ErrNodeExists) {
				err = s.SetACL(path, private, protocol.AnyVersion)
			}
			if err != nil {
				return err
			}
		}
		znode, err := s.Read(auth.RollbackPath, remote.Stat)
		if err == nil {
			_, err = s.Set(auth.RollbackPath, r.key.Announce(state, znode.Stat.Czxid), protocol.AnyVersion)
		}
		return err
	})
}
