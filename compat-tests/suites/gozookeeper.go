package main

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/gozk/gozk/compat-tests/launch"
)

// goZookeeper runs the tests of the version in go.mod. They start servers
// through a zkServer.sh, and some panic when they fail, so each is a unit.
type goZookeeper struct {
	executable, binary string
	tests              []string
	scripts            map[server]string // the directory of each zkServer.sh
}

func prepareGoZookeeper(ctx context.Context, dir string, p programs) (suite, error) {
	g := &goZookeeper{
		executable: filepath.Join(dir, "zk.test"),
		binary:     p.gozk.Binary,
		scripts:    map[server]string{gozk: filepath.Join(p.root, "bin"), apache: dir},
	}
	if _, err := output(ctx, "go", "test", "-c", "-vet=off", "-o", g.executable, "github.com/go-zookeeper/zk"); err != nil {
		return nil, err
	}
	list, err := output(ctx, g.executable, "-test.list=^Test")
	if err != nil {
		return nil, err
	}
	g.tests = strings.Fields(list)
	if err := redate(filepath.SplitList(p.apache.ClassPath)[0], dir); err != nil {
		return nil, err
	}
	// Apache's own script is not on Maven Central. The tests use one verb of it.
	script := fmt.Sprintf("#!/bin/sh\nexec java %s $SERVER_JVMFLAGS -cp '%s:%s' org.apache.zookeeper.server.quorum.QuorumPeerMain \"$2\"\n",
		strings.Join(launch.FrugalJVM(), " "), dir, p.apache.ClassPath)
	return g, os.WriteFile(filepath.Join(dir, "zkServer.sh"), []byte(script), 0o700)
}

// redate writes into dir the class that holds Apache's build date, with that
// date as MM/DD/YYYY. The tests wait for a srvr reply in that form, which Apache
// dropped in 3.7, and would otherwise all fail there before they began.
func redate(jar, dir string) error {
	const name = "org/apache/zookeeper/Version.class"
	archive, err := zip.OpenReader(jar)
	if err != nil {
		return err
	}
	defer archive.Close()
	class, err := fs.ReadFile(archive, name)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(dir, filepath.Dir(name)), 0o700); err != nil {
		return err
	}
	class = regexp.MustCompile(`(\d{4})-(\d\d)-(\d\d) `).ReplaceAll(class, []byte("$2/$3/$1 "))
	return os.WriteFile(filepath.Join(dir, name), class, 0o600)
}

func (g *goZookeeper) units() []string { return g.tests }

func (g *goZookeeper) command(ctx context.Context, unit string, on server, dir string) *exec.Cmd {
	cmd := isolated(ctx, g.executable, "-test.v", "-test.timeout=500s", "-test.run=^"+unit+"$")
	cmd.Env = append(os.Environ(), "TMPDIR="+dir, "GOZK="+g.binary,
		"ZOOKEEPER_BIN_PATH="+g.scripts[on], "ZK_VERSION="+launch.ApacheLatest)
	return cmd
}

func (g *goZookeeper) results(dir string, exit error) (map[string]result, error) {
	log, err := os.ReadFile(filepath.Join(dir, logName))
	r := result{outcome: passed, tries: 1}
	switch text := "\n" + string(log); {
	case !strings.Contains(text, "\n=== RUN "):
		return nil, errors.Join(errors.New("the test did not start"), exit, err)
	case exit != nil:
		r.outcome = failed
	case strings.Contains(text, "\n--- SKIP: "):
		r.outcome = skipped
	}
	return map[string]result{"": r}, nil
}
