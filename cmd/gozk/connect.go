package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/gozk/gozk/internal/remote"
)

const (
	defaultServer = "127.0.0.1:2181"
	byteOrderMark = "\ufeff" // which some editors put before UTF-8
)

// connection holds the flags that say how to reach a server.
type connection struct {
	servers, digestFile             string
	digests                         []string
	timeout                         time.Duration
	tls                             bool
	caFile, certFile, keyFile, name string
}

func addConnectionFlags(cmd *cobra.Command, fallback string) *connection {
	c, flags := &connection{}, cmd.Flags()
	flags.StringVarP(&c.servers, "server", "s", "", "`host:port,...[/chroot]` to try in order (default: "+fallback+")")
	flags.DurationVar(&c.timeout, "timeout", 10*time.Second, "how long to wait for each answer")
	flags.StringArrayVar(&c.digests, "digest", nil, "`user:password` to authenticate as (default: $GOZK_DIGEST)")
	flags.StringVar(&c.digestFile, "digest-file", "", "`file` with a user:password on each line")
	flags.BoolVar(&c.tls, "tls", false, "connect with TLS; any other --tls-* flag implies it")
	flags.StringVar(&c.caFile, "tls-ca", "", "PEM `file` of the authorities to trust (default: the system's)")
	flags.StringVar(&c.certFile, "tls-cert", "", "PEM `file` of the client's certificate")
	flags.StringVar(&c.keyFile, "tls-key", "", "PEM `file` of the client's key (default: the certificate's file)")
	flags.StringVar(&c.name, "tls-server-name", "", "`name` to expect in the server's certificate (default: its host)")
	return c
}

func addClientFlags(cmd *cobra.Command) *connection {
	return addConnectionFlags(cmd, "$GOZK_SERVER, or "+defaultServer)
}

func (c *connection) target() (target remote.Target, err error) {
	if target.Timeout = c.timeout; c.timeout <= 0 {
		return target, errors.New("--timeout must be positive")
	}
	if target.Servers, target.Chroot, err = remote.ParseServers(cmp.Or(c.servers, os.Getenv("GOZK_SERVER"), defaultServer)); err != nil {
		return target, err
	}
	if target.Digests, err = c.credentials(); err != nil {
		return target, err
	}
	if c.tls || cmp.Or(c.caFile, c.certFile, c.keyFile, c.name) != "" {
		if target.TLS, err = remote.LoadTLS(c.caFile, c.certFile, c.keyFile); err == nil {
			target.TLS.ServerName = c.name
		}
	}
	return target, err
}

func (c *connection) credentials() ([]string, error) {
	digests := c.digests
	if c.digestFile != "" {
		text, err := os.ReadFile(c.digestFile)
		if err != nil {
			return nil, err
		}
		digests = append(digests, strings.FieldsFunc(strings.TrimPrefix(string(text), byteOrderMark), func(r rune) bool { return r == '\n' || r == '\r' })...)
	} else if env := os.Getenv("GOZK_DIGEST"); env != "" && len(digests) == 0 {
		digests = []string{env}
	}
	for _, credential := range digests {
		if !strings.Contains(credential, ":") {
			return nil, errors.New("a digest credential must be user:password")
		}
	}
	return digests, nil
}

// use runs work in a session of its own, which ctx can interrupt.
func (c *connection) use(ctx context.Context, work func(*remote.Session) error) error {
	target, err := c.target()
	if err != nil {
		return err
	}
	session, err := remote.Connect(ctx, target)
	if err != nil {
		return err
	}
	defer session.Bind(ctx)()
	defer session.Close()
	return work(session)
}

// A znodeTool is a run of a command whose first argument is a znode's path.
type znodeTool struct {
	*tool
	path string
	// with runs work in the shell's session, or else in a new one.
	with  func(work func(*remote.Session) error) error
	shell *shell // nil outside one
}

// asZnodeTool makes a command that works alone and in the shell. Its path is
// the root, or the shell's current znode, if it is left out.
func asZnodeTool(cmd *cobra.Command, run func(*znodeTool) error) *cobra.Command {
	c := addClientFlags(cmd)
	cmd.ValidArgsFunction = c.completePath
	return asTool(cmd, func(t *tool) error {
		z := &znodeTool{tool: t, path: "/", with: func(work func(*remote.Session) error) error { return c.use(t.ctx, work) }}
		if len(t.args) > 0 {
			z.path = t.args[0]
		}
		if z.shell, _ = t.ctx.Value(shellKey{}).(*shell); z.shell != nil {
			if err := z.shell.adopt(z); err != nil {
				return err
			}
		}
		checked := z.path
		if sequential, _ := cmd.Flags().GetBool("sequential"); sequential {
			checked += "0"
		}
		if err := remote.CheckPath(checked); err != nil {
			return err
		}
		return run(z)
	})
}

// read runs a session that reads one part of the znode, and then show.
func (z *znodeTool) read(part remote.Part, show func(*remote.Znode) error) error {
	return z.with(func(s *remote.Session) error {
		znode, err := s.Read(z.path, part)
		if err != nil {
			return err
		}
		return show(znode)
	})
}

func (c *connection) completePath(cmd *cobra.Command, args []string, typed string) (paths []string, _ cobra.ShellCompDirective) {
	if len(args) == 0 {
		c.timeout = min(c.timeout, 2*time.Second)
		_ = c.use(cmd.Context(), func(s *remote.Session) error { // With no server, there is nothing to offer.
			paths = completions(s, "/", cmp.Or(typed, "/"))
			return nil
		})
	}
	return paths, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
}

// completions returns the paths that begin with typed and end at its depth.
func completions(s *remote.Session, dir, typed string) (paths []string) {
	parent, start := path.Split(typed)
	znode, err := s.Read(resolve(dir, parent), remote.Children)
	if err != nil {
		return nil
	}
	for _, name := range znode.Children {
		if strings.HasPrefix(name, start) {
			paths = append(paths, parent+name)
		}
	}
	return paths
}

func resolve(dir, p string) string {
	if path.IsAbs(p) {
		return path.Clean(p)
	}
	return path.Join(dir, p)
}
