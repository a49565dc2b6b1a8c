package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"syscall"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/gozk/gozk/internal/admin"
	"github.com/gozk/gozk/internal/config"
	"github.com/gozk/gozk/internal/dev"
	"github.com/gozk/gozk/internal/kerberos"
	"github.com/gozk/gozk/internal/node"
	"github.com/gozk/gozk/internal/revocation"
	"github.com/gozk/gozk/internal/sysmon"
	"github.com/gozk/gozk/internal/version"
)

// Apache's codes for ports that cannot be opened.
const (
	exitNoHTTP     = 4
	exitNoPeerPort = 14
)

func newServerCommand() *cobra.Command {
	var logLevel string
	var exitWithParent bool
	cmd := &cobra.Command{
		Use:   "server [zoo.cfg | port dataDir [tickTime [maxClientCnxns]]]",
		Short: "Run a server in the foreground",
		Long: `Run a server in the foreground, until SIGTERM or an interrupt.

It reads zoo.cfg, and the -D flags in SERVER_JVMFLAGS and JVMFLAGS. With no file
it listens on 127.0.0.1:2181 and keeps its data in ./gozk-data.`,
		Args: cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			level, err := zerolog.ParseLevel(logLevel)
			if err != nil {
				return exitError{errors.New("--log-level must be debug, info, warn or error"), exitBadConfig}
			}
			ctx := cmd.Context()
			if exitWithParent {
				var stop func()
				ctx, stop = dev.WhileParentLives(ctx)
				defer stop()
			}
			return runServer(ctx, args, newLogger().Level(level))
		},
	}
	cmd.Flags().StringVar(&logLevel, "log-level", "info", "debug, info, warn or error")
	cmd.Flags().BoolVar(&exitWithParent, "exit-with-parent", false, "stop when the process that started this one ends")
	return cmd
}

// newLogger writes for people on a terminal, and JSON otherwise.
func newLogger() zerolog.Logger {
	zerolog.TimeFieldFormat = "2006-01-02T15:04:05.000Z07:00"
	if term.IsTerminal(int(os.Stdout.Fd())) {
		return zerolog.New(zerolog.ConsoleWriter{Out: os.Stdout, TimeFormat: "15:04:05.000"}).With().Timestamp().Logger()
	}
	return zerolog.New(os.Stdout).With().Timestamp().Logger()
}

func runServer(ctx context.Context, args []string, log zerolog.Logger) error {
	sysmon.Calm()
	defer runtime.KeepAlive(newBallast())
	cfg, err := config.CheckArgs(args, os.Getenv)
	for _, warning := range cfg.Warnings {
		log.Warn().Msg(warning)
	}
	if err != nil {
		return exitError{err, exitBadConfig}
	}
	server, err := node.Start(node.Options{Config: cfg, Log: log, Kerberos: kerberos.Mechanism{}, Revocation: &revocation.Checker{}, HTTP: admin.Start})
	switch {
	case errors.Is(err, node.ErrCredentials):
		return exitError{err, exitBadConfig}
	case errors.Is(err, node.ErrData):
		return exitError{err, exitBadData}
	case errors.As(err, new(node.HTTPError)):
		return exitError{err, exitNoHTTP}
	case errors.As(err, new(node.PeerPortError)):
		return exitError{err, exitNoPeerPort}
	case err != nil:
		return err
	}
	// Until here a signal ends the process at once, which the files are safe against.
	ctx, restoreSignals := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer restoreSignals()
	if server.Addr() == nil && server.SecureAddr() == nil {
		log.Warn().Msg("no clientPort is set, so no client can connect to this server")
	}
	dataDir, _ := filepath.Abs(cfg.DataDir)
	line := log.Info().Stringer("address", server.Addr())
	if secure := server.SecureAddr(); secure != nil {
		line.Stringer("secureAddress", secure)
	}
	line.Str("dataDir", dataDir).Str("version", version.Long()).Msg("listening for clients")
	notifyWhenServing(ctx, server, log)

	select {
	case <-ctx.Done():
		restoreSignals() // a second signal ends the process at once
		log.Info().Msg("stopping")
	case <-server.Done():
	}
	if err = server.Stop(); err != nil {
		log.Error().Err(err).Msg("the server failed")
	}
	return err
}
