package main

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/internal/config"
)

var modeLine = regexp.MustCompile(`(?m)^Mode: ([a-z-]+)$`)

func newProbeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "probe FILE",
		Short: "Exit with 0 if the server that a zoo.cfg describes is synced and serving",
		Long: `Exit with 0 if the server that a zoo.cfg describes is synced and serving.

It sends srvr to this machine's client port, so it needs no session and writes
nothing. It uses TLS if the file has only a secureClientPort.`,
		Args: cobra.ExactArgs(1),
	}
	c := addConnectionFlags(cmd, "")
	for _, unused := range []string{"server", "digest", "digest-file", "tls"} {
		_ = cmd.Flags().MarkHidden(unused)
	}
	allowReadOnly := cmd.Flags().Bool("allow-read-only", false, "also pass a server that has no quorum and serves only reads")
	return asTool(cmd, func(t *tool) error {
		// A file that could not start a server may still name a running one.
		cfg, problems := config.Check(t.args[0], os.Getenv)
		host, port, err := net.SplitHostPort(cmp.Or(cfg.ClientAddress, cfg.SecureClientAddress))
		if err != nil {
			return cmp.Or(problems, errors.New(t.args[0]+" names no client port"))
		}
		host, c.tls = cmp.Or(host, "localhost"), cfg.ClientAddress == ""
		fmt.Fprintf(t.out, "Client port found: %s. Client address: %s. Client SSL: %t.\n", port, host, c.tls)
		mode, err := askMode(c, net.JoinHostPort(host, port))
		if err != nil {
			return err
		}
		fmt.Fprintln(t.out, "Mode:", mode)
		if mode == "read-only" && !*allowReadOnly {
			return errors.New("the server has no quorum")
		}
		return nil
	})
}

func askMode(c *connection, address string) (string, error) {
	target, err := c.target()
	if err != nil {
		return "", err
	}
	var dialer client.Dialer
	if c.tls {
		dialer.TLS = target.TLS
	}
	answer, err := dialer.FourLetterWord(address, "srvr", target.Timeout)
	if err != nil {
		return "", err
	}
	mode := modeLine.FindStringSubmatch(answer)
	if mode == nil {
		return "", errors.New(address + " is up but not serving")
	}
	return mode[1], nil
}
