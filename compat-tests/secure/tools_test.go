//go:build interop

package secure

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gozk/gozk/compat-tests/launch"
)

const realm = "GOZK.TEST"

func apache(t *testing.T) *launch.Program {
	program, err := launch.Apache(launch.ApacheLatest)
	check(t, err)
	return program
}

// A workshop is a directory in which outside tools run.
type workshop struct {
	t   *testing.T
	dir string
}

func (w workshop) file(name string) string { return filepath.Join(w.dir, name) }

// command keeps Kerberos away from the system's own files.
func (w workshop) command(line string, more ...string) *exec.Cmd {
	words := append(strings.Fields(line), more...)
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Dir = w.dir
	cmd.Env = append(os.Environ(), "KRB5_CONFIG="+w.file("krb5.conf"), "KRB5_KDC_PROFILE="+w.file("kdc.conf"), "KRB5RCACHEDIR="+w.dir)
	return cmd
}

func (w workshop) run(line string, more ...string) {
	w.t.Helper()
	if out, err := w.command(line, more...).CombinedOutput(); err != nil {
		w.t.Fatalf("%s: %v\n%s", line, err, out)
	}
}

// zkCli runs commands and returns all that was printed.
func zkCli(t *testing.T, addr string, flags []string, commands ...string) string {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	flags = slices.Concat(launch.FrugalJVM(), []string{"-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"}, flags)
	cmd := apache(t).Java(ctx, flags, "org.apache.zookeeper.ZooKeeperMain", "-server", addr)
	cmd.Stdin = strings.NewReader(strings.Join(commands, "\n") + "\nquit\n")
	out, _ := cmd.CombinedOutput() // the status is the last command's
	return string(out)
}

func wantTexts(t *testing.T, got string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(got, text) {
			t.Errorf("want %q in:\n%s", text, got)
		}
	}
}

// startKDC runs MIT's KDC on loopback, with a keytab named keytab for the principals.
func startKDC(t *testing.T, principals ...string) workshop {
	w := workshop{t, t.TempDir()}
	addr := prepare(t, launch.Config{}).Members[0].Addr // reserves the port
	check(t, os.WriteFile(w.file("krb5.conf"), fmt.Appendf(nil, `[libdefaults]
 default_realm = %[1]s
 dns_lookup_kdc = false
 dns_lookup_realm = false
 dns_canonicalize_hostname = false
 rdns = false
 udp_preference_limit = 1
[realms]
 %[1]s = {
  kdc = %[2]s
 }
`, realm, addr), 0o600))
	check(t, os.WriteFile(w.file("kdc.conf"), fmt.Appendf(nil, `[kdcdefaults]
 kdc_listen = %[2]s
 kdc_tcp_listen = %[2]s
[realms]
 %[1]s = {
  database_name = %[3]s/principals
  key_stash_file = %[3]s/stash
  default_principal_flags = +preauth
 }
[logging]
 default = FILE:%[3]s/kdc.log
`, realm, addr, w.dir), 0o600))
	w.run("kdb5_util create -s -P master -r " + realm)
	for _, principal := range principals {
		w.run("kadmin.local -p admin addprinc -randkey " + principal)
		w.run("kadmin.local -p admin ktadd -k keytab " + principal)
	}
	kdc := w.command("krb5kdc -n")
	check(t, kdc.Start())
	t.Cleanup(func() {
		_ = kdc.Process.Kill()
		_ = kdc.Wait()
	})
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		conn, err := net.Dial("tcp", addr)
		if err == nil {
			conn.Close()
			return w
		}
		if time.Now().After(deadline) {
			t.Fatalf("the KDC did not start: %v", err)
		}
	}
}

func (w workshop) login(section, principal string) string {
	return fmt.Sprintf("%s {\n com.sun.security.auth.module.Krb5LoginModule required\n"+
		" useKeyTab=true keyTab=%q storeKey=true useTicketCache=false principal=\"%s@%s\";\n};\n", section, w.file("keytab"), principal, realm)
}

func (w workshop) kerberosFlags(jaas string) []string {
	return []string{"-Djava.security.krb5.conf=" + w.file("krb5.conf"), jaasFlag(w.t, jaas)}
}
