//go:build interop && allapps && linux

package apps

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/gozk/gozk/compat-tests/launch/stage"
)

const (
	systemPython = "/usr/bin/python3" // which any user can run
	nobody       = 65534
)

func TestPatroni(t *testing.T) {
	isolate(t, func(dir string) {
		stage.Run(t, "python3", "-m", "pip", "--python", systemPython, "install", "--no-deps", "--target", filepath.Join(dir, "packages"),
			"--requirement", "testdata/patroni/requirements.txt")
		stage.Run(t, "chmod", "a+x", filepath.Dir(dir), dir)
	}, func(dir string, ensemble *stage.Ensemble) {
		primary := func() string { return ensemble.Data("/service/demo/leader") }
		first := startPatroni(t, ensemble, dir, 1)
		stage.Await(t, "the primary", "pg1", primary)
		first.await("create table notes as select 1 as n", "SELECT 1")
		second := startPatroni(t, ensemble, dir, 2)
		second.await("select sum(n), pg_is_in_recovery() from notes", "1|t")
		// Patroni drops a change of settings that comes before it has seen PostgreSQL run.
		stage.Await(t, "the replica runs", true, func() bool {
			return strings.Contains(ensemble.Data("/service/demo/members/pg2"), `"state":"running"`)
		})
		sessions := ensemble.Owners("/service/demo/members")

		// A change to the settings shows that both have been to the new leader.
		ensemble.KillLeader()
		stage.Run(t, "env", "PYTHONPATH="+filepath.Join(dir, "packages"), systemPython, filepath.Join(dir, "packages/bin/patronictl"),
			"--config-file", filepath.Join(first.dir, "patroni.yml"), "edit-config", "--force", "--pg", "work_mem=7MB")
		first.await("show work_mem", "7MB")
		second.await("show work_mem", "7MB")
		if now := primary(); now != "pg1" {
			t.Fatalf("the primary became %q", now)
		}
		first.await("insert into notes values (2)", "INSERT 0 1")
		second.await("select sum(n), pg_is_in_recovery() from notes", "3|t")

		first.kill()
		ensemble.KillLeader()
		stage.Await(t, "the primary", "pg2", primary)
		second.await("insert into notes values (4)", "INSERT 0 1")
		second.await("select sum(n), pg_is_in_recovery() from notes", "7|f")
		stage.Await(t, "members", "pg2", func() string { return ensemble.Children("/service/demo/members") })
		wantSessionsKept(t, ensemble, "/service/demo/members", sessions)
	})
}

// A database is one Patroni and its PostgreSQL.
type database struct {
	t           *testing.T
	dir, port   string
	killPatroni func()
}

func startPatroni(t *testing.T, ensemble *stage.Ensemble, workDir string, id int) database {
	binDir, err := exec.Command("pg_config", "--bindir").Output()
	stage.Check(t, err)
	d := database{t: t, dir: filepath.Join(workDir, fmt.Sprint("pg", id)), port: fmt.Sprint(5440 + id)}
	file := filepath.Join(d.dir, "patroni.yml")
	stage.Check(t, os.Mkdir(d.dir, 0o700))
	stage.Check(t, os.WriteFile(file, fmt.Appendf(nil, `
scope: demo
name: pg%[1]d
restapi: {listen: "127.0.0.1:801%[1]d", connect_address: "127.0.0.1:801%[1]d"}
zookeeper: {hosts: [%[2]s]}
watchdog: {mode: "off"}
bootstrap:
  dcs: {ttl: 20, loop_wait: 1, retry_timeout: 9}
  initdb: [no-sync, {auth: trust}]
postgresql:
  listen: 127.0.0.1:%[3]s
  connect_address: 127.0.0.1:%[3]s
  bin_dir: %[4]s
  data_dir: %[5]s/data
  pgpass: %[5]s/pgpass
  parameters: {unix_socket_directories: ""}
  basebackup: {checkpoint: fast}
  authentication: {superuser: {username: postgres}, replication: {username: replicator}}
`, id, ensemble.Hosts(), d.port, strings.TrimSpace(string(binDir)), d.dir), 0o600))
	cmd := exec.Command(systemPython, "-m", "patroni", file)
	cmd.Dir = d.dir
	cmd.Env = []string{"PATH=/usr/bin:/bin", "HOME=" + d.dir, "PYTHONPATH=" + filepath.Join(workDir, "packages")}
	if os.Geteuid() == 0 { // PostgreSQL does not run as root
		stage.Run(t, "chown", "-R", fmt.Sprint(nobody), d.dir)
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	d.killPatroni = stage.Start(t, fmt.Sprint("Patroni ", id), cmd).Kill
	return d
}

// kill leaves Patroni no time to give up its lock, which must expire.
func (d database) kill() {
	d.killPatroni()
	lock, err := os.ReadFile(filepath.Join(d.dir, "data/postmaster.pid"))
	stage.Check(d.t, err)
	line, _, _ := strings.Cut(string(lock), "\n")
	pid, err := strconv.Atoi(line)
	stage.Check(d.t, err)
	stage.Check(d.t, syscall.Kill(pid, syscall.SIGKILL))
}

func (d database) await(statement, want string) {
	d.t.Helper()
	stage.Await(d.t, statement, want, func() string {
		psql := exec.Command("psql", "-XAt", "-h", "127.0.0.1", "-p", d.port, "-U", "postgres", "-c", statement)
		out, err := psql.CombinedOutput()
		if err != nil {
			return fmt.Sprintf("%v: %s", err, out)
		}
		return strings.TrimSpace(string(out))
	})
}
