package zktest_test

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/zktest"
)

func TestDefaultsSuitTests(t *testing.T) {
	t.Parallel()
	for _, s := range []*zktest.Server{zktest.NewServer(t), zktest.NewEnsemble(t, 3).Servers()[0]} {
		for word := range strings.FieldsSeq("conf cons crst dirs dump envi gtmk hash isro mntr ruok srst srvr stat wchc wchp wchs") {
			answer, err := client.FourLetterWordTimeout(s.Addr, word, time.Minute)
			if check(t, err); answer == "" || strings.Contains(answer, "not in the whitelist") {
				t.Errorf("%s gave %q", word, answer)
			}
		}

		conn, _, err := zk.Connect([]string{s.Addr}, time.Minute, quiet)
		check(t, err)
		_, err = conn.CreateTTL("/ttl", nil, zk.FlagTTL, zk.WorldACL(zk.PermAll), time.Hour)
		conn.Close()
		check(t, err)

		for range 70 { // A production server takes 60 from one address.
			open(t, s)
		}
	}
}

func TestNothingIsWrittenToDisk(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	t.Setenv("TMPDIR", dir)
	e := zktest.NewEnsemble(t, 3)
	check(t, e.Seed(map[string]string{"/a": "1"}))
	if files, err := os.ReadDir(dir); err != nil || len(files) > 0 {
		t.Errorf("found %v, %v", files, err)
	}
	// Both have the same data directory, which on a disk would be locked.
	wantTree(t, zktest.NewServer(t), nil)
	wantTree(t, zktest.NewServer(t), nil)
}

type recordedTest struct {
	testing.TB
	output bytes.Buffer
}

func (r *recordedTest) Output() io.Writer { return &r.output }

func TestLogGoesThroughTheTest(t *testing.T) {
	t.Parallel()
	recorded := &recordedTest{TB: t}
	check(t, zktest.NewServer(recorded, zktest.WithConfig("tickTme=1")).Close())
	if !strings.Contains(recorded.output.String(), "tickTme") {
		t.Errorf("the test's output is %q", &recorded.output)
	}
}

func TestImportsStayLight(t *testing.T) {
	t.Parallel()
	imports := func(pkg string) string {
		out, err := exec.Command("go", "list", "-deps", pkg).Output()
		check(t, err)
		return string(out)
	}
	ours, commands := imports("."), imports("../cmd/gozk")
	for _, heavy := range []string{
		"spf13/cobra", "spf13/pflag", "golang.org/x/term", "schollz/progressbar", "gozk/internal/remote",
		"gozk/internal/admin", "prometheus/", "gozk/internal/kerberos", "jcmturner/",
	} {
		if strings.Contains(ours, heavy) {
			t.Errorf("zktest imports %s", heavy)
		}
		if !strings.Contains(commands, heavy) {
			t.Errorf("the binary does not import %s either, so this list is stale", heavy)
		}
	}
}
