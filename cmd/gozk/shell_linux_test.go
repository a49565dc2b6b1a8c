package main

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// onTerminal starts a command on a new terminal, and returns the way to type
// keys and wait for text, which gives all that was shown up to it.
func onTerminal(c cli, args ...string) (press func(keys, want string) string) {
	t := c.t
	master, err := os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0)
	check(t, err)
	raw, err := master.SyscallConn()
	check(t, err)
	var number int
	check(t, raw.Control(func(fd uintptr) {
		check(t, unix.IoctlSetPointerInt(int(fd), unix.TIOCSPTLCK, 0))
		number, err = unix.IoctlGetInt(int(fd), unix.TIOCGPTN)
	}))
	check(t, err)
	screen, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|syscall.O_NOCTTY, 0)
	check(t, err)
	defer screen.Close()
	cmd := c.command(args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = screen, screen, screen
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	check(t, cmd.Start())
	t.Cleanup(func() {
		master.Close()
		_ = cmd.Wait()
	})
	check(t, master.SetReadDeadline(time.Now().Add(patience)))
	var unread string
	return func(keys, want string) string {
		t.Helper()
		_, err := master.WriteString(keys)
		for buffer := make([]byte, 4096); err == nil && !strings.Contains(unread, want); {
			var n int
			n, err = master.Read(buffer)
			unread += string(buffer[:n])
		}
		if err != nil {
			t.Fatalf("after %q, %q was not shown: %v\n%q", keys, want, err, unread)
		}
		shown, rest, _ := strings.Cut(unread, want)
		unread = rest
		return shown + want
	}
}

func TestShellOnATerminal(t *testing.T) {
	c, server := newCLI(t)
	check(t, server.Seed(map[string]string{"/app/my key": "\x1b]0;title\a\u009b", "/apricot": ""}))
	press := onTerminal(c, "shell", "--history", "history")
	const prompt = "gozk /> "
	press("", prompt)
	press("ge\t/a\t\t", "/app  /apricot")
	press("p\t\t\r", `\u001b]0;title\u0007\u009b`+"\r\n"+prompt)
	press("mistake\x03create -e /mine\r", "\r\n/mine\r\n"+prompt)
	press("watch /app\r", "watching /app")
	press("\x03", prompt)
	check(t, server.Restart())
	press("ls\r", "mine\r\nzookeeper\r\n"+prompt)
	press("create -p /big/x\r", "\r\n/big/x\r\n"+prompt)
	press("rm -r /big\r", "\r\n")
	press("", prompt)

	again := onTerminal(c, "shell", "--history", "history")
	again("", prompt)
	again("\x1b[A\r", "gozk: /big: no such znode")
}
