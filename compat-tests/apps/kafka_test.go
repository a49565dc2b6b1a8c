//go:build interop && linux

package apps

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gozk/gozk/compat-tests/launch"
	"github.com/gozk/gozk/compat-tests/launch/stage"
)

func TestKafka(t *testing.T) {
	isolateJava(t, "kafka", "KafkaDriver.java", func(java stage.Java, ensemble *stage.Ensemble) {
		brokers := map[string]*launch.Process{}
		for _, id := range []string{"1", "2", "3"} {
			brokers[id] = startBroker(t, java, ensemble, id)
		}
		registered := func() string { return ensemble.Children("/kafka/brokers/ids") }
		stage.Await(t, "brokers", "1 2 3", registered)
		sessions := ensemble.Owners("/kafka/brokers/ids")
		driver := stage.Drive(t, "the client", java.Command("KafkaDriver", "127.0.0.1:9091,127.0.0.1:9092,127.0.0.1:9093"))
		driver.Await("create orders 3", "ok") // refused until the controller has seen all three
		driver.Play("produce orders => ok")
		awaitProgress(t, driver, "acknowledged")

		// The controller learns of a new topic through a watch.
		ensemble.KillLeader()
		driver.Play("create later 3 => ok")
		driver.Await("replicas later", "1 2 3")
		awaitProgress(t, driver, "acknowledged")

		victim := controller(ensemble)
		if brokers[victim] == nil {
			t.Fatalf("the controller is %q", victim)
		}
		brokers[victim].Kill()
		delete(brokers, victim)
		ensemble.KillLeader()
		survivors := strings.Join(slices.Sorted(maps.Keys(brokers)), " ")
		stage.Await(t, "brokers", survivors, registered)
		stage.Await(t, "a new controller", true, func() bool { return brokers[controller(ensemble)] != nil })
		driver.Await("replicas orders", survivors)
		awaitProgress(t, driver, "acknowledged")

		driver.Play("consume orders => " + driver.Ask("finish") + " in order")
		wantSessionsKept(t, ensemble, "/kafka/brokers/ids", sessions)
	})
}

func startBroker(t *testing.T, java stage.Java, ensemble *stage.Ensemble, id string) *launch.Process {
	dir := t.TempDir()
	file := filepath.Join(dir, "server.properties")
	stage.Check(t, os.WriteFile(file, fmt.Appendf(nil, `
broker.id=%[1]s
listeners=PLAINTEXT://127.0.0.1:909%[1]s
log.dirs=%[2]s/logs
zookeeper.connect=%[3]s/kafka
zookeeper.connection.timeout.ms=120000
zookeeper.session.timeout.ms=12000
min.insync.replicas=2
offsets.topic.num.partitions=1
offsets.topic.replication.factor=2
group.initial.rebalance.delay.ms=0
log.cleaner.enable=false
`, id, dir, ensemble.Hosts()), 0o600))
	return stage.Start(t, "broker "+id, java.Command("kafka.Kafka", file))
}

// controller returns the controller's broker id, or "" if there is none.
func controller(ensemble *stage.Ensemble) string {
	var znode struct{ BrokerID json.Number }
	_ = json.Unmarshal([]byte(ensemble.Data("/kafka/controller")), &znode)
	return znode.BrokerID.String()
}
