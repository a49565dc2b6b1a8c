// Package telegraf has Telegraf's own ZooKeeper plugin read real gozk servers.
// It is a module of its own because Telegraf has many dependencies.
//
//	go -C compat-tests/telegraf test -count=1 .
package telegraf

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/influxdata/telegraf"
	"github.com/influxdata/telegraf/config"
	"github.com/influxdata/telegraf/plugins/inputs/zookeeper"

	"github.com/gozk/gozk/compat-tests/launch"
)

// A reading is what the plugin reports of one server.
type reading struct {
	telegraf.Accumulator
	fields map[string]any
	tags   map[string]string
	err    error
}

func (r *reading) AddFields(_ string, fields map[string]any, tags map[string]string, _ ...time.Time) {
	r.fields, r.tags = fields, tags
}

func (r *reading) AddError(err error) { r.err = errors.Join(r.err, err) }

func gather(t *testing.T, m *launch.Member) *reading {
	plugin := zookeeper.Zookeeper{Servers: []string{m.Addr}, ParseFloats: "float", Timeout: config.Duration(time.Minute)}
	r := &reading{}
	check(t, plugin.Init())
	check(t, plugin.Gather(r))
	return r
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T, shape launch.Config) *launch.Ensemble {
	t.Chdir("../..") // gozk is built with its own module's requirements
	gozk, err := launch.Gozk()
	check(t, err)
	e, err := launch.New(t.TempDir(), shape)
	check(t, err)
	t.Cleanup(e.Close)
	check(t, e.Start(gozk))
	_, err = e.WaitServing(t.Context())
	check(t, err)
	return e
}

func TestEveryRoleIsRead(t *testing.T) {
	const everywhere = `max_latency min_latency packets_received packets_sent num_alive_connections outstanding_requests
		znode_count watch_count ephemerals_count approximate_data_size open_file_descriptor_count max_file_descriptor_count`
	for name, shape := range map[string]launch.Config{"standalone": {}, "ensemble": {Voters: 3, Observers: 1}} {
		t.Run(name, func(t *testing.T) {
			for _, m := range start(t, shape).Members {
				r, mode, wanted := gather(t, m), m.Mode(), everywhere
				check(t, r.err)
				if version, _ := r.fields["version"].(string); r.tags["state"] != mode || !strings.HasPrefix(version, "3.9.") {
					t.Errorf("%v is a %s, but has the tags %v and the version %q", m, mode, r.tags, version)
				}
				if mode == launch.Leader {
					wanted += " learners synced_followers pending_syncs"
				}
				for field := range strings.FieldsSeq(wanted) {
					if _, ok := r.fields[field].(int64); !ok {
						t.Errorf("the %s's %s is %#v, not an integer", mode, field, r.fields[field])
					}
				}
				// A database refuses a field whose type changes between readings.
				for _, field := range []string{"avg_latency", "avg_readlatency", "avg_fsynctime"} {
					if _, ok := r.fields[field].(float64); !ok {
						t.Errorf("the %s's %s is %#v, not a float", mode, field, r.fields[field])
					}
				}
			}
		})
	}
}

func TestAServerThatRefusesTheWordIsAnError(t *testing.T) {
	r := gather(t, start(t, launch.Config{Lines: []string{"4lw.commands.whitelist=srvr"}}).Members[0])
	if r.err == nil || !strings.Contains(r.err.Error(), "whitelist") || r.fields != nil {
		t.Errorf("got %v and %v", r.fields, r.err)
	}
}
