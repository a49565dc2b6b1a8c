package nemesis

import "github.com/gozk/gozk/compat-tests/faults/cluster"

type fault struct {
	name string
	// inject says what it did, or returns "" if it found nothing to act on.
	inject func(*strike) (string, error)
	fits   func(cluster.Config) bool
	// alone is for a fault that loses data by right unless the others are healthy.
	alone bool
}

func faults() []fault {
	proxied := cluster.Config.Proxied
	reconfigurable := func(c cluster.Config) bool { return c.Reconfig }
	return []fault{
		{name: "kill-leader", inject: killLeader},
		{name: "kill-minority", inject: killMinority},
		{name: "kill-all", inject: killAll},
		{name: "pause", inject: pause},
		{name: "terminate", inject: terminate},
		{name: "partition", inject: partition, fits: proxied},
		{name: "bridge", inject: bridge, fits: proxied},
		{name: "one-way", inject: oneWay, fits: proxied},
		{name: "slow-links", inject: slowLinks},
		{name: "reset-links", inject: resetLinks},
		{name: "cut-clients", inject: cutClients},
		{name: "wipe", inject: wipe, alone: true},
		{name: "torn-log", inject: tearLogs},
		{name: "slow-disk", inject: slowDisks},
		{name: "full-disk", inject: fillDisks},
		{name: "clock-jump", inject: jumpClocks},
		{name: "remove-server", inject: removeServer, fits: reconfigurable},
		{name: "demote-server", inject: demoteServer, fits: reconfigurable},
	}
}

// Names lists every fault.
func Names() (names []string) {
	for _, f := range faults() {
		names = append(names, f.name)
	}
	return names
}
