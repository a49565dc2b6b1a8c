package main

import "testing"

func TestDevTakesItsCommandWithItWhenKilled(t *testing.T) {
	t.Parallel()
	cmd := devCommand(t, "--", "sh", "-c", "echo started; exec sleep 60")
	_, allEnded := firstLine(t, cmd)
	check(t, cmd.Process.Kill())
	allEnded()
}

func TestDevLeavesTheTerminalToItsCommand(t *testing.T) {
	t.Parallel()
	script := `trap '"$0" ls /; exit' INT; read word; echo "got $word"; while :; do sleep 0.1; done`
	press := onTerminal(cli{t: t, dir: t.TempDir()}, "dev", "--", "sh", "-c", script, built(t).Binary)
	press("hello\n", "got hello")
	press("\x03", "zookeeper")
}
