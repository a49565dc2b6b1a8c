package zktest_test

import (
	"maps"
	"testing"

	"go.uber.org/goleak"

	"github.com/gozk/gozk/zktest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantTree(t *testing.T, s *zktest.Server, want map[string]string) {
	t.Helper()
	got, err := s.Tree("/")
	if check(t, err); !maps.Equal(got, want) {
		t.Fatalf("server %d holds %q, want %q", s.ID, got, want)
	}
}

func TestDataSurvivesARestart(t *testing.T) {
	t.Parallel()
	for name, dir := range map[string]string{"memory": "", "directory": t.TempDir() + "/é x"} {
		t.Run(name, func(t *testing.T) {
			s := zktest.NewServer(t, zktest.WithDir(dir), zktest.WithConfig("-Djute.maxbuffer=5000"))
			check(t, s.Seed(map[string]string{"/a/b/c": "1", "/d": "2"}))
			check(t, s.Kill())
			check(t, s.Restart())
			check(t, s.Seed(map[string]string{"/d": "3"}))
			check(t, s.Restart())
			wantTree(t, s, map[string]string{"/a": "", "/a/b": "", "/a/b/c": "1", "/d": "3"})
			check(t, s.Stop())
			check(t, s.Wipe())
			check(t, s.Restart())
			wantTree(t, s, nil)
		})
	}
}

func TestEnsembleOutlivesItsLeader(t *testing.T) {
	t.Parallel()
	e := zktest.NewEnsemble(t, 3, zktest.WithObservers(1))
	killed, err := e.KillLeader()
	check(t, err)
	leader, err := e.Leader()
	check(t, err)
	check(t, leader.Seed(map[string]string{"/a": "1"}))
	check(t, killed.Restart())
	check(t, e.WaitReady())
	for _, s := range e.Servers() {
		wantTree(t, s, map[string]string{"/a": "1"})
	}
	if mode := e.Servers()[3].Mode(); mode != "observer" {
		t.Errorf("the fourth server is %s", mode)
	}
}

func BenchmarkServerReady(b *testing.B) {
	for b.Loop() {
		s, err := zktest.StartServer()
		check(b, err)
		b.StopTimer()
		check(b, s.Close())
		b.StartTimer()
	}
}

func BenchmarkThreeServersReady(b *testing.B) {
	for b.Loop() {
		e, err := zktest.StartEnsemble(3)
		check(b, err)
		b.StopTimer()
		check(b, e.Close())
		b.StartTimer()
	}
}
