// Package cluster runs an ensemble of real processes behind proxies, with the
// means to break it and to heal it.
package cluster

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/gozk/gozk/compat-tests/faults/network"
	"github.com/gozk/gozk/compat-tests/launch"
)

// A Kind says which program a server runs.
type Kind string

// The kinds. Only a rigged server has disk and clock faults.
const (
	Gozk   Kind = "gozk"
	Rigged Kind = "rigged"
	Apache Kind = "apache"
)

// Config describes a cluster.
type Config struct {
	Kinds    []Kind
	Programs map[Kind]*launch.Program
	// Reconfig gives all servers one membership text, with their true addresses.
	// Only rigged servers then reach their peers through the proxies.
	Reconfig bool
}

// A Cluster is for one goroutine at a time.
type Cluster struct {
	Config
	Servers []*Server
	Network *network.Network
	// ClientAddrs are the proxies through which clients reach the servers.
	ClientAddrs []string

	ensemble     *launch.Ensemble
	ports        *portPool
	reconfigured bool
}

// New prepares a cluster in dir, which stays the caller's to delete. Heal starts it.
func New(dir string, config Config) (_ *Cluster, err error) {
	c := &Cluster{Config: config}
	if c.ensemble, err = launch.New(dir, config.launch()); err != nil {
		return nil, err
	}
	if c.ports, err = newPortPool(filepath.Join(dir, "ports"), len(config.Kinds)); err != nil {
		c.ensemble.Close()
		return nil, err
	}
	for i, m := range c.ensemble.Members {
		c.Servers = append(c.Servers, &Server{Member: m, Kind: config.Kinds[i], cluster: c, down: true})
	}
	if err := c.wire(); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (c Config) launch() launch.Config {
	// Timeouts are short, so that a brief fault outlasts them. If a loaded
	// machine trips one, that is just one more fault.
	tick := 200
	if c.Has(Apache) {
		tick = 400
	}
	lines := []string{
		fmt.Sprint("tickTime=", tick), "syncLimit=5", "initLimit=20", "maxSessionTimeout=60000",
		"snapCount=1000", "preAllocSize=256",
	}
	if c.Reconfig {
		lines = append(lines, "reconfigEnabled=true", "standaloneEnabled=false", "skipACL=yes")
	}
	return launch.Config{Voters: len(c.Kinds), Lines: lines, JVMFlags: append(launch.FrugalJVM(),
		"-Xmx256m", "-Dzookeeper.fastleader.maxNotificationInterval=2000",
		"-Dorg.slf4j.simpleLogger.showDateTime=true", "-Dorg.slf4j.simpleLogger.dateTimeFormat=HH:mm:ss.SSS",
	)}
}

// Has reports whether some server is of a kind.
func (c Config) Has(kind Kind) bool { return slices.Contains(c.Kinds, kind) }

// Proxied reports whether every link between servers passes through a proxy.
func (c Config) Proxied() bool { return !c.Reconfig || !c.Has(Apache) && !c.Has(Gozk) }

// Heal undoes every fault and starts the servers that are down. It does not wait.
func (c *Cluster) Heal() error {
	if err := c.CheckAlive(); err != nil {
		return err
	}
	c.Network.Heal()
	for _, s := range c.Servers {
		if err := s.heal(); err != nil {
			return err
		}
	}
	return nil
}

// CheckAlive finds a server that ended with no cause to.
func (c *Cluster) CheckAlive() error {
	for _, s := range c.Servers {
		if s.down || s.Running() {
			continue
		}
		log := s.Log()
		tail := log[max(0, len(log)-2000):]
		if !s.controls.DiskFull || !strings.Contains(tail, syscall.ENOSPC.Error()) {
			return fmt.Errorf("%v ended by itself; its log ends:\n%s", s, tail)
		}
	}
	return nil
}

// CheckLogs finds the alarms that a server raises without stopping.
func (c *Cluster) CheckLogs() error {
	// Apache's "digests are not matching" is left out, since it also says that of its
	// own snapshot if that ended inside a transaction. A wrong tree brings both.
	alarm := regexp.MustCompile(`(?i)(digest mismatch|DIGESTMSG|DATA RACE)`)
	var errs []error
	for _, s := range c.Servers {
		for line := range strings.Lines(s.Log()) {
			if alarm.MatchString(line) {
				errs = append(errs, fmt.Errorf("%v logged: %s", s, strings.TrimSpace(line)))
				break
			}
		}
	}
	return errors.Join(errs...)
}

// Close kills the servers and releases the ports.
func (c *Cluster) Close() {
	c.Network.Close()
	c.ensemble.Close()
	c.ports.Close()
}
