//go:build interop && linux

package apps

import (
	"os"
	"os/exec"
	"testing"

	"github.com/gozk/gozk/compat-tests/launch/stage"
)

// Dubbo will not register a 127.x address, so the namespace's loopback gets one
// from the range that is reserved for documentation.
const dubboHost = "192.0.2.1"

func TestDubbo(t *testing.T) {
	isolateJava(t, "dubbo", "DubboDriver.java", func(java stage.Java, ensemble *stage.Ensemble) {
		stage.Run(t, "ip", "address", "add", dubboHost+"/32", "dev", "lo")
		dubbo := func(args ...string) *exec.Cmd {
			cmd := java.Command(append([]string{"DubboDriver", ensemble.Hosts()}, args...)...)
			cmd.Env = append(os.Environ(), "DUBBO_IP_TO_BIND="+dubboHost, "DUBBO_IP_TO_REGISTRY="+dubboHost)
			return cmd
		}
		registered := func() string { return ensemble.Children("/services/greeters") }
		first := stage.Start(t, "the first provider", dubbo("20881"))
		stage.Await(t, "providers", dubboHost+":20881", registered)
		consumer := stage.Drive(t, "the consumer", dubbo())
		consumer.Await("known", "20881")
		awaitProgress(t, consumer, "calls")

		ensemble.KillLeader()
		stage.Start(t, "the second provider", dubbo("20882"))
		consumer.Await("known", "20881 20882")
		consumer.Await("answering", "20881 20882")
		sessions := ensemble.Owners("/services/greeters")

		// A broken connection alone reroutes calls, so look at what is known too.
		first.Kill()
		ensemble.KillLeader()
		stage.Await(t, "providers", dubboHost+":20882", registered)
		consumer.Await("known", "20882")
		consumer.Await("answering", "20882")
		awaitProgress(t, consumer, "calls")
		wantSessionsKept(t, ensemble, "/services/greeters", sessions)
	})
}
