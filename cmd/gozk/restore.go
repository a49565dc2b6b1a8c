package main

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/gozk/gozk/datatree"
	"github.com/gozk/gozk/internal/datadir"
)

type restoreOptions struct {
	datadir.Restore
	zxid                       zxidFlag
	time, logDir, sourceLogDir string
	snapshot                   bool
}

func newRestoreCommand() *cobra.Command {
	o := restoreOptions{zxid: zxidFlag{zxid: datadir.End}}
	cmd := &cobra.Command{
		Use:   "restore BACKUP|DATADIR|zoo.cfg DATADIR|zoo.cfg",
		Short: "Make a stopped server's data from a backup or a data directory",
		Long: `Make a stopped server's data from a backup or a data directory.

The result is in a higher epoch and has no sessions, so that running clients
start new ones and zxids keep rising. For an ensemble, stop every server, run the
same restore on each as the user that runs it, and then start them.`,
		Example: `  gozk restore zk.zip /etc/zookeeper/zoo.cfg
  gozk restore zk.zip zoo.cfg --time 2026-05-01T09:30:00Z --force`,
		Args: cobra.ExactArgs(2),
	}
	flags := cmd.Flags()
	flags.Var(&o.zxid, "zxid", "stop just after this transaction")
	flags.StringVar(&o.time, "time", "", "stop at this `time`, such as 2026-05-01T09:30:00Z")
	flags.BoolVar(&o.snapshot, "snapshot", false, "the source is one uncompressed snapshot, or - for standard input")
	flags.Int64Var(&o.Epoch, "epoch", 0, fmt.Sprintf("the new epoch (default: %d above the source's)", datadir.EpochMargin))
	flags.BoolVar(&o.Replace, "force", false, "move aside the data that the target holds")
	flags.StringVar(&o.logDir, "log-dir", "", "the target's dataLogDir, if it is not DATADIR")
	flags.StringVar(&o.sourceLogDir, "source-log-dir", "", "the source's dataLogDir, if it is not DATADIR")
	cmd.MarkFlagsMutuallyExclusive("zxid", "time", "snapshot")
	return asTool(withJSON(cmd), o.run)
}

func (o *restoreOptions) aim(name string) error {
	target, cfg, err := locate(name, o.logDir)
	if err != nil {
		return err
	}
	if o.Target = target; cfg != nil {
		if cfg.NextMembers != nil { // The server would wait for a quorum of those members too.
			return fmt.Errorf("%s.dynamic.next holds an unfinished reconfig of the history to be replaced; remove it first", name)
		}
		o.Members = cfg.Members
	}
	_, err = o.Check()
	return err
}

func (o *restoreOptions) run(t *tool) error {
	if err := o.aim(t.args[1]); err != nil {
		return err
	}
	state, err := o.load(t)
	if err != nil {
		return err
	}
	defer state.Tree.Close()
	if err := state.DigestError(); err != nil { // All checksums are right, and this may be the only copy.
		t.notef("Warning: %v.", err)
	}
	o.Bar = t.bar
	done, err := o.Run(t.ctx, state)
	if err != nil {
		return err
	}
	lines := []string{
		fmt.Sprintf("Restored %d znodes, as of zxid %v, into epoch %d.", done.Znodes, done.From, done.Zxid.Epoch()),
		fmt.Sprintf("Dropped %d sessions and their %d ephemeral znodes.", done.Sessions, done.Ephemerals),
	}
	for _, dir := range done.MovedAside {
		lines = append(lines, "The earlier data is in "+dir)
	}
	return t.show(map[string]any{
		"from": done.From.String(), "zxid": done.Zxid.String(), "epoch": done.Zxid.Epoch(), "znodes": done.Znodes,
		"droppedSessions": done.Sessions, "droppedEphemerals": done.Ephemerals, "movedAside": done.MovedAside,
	}, lines...)
}

func (o *restoreOptions) load(t *tool) (state *datadir.State, err error) {
	if o.snapshot {
		err = t.withInput(t.args[0], func(in io.Reader) error {
			state, err = datadir.LoadSnapshot(in, datatree.Options{})
			return err
		})
		return state, err
	}
	stop, err := time.Parse(time.RFC3339, o.time)
	if t.cmd.Flags().Changed("time") && err != nil {
		return nil, errors.New("--time must have a date, a time and a zone, as in 2026-05-01T09:30:00Z or 2026-05-01T11:30:00.250+02:00")
	}
	source, err := t.openSource(t.args[0], o.sourceLogDir)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	until := o.zxid.zxid
	if o.time != "" {
		if until, err = source.ZxidAt(stop); err != nil {
			return nil, err
		}
	}
	return source.Load(until)
}
