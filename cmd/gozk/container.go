package main

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"github.com/gozk/gozk/internal/container"
)

func newContainerCommand() *cobra.Command {
	var probe bool
	cmd := &cobra.Command{
		Use:   "container",
		Short: "Run a server from the ZOO_* variables of the official and Bitnami images",
		Long: `Run a server from the ZOO_* variables of the official and Bitnami images.

It writes zoo.cfg and myid if they are absent. A security variable that gozk does
not honour stops the start.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !probe {
				return runContainer(cmd.Context())
			}
			prober := newProbeCommand()
			prober.SetContext(cmd.Context())
			return prober.RunE(prober, []string{container.ConfigFile(os.Environ(), "/")})
		},
	}
	cmd.Flags().BoolVar(&probe, "probe", false, `run "gozk probe" on this container's server, and start nothing`)
	return cmd
}

func runContainer(ctx context.Context) error {
	log := newLogger()
	setup, err := container.Prepare(os.Environ(), "/")
	for _, warning := range setup.Warnings {
		log.Warn().Msg(warning)
	}
	if err != nil {
		return exitError{err, exitBadConfig}
	}
	level, err := zerolog.ParseLevel(cmp.Or(setup.LogLevel, "info"))
	if err != nil {
		return exitError{errors.New("ZOO_LOG_LEVEL must be DEBUG, INFO, WARN or ERROR"), exitBadConfig}
	}
	return runServer(ctx, []string{setup.ConfigFile}, log.Level(level))
}
