package zktest_test

import (
	"fmt"
	"io"
	"log"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/gozk/gozk/zktest"
)

var quiet = zk.WithLogger(log.New(io.Discard, "", 0))

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// In a test, zktest.NewServer(t) does the same and needs no Close.
func ExampleStartServer() {
	server, err := zktest.StartServer()
	must(err)
	defer server.Close()
	must(server.Seed(map[string]string{"/app/color": "blue"}))

	conn, _, err := zk.Connect([]string{server.Addr}, 30*time.Second, quiet)
	must(err)
	defer conn.Close()
	_, err = conn.Set("/app/color", []byte("green"), -1)
	must(err)

	fmt.Println(server.Tree("/app"))
	// Output: map[/app: /app/color:green] <nil>
}

// The client cannot tell whether its write happened. Here it did.
func ExampleServer_LoseNextReply() {
	server, err := zktest.StartServer()
	must(err)
	defer server.Close()
	conn, _, err := zk.Connect([]string{server.Addr}, 30*time.Second, quiet)
	must(err)
	defer conn.Close()

	must(server.LoseNextReply())
	_, err = conn.Create("/lock-", nil, zk.FlagEphemeralSequential, zk.WorldACL(zk.PermAll))
	fmt.Println(err)
	fmt.Println(server.Tree("/"))
	// Output:
	// zk: connection closed
	// map[/lock-0000000000:] <nil>
}

func ExampleServer_ExpireSession() {
	server, err := zktest.StartServer()
	must(err)
	defer server.Close()
	conn, _, err := zk.Connect([]string{server.Addr}, 30*time.Second, quiet)
	must(err)
	defer conn.Close()
	_, err = conn.Create("/member", nil, zk.FlagEphemeral, zk.WorldACL(zk.PermAll))
	must(err)

	must(server.ExpireSession(conn.SessionID()))
	fmt.Println(server.Tree("/"))
	// Output: map[] <nil>
}

// The client comes back to the same session, and its ephemeral znode stays.
func ExampleServer_DropConnection() {
	server, err := zktest.StartServer()
	must(err)
	defer server.Close()
	conn, events, err := zk.Connect([]string{server.Addr}, 30*time.Second, quiet)
	must(err)
	defer conn.Close()
	_, err = conn.Create("/member", nil, zk.FlagEphemeral, zk.WorldACL(zk.PermAll))
	must(err)

	must(server.DropConnection(conn.SessionID()))
	for (<-events).State != zk.StateDisconnected {
	}
	fmt.Println(server.Tree("/"))
	// Output: map[/member:] <nil>
}

func ExampleServer_DelayReplies() {
	server, err := zktest.StartServer()
	must(err)
	defer server.Close()
	conn, _, err := zk.Connect([]string{server.Addr}, 30*time.Second, quiet)
	must(err)
	defer conn.Close()

	must(server.DelayReplies(20 * time.Millisecond))
	start := time.Now()
	_, _, err = conn.Get("/")
	fmt.Println(time.Since(start) >= 20*time.Millisecond, err)
	// Output: true <nil>
}

// A server comes back with its address and its data.
func ExampleServer_Restart() {
	server, err := zktest.StartServer()
	must(err)
	defer server.Close()
	must(server.Seed(map[string]string{"/kept": "yes"}))

	must(server.Kill())
	fmt.Println(server.Mode())
	must(server.Restart())
	fmt.Println(server.Tree("/"))
	// Output:
	// stopped
	// map[/kept:yes] <nil>
}

func ExampleEnsemble_KillLeader() {
	ensemble, err := zktest.StartEnsemble(3)
	must(err)
	defer ensemble.Close()

	killed, err := ensemble.KillLeader()
	must(err)
	leader, err := ensemble.Leader()
	must(err)
	fmt.Println(killed.Mode(), leader.Mode())

	must(killed.Restart())
	must(killed.WaitReady())
	fmt.Println(killed.Mode())
	// Output:
	// stopped leader
	// follower
}

func ExampleEnsemble_Partition() {
	ensemble, err := zktest.StartEnsemble(3)
	must(err)
	defer ensemble.Close()
	old, err := ensemble.Leader()
	must(err)

	must(ensemble.Partition(old))
	leader, err := ensemble.Leader()
	must(err)
	must(leader.Seed(map[string]string{"/news": "written by the majority"}))

	ensemble.Heal()
	fmt.Println(old.Tree("/"))
	// Output: map[/news:written by the majority] <nil>
}

func ExampleEnsemble_AddServer() {
	ensemble, err := zktest.StartEnsemble(1, zktest.WithConfig("reconfigEnabled=true", "skipACL=yes"))
	must(err)
	defer ensemble.Close()
	conn, _, err := zk.Connect(ensemble.Addrs(), 30*time.Second, quiet)
	must(err)
	defer conn.Close()

	joiner, err := ensemble.AddServer()
	must(err)
	_, err = conn.IncrementalReconfig([]string{joiner.Spec()}, nil, -1)
	fmt.Println(joiner.ID, err)
	// Output: 2 <nil>
}
