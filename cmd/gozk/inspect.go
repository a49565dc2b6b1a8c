package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gozk/gozk/internal/datadir"
	"github.com/gozk/gozk/internal/termtext"
)

func newInspectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "inspect DATADIR|zoo.cfg|BACKUP",
		Short: "Verify a data directory or a backup, and show what is in it",
		Long: `Verify the checksums and the digest of a data directory or a backup, gozk's or
Apache's, and show its largest subtrees. Nothing is changed or locked.

With --txns, --from, --to or --path it prints the logged transactions instead.`,
		Example: `  gozk inspect /var/lib/zookeeper
  gozk inspect zoo.cfg --path /brokers --from 0x300000001`,
		Args: cobra.ExactArgs(1),
	}
	flags, from, to := cmd.Flags(), zxidFlag{}, zxidFlag{zxid: datadir.End}
	logDir := flags.String("log-dir", "", "the dataLogDir, if it is not DATADIR")
	top := flags.Uint16("top", 10, "how many of the largest subtrees to show")
	depth := flags.Uint16("depth", 3, "how deep their roots may be")
	txns := flags.Bool("txns", false, "print the transactions")
	flags.Var(&from, "from", "print the transactions from this one on")
	flags.Var(&to, "to", "print the transactions up to this one")
	under := flags.String("path", "", "print the transactions that touch this subtree")
	return asTool(withJSON(cmd), func(t *tool) error {
		source, err := t.openSource(t.args[0], *logDir)
		if err != nil {
			return err
		}
		defer source.Close()
		if t.bar.Clear(); *txns || cmp.Or(from.text, to.text, *under) != "" {
			return source.Transactions(from.zxid, to.zxid, func(txn datadir.Transaction) error {
				return printTransaction(t, txn, *under)
			})
		}
		report, problem := source.Inspect(int(*top), int(*depth))
		if t.bar.Clear(); t.ctx.Err() != nil {
			return t.ctx.Err()
		}
		if !t.json {
			printReport(t, report)
		}
		return cmp.Or(t.show(report), problem)
	})
}

func printReport(t *tool, report *datadir.Report) {
	for _, f := range report.Files {
		t.printf("%-28s %9s  %s\n", f.Name, formatBytes(f.Bytes), cmp.Or(f.Problem, "ok"))
	}
	tree := report.Tree
	if tree == nil {
		return
	}
	t.printf("\nzxid      %s (snapshot %s and %d transactions)\n", tree.Zxid, tree.Snapshot, tree.Replayed)
	t.printf("epoch     %d\n", tree.Epoch)
	t.printf("znodes    %d, with %s of paths and data\n", tree.Znodes, formatBytes(tree.Bytes))
	t.printf("sessions  %d, with %d ephemeral znodes\n", tree.Sessions, tree.Ephemerals)
	t.printf("digest    %s (%s)\n", tree.Digest, tree.DigestCheck)
	if len(tree.Largest) > 0 {
		t.printf("\n%9s %10s  %s\n", "SIZE", "ZNODES", "SUBTREE")
	}
	for _, subtree := range tree.Largest {
		t.printf("%9s %10d  %s\n", formatBytes(subtree.Bytes), subtree.Znodes, termtext.Line(subtree.Path))
	}
}

func printTransaction(t *tool, txn datadir.Transaction, under string) error {
	touches := func(step datadir.Step) bool {
		return step.Path != "" && strings.HasPrefix(step.Path+"/", strings.TrimSuffix(under, "/")+"/")
	}
	if under != "" && !slices.ContainsFunc(txn.Steps, touches) {
		return nil
	}
	lines := []string{fmt.Sprintf("%s %s %s ", txn.Zxid, txn.Time.Format(timeLayout), txn.Session)}
	if len(txn.Steps) == 1 && txn.Steps[0].Type == txn.Type {
		lines[0] += stepText(txn.Steps[0])
	} else {
		lines[0] += txn.Type
		for _, step := range txn.Steps {
			lines = append(lines, "  "+stepText(step))
		}
	}
	return t.show(txn, lines...)
}

func stepText(step datadir.Step) string {
	const shownData = 60
	text := step.Type + " " + step.Path + step.Error
	if data := step.Bytes(); len(data) > shownData {
		text += fmt.Sprintf(" %q... (%s)", data[:shownData], formatBytes(int64(len(data))))
	} else if data != nil {
		text += fmt.Sprintf(" %q", data)
	}
	if step.Ephemeral {
		text += " ephemeral"
	}
	return termtext.Line(strings.Join(append([]string{text}, step.ACL...), " "))
}
