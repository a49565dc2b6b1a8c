package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/gozk/gozk/internal/auth"
	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/internal/config"
	"github.com/gozk/gozk/internal/replica"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

func newRollbackCommand() *cobra.Command {
	var r rollback
	var cancel bool
	cmd := &cobra.Command{
		Use:   "rollback [zoo.cfg]",
		Short: "Prepare the sessions for a move back to Apache ZooKeeper",
		Long: `Prepare the sessions for a move back to Apache ZooKeeper.

gozk's session passwords cannot be guessed, and Apache cannot check them. This
makes the ensemble reconnect each client once and hand it Apache's password.

Run it on any one running server's machine, as the user that owns its data
directory, which holds the key that proves the request.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if r.config, err = config.Load(append(args, "")[0], os.Getenv); err != nil {
				return exitError{err, exitBadConfig}
			}
			r.out = cmd.OutOrStdout()
			return r.run(cmd.Context(), cancel)
		},
	}
	cmd.Flags().BoolVar(&cancel, "cancel", false, "go back to gozk's passwords, once every server is gozk again")
	cmd.Flags().StringVarP(&r.address, "server", "s", "", "`host:port` to connect to (default: the server of zoo.cfg)")
	return cmd
}

type rollback struct {
	config  *config.Config
	address string
	key     auth.SessionKey
	out     io.Writer
}

func (r *rollback) run(ctx context.Context, cancel bool) (err error) {
	if _, err := os.Stat(r.config.DataDir); err != nil {
		return err
	}
	if r.key, err = replica.ReadSessionKey(r.config.DataDir); err != nil {
		return err
	}
	if r.key == nil {
		fmt.Fprintln(r.out, "Every session already has Apache's password. Nothing to do.")
		return nil
	}
	if host, port, err := net.SplitHostPort(r.config.ClientAddress); err == nil {
		if host == "" || net.ParseIP(host).IsUnspecified() {
			host = "localhost"
		}
		r.address = cmp.Or(r.address, net.JoinHostPort(host, port))
	}
	_, longest := r.config.SessionTimeouts()
	if !cancel {
		if err := r.announce(ctx, auth.RollbackAnnounced); err != nil {
			return err
		}
		fmt.Fprintf(r.out, "Announced. Once the clients have reconnected (at most %v), servers can be replaced by Apache.\n", longest)
		return nil
	}
	if err := r.announce(ctx, auth.RollbackCancelled); err != nil {
		return err
	}
	fmt.Fprintf(r.out, "Waiting %v for every client to take its new password.\n", longest)
	time.Sleep(longest)
	return r.withSession(ctx, func(conn *client.Conn) error {
		_, err := call(conn, protocol.Op{Code: protocol.OpDelete, Version: protocol.AnyVersion})
		return err
	})
}

// announce sets the rollback znode. Success drops every connection, this one
// too, but only after its reply.
func (r *rollback) announce(ctx context.Context, state auth.Rollback) error {
	return r.withSession(ctx, func(conn *client.Conn) error {
		acl := protocol.AppendACL(nil, protocol.OpenACL()) // without the key, a client can only withdraw it
		if _, err := call(conn, protocol.Op{Code: protocol.OpCreate, ACL: acl}); err != nil && !errors.Is(err, protocol.ErrNodeExists) {
			return err
		}
		body, err := call(conn, protocol.Op{Code: protocol.OpExists})
		if err != nil {
			return err
		}
		d := jute.NewDecoder(body)
		proof := r.key.Announce(state, protocol.DecodeStat(&d).Czxid)
		_, err = call(conn, protocol.Op{Code: protocol.OpSetData, Data: proof, Version: protocol.AnyVersion})
		return err
	})
}

func (r *rollback) withSession(ctx context.Context, use func(*client.Conn) error) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	conn, err := client.Dial(ctx, r.address, client.NewSession(10*time.Second))
	if err != nil {
		return err
	}
	defer func() { _ = conn.CloseSession() }()
	return use(conn)
}

func call(conn *client.Conn, op protocol.Op) ([]byte, error) {
	op.Path = []byte(auth.RollbackPath)
	reply, err := conn.Do(op)
	if err = cmp.Or(err, reply.Err()); err != nil {
		return nil, fmt.Errorf("%s: %w", op.Path, err)
	}
	return reply.Body, nil
}
