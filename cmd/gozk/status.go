package main

import (
	"cmp"
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/gozk/gozk/internal/status"
	"github.com/gozk/gozk/internal/termtext"
)

var healthCodes = map[status.Health]int{status.Degraded: exitDegraded, status.Down: exitDown, status.Unreachable: exitUnreachable}

func newStatusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show every member of an ensemble, gozk or Apache, and a verdict",
		Long: `Show every member of an ensemble, gozk or Apache, and a verdict. One address is
enough: the others come from /zookeeper/config.

The exit code is 0 if healthy, 10 if degraded, 11 if down and 4 if unreachable.
With --ok-to-stop it is 0 only if a quorum would go on without that server.`,
		Example: "  gozk status --server zk1,zk2,zk3 --ok-to-stop 2 && systemctl stop zookeeper",
		Args:    cobra.NoArgs,
	}
	c := addClientFlags(cmd)
	id := cmd.Flags().Int64("ok-to-stop", 0, "answer by exit code whether the server with this `ID` can stop")
	return asTool(withJSON(cmd), func(t *tool) error {
		target, err := c.target()
		if err != nil {
			return err
		}
		shown := struct {
			*status.Report
			OKToStop *bool `json:"okToStop,omitempty"`
		}{Report: status.Survey(t.ctx, target)}
		verdict, code := string(shown.Health)+": "+shown.Verdict, healthCodes[shown.Health]
		if cmd.Flags().Changed("ok-to-stop") {
			ok, reason := shown.CanStop(*id)
			if shown.OKToStop = &ok; ok {
				verdict, code = fmt.Sprintf("server %d can stop: %s", *id, reason), 0
			} else {
				verdict, code = fmt.Sprintf("server %d must not stop: %s", *id, reason), cmp.Or(code, exitDegraded)
			}
		}
		if !t.json && shown.Health != status.Unreachable {
			printMembers(t, shown.Members)
		}
		if code == 0 {
			return t.show(shown, verdict)
		}
		return cmp.Or(t.show(shown), failure(code, verdict))
	})
}

func printMembers(t *tool, members []*status.Member) {
	table := tabwriter.NewWriter(t.buffer, 0, 0, 2, ' ', 0)
	defer table.Flush()
	fmt.Fprintln(table, "ID\tADDRESS\tROLE\tZXID\tLAG\tCONNECTIONS\tSESSIONS\tLATENCY\tZNODES\tVERSION")
	for _, m := range members {
		for _, cell := range []string{
			known("%d", m.ID), m.Address, cmp.Or(m.Role, "down"), m.Zxid, known("%d", m.Lag), known("%d", m.Connections),
			known("%d", m.Sessions), known("%.2fms", m.LatencyMs), known("%d", m.Znodes),
		} {
			fmt.Fprint(table, termtext.Line(cmp.Or(cell, "-")), "\t")
		}
		last := cmp.Or(m.Version, "-")
		if m.Problem != "" {
			last += "  (" + m.Problem + ")"
		}
		fmt.Fprintln(table, termtext.Line(last))
	}
}

func known[T any](format string, value *T) string {
	if value == nil {
		return ""
	}
	return fmt.Sprintf(format, *value)
}
