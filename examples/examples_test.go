package examples

import (
	"fmt"
	"maps"
	"slices"
	"syscall"
	"testing"
	"time"
)

// Tests seed the directories first, so that the write whose reply is lost is
// the recipe's own.

func TestNaming(t *testing.T) {
	w := newWorld(t)
	w.startUnlucky("naming", "bind", "db/primary", "a").succeeds()
	w.startUnlucky("naming", "bind", "db/replica", "b").succeeds()
	w.startUnlucky("naming", "bind", "db/replica", "c").exits(1, `db/replica is taken by "b"`)
	w.start("naming", "lookup", "db/replica").succeeds().says("b")
	w.start("naming", "lookup", "db/none").exits(1, "does not exist")

	// Slow replies leave time to end the session in the middle of a bind.
	check(t, w.DelayReplies(time.Second))
	slow := w.start("naming", "bind", "db/slow", "d")
	id := slow.session()
	check(t, w.DelayReplies(patience))
	if err := w.ExpireSession(id); err != nil {
		t.Log("the bind was over first:", err)
	}
	check(t, w.DelayReplies(0))
	slow.succeeds()
	if got := w.below("/names/db"); !slices.Equal(got, []string{"a", "b", "d"}) {
		t.Errorf("the names hold %q", got)
	}
}

func TestConfig(t *testing.T) {
	w := newWorld(t)
	watcher := w.start("config", "watch")
	watcher.session()
	w.start("config", "set", "1").succeeds()
	watcher.says("using 1")

	watcher.drop()
	w.startUnlucky("config", "set", "2").succeeds()
	watcher.says("using 2")

	watcher.expire()
	w.start("config", "set", "3").succeeds()
	watcher.says("using 3")
	check(t, w.Seed(map[string]string{"/config/app": "4"}))
	watcher.says("using 4")
}

func TestElection(t *testing.T) {
	w := newWorld(t)
	check(t, w.Seed(map[string]string{"/group/members": ""}))
	a := w.startUnlucky("election", "a")
	a.says("leading")
	b := w.start("election", "b")
	b.says("members: [a b]")

	a.drop()
	a.says("not leading")
	a.says("leading")

	a.expire()
	a.says("not leading")
	w.awaitCount("/group", 4)
	winner, loser, name := a, b, "b"
	if w.below("/group")[0] == "b" {
		winner, loser, name = b, a, "a"
	}
	winner.says("leading")
	loser.hasNotSaid("leading")
	winner.crash()
	loser.says("leading")
	if got := w.below("/group"); !slices.Equal(got, []string{name, "", ""}) {
		t.Errorf("the group holds %q", got)
	}

	// With no server there is no news of the session, and the leader must not wait for any.
	w.killAll()
	loser.says("not leading")
}

func TestLock(t *testing.T) {
	w := newWorld(t)
	check(t, w.Seed(map[string]string{"/lock": ""}))
	var line []*program
	for i := range 4 {
		line = append(line, w.startUnlucky("lock"))
		w.awaitCount("/lock", i+1)
	}
	a, b, c, d := line[0], line[1], line[2], line[3]
	fence := a.says("holding ")
	a.drop()
	a.says("paused")
	a.says("holding " + fence)

	b.expire() // c now waits for a, and b for d.
	w.awaitCount("/lock", 4)
	c.hasNotSaid("holding")
	a.expire()
	a.says("paused")
	for _, next := range []*program{c, d, b, a} {
		last := fence
		if fence = next.says("holding "); fence <= last {
			t.Errorf("fence %s came after %s", fence, last)
		}
		for _, other := range line {
			other.hasNotSaid("holding")
		}
		if next == c {
			w.awaitCount("/lock", 4)
		}
		check(t, w.LoseNextReply())
		next.stdin.Close()
		next.succeeds()
	}
	w.awaitCount("/lock", 0)
}

func TestInterruptStopsTheWorkAndHandsOver(t *testing.T) {
	w := newWorld(t)
	for _, c := range []struct{ program, starts, stops string }{
		{"lock", "holding", "paused"},
		{"election", "leading", "not leading"},
	} {
		first := w.start(c.program, "a")
		first.says(c.starts)
		second := w.start(c.program, "b")
		check(t, first.cmd.Process.Signal(syscall.SIGTERM))
		first.succeeds().says(c.stops)
		// go-zookeeper gives its close only a second, so a busy machine can lose it.
		_ = w.ExpireSession(first.session())
		second.says(c.starts)
	}
}

func TestQueue(t *testing.T) {
	w := newWorld(t)
	empty := map[string]string{"/queue": "", "/queue/jobs": "", "/queue/claims": "", "/queue/receipts": ""}
	drained := func() bool {
		tree, err := w.Tree("/")
		return err == nil && maps.Equal(tree, empty)
	}
	check(t, w.Seed(empty))
	w.startUnlucky("queue", "put", "a", "b", "c").succeeds()
	if got := w.below("/queue/jobs"); !slices.Equal(got, []string{"a", "b", "c"}) {
		t.Fatalf("the jobs are %q", got)
	}

	// Another worker has claimed the first job, and dies with it.
	other := w.claim("/queue/claims/job-0000000000")
	worker := w.startUnlucky("queue", "work")
	wantJobs := func(jobs ...string) {
		t.Helper()
		for _, want := range jobs {
			if got := worker.says("did "); got != want {
				t.Fatalf("it did %s, want %s", got, want)
			}
		}
	}
	wantJobs("b", "c")
	check(t, w.ExpireSession(other))
	wantJobs("a")
	eventually(t, "an empty queue", drained)

	worker.expire()
	w.start("queue", "put", "d", "e").succeeds()
	wantJobs("d", "e")
	eventually(t, "an empty queue", drained)
	worker.hasNotSaid("did")
}

func TestBarrier(t *testing.T) {
	w := newWorld(t)
	const round = "/barrier/r"
	check(t, w.Seed(map[string]string{round: ""}))
	a, dead := w.startUnlucky("barrier", "r", "3"), w.start("barrier", "r", "3")
	w.awaitCount(round, 2)
	dead.crash()
	b := w.start("barrier", "r", "3")
	a.expire()
	w.awaitCount(round, 2)
	a.hasNotSaid("passed")
	b.hasNotSaid("passed")

	b.drop()
	for _, p := range []*program{w.start("barrier", "r", "3"), a, b} {
		p.succeeds().says("passed")
	}
	w.start("barrier", "r", "3").succeeds().says("passed")
}

func TestRegistry(t *testing.T) {
	w := newWorld(t)
	const service = "/HelloWorldService/1.0.0"
	check(t, w.Seed(map[string]string{service: ""}))
	consumer, lasting := w.start("registry", "consume"), w.startUnlucky("registry", "provide")
	doomed := w.start("registry", "-timeout=2s", "provide")
	address := lasting.says("serving ")
	consumer.says(fmt.Sprint("providers: ", slices.Sorted(slices.Values([]string{address, doomed.says("serving ")}))))

	consumer.expire()
	check(t, doomed.cmd.Process.Kill()) // This session expires by itself.
	consumer.says("providers: [" + address + "]")
	w.awaitCount(service, 1)

	lasting.expire()
	w.awaitCount(service, 1)
	consumer.drop()
	newcomer := w.start("registry", "provide")
	consumer.says(fmt.Sprint("providers: ", slices.Sorted(slices.Values([]string{address, newcomer.says("serving ")}))))

	w.killAll()
	consumer.forget()
	consumer.says("hello from ")
}
