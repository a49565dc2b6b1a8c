package cluster

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/gozk/gozk/compat-tests/faults/network"
	"github.com/gozk/gozk/compat-tests/launch"
	"github.com/gozk/gozk/jute"
)

// A portPool holds the proxies' ports, by way of an ensemble that never starts.
// They stay reserved against other runs while a proxy is not listening.
type portPool struct{ *launch.Ensemble }

func newPortPool(dir string, servers int) (*portPool, error) {
	defer os.RemoveAll(dir)
	ensemble, err := launch.New(dir, launch.Config{Voters: servers * servers})
	return &portPool{ensemble}, err
}

// between returns the ports at which one server reaches another. Those from a
// server to itself are for its clients.
func (p *portPool) between(from, to *Server) launch.Ports {
	return p.Members[(from.ID-1)*len(from.cluster.Servers)+to.ID-1].Ports
}

func loopback(port int) string { return fmt.Sprint("127.0.0.1:", port) }

// wire puts a proxy between each two servers, and between each and its clients.
func (c *Cluster) wire() error {
	var routes []network.Route
	var errs []error
	for _, s := range c.Servers {
		clients := loopback(c.ports.between(s, s).Client)
		c.ClientAddrs = append(c.ClientAddrs, clients)
		routes = append(routes, network.Route{From: network.Clients, To: s.ID, Listen: clients, Target: s.Addr})

		view := slices.Clone(c.ensemble.Members)
		s.controls.Detours = map[string]string{}
		for i, peer := range c.Servers {
			if peer == s {
				continue
			}
			proxy := c.ports.between(s, peer)
			quorum := network.Route{From: s.ID, To: peer.ID, Listen: loopback(proxy.Quorum), Target: loopback(peer.Ports.Quorum)}
			election := network.Route{From: s.ID, To: peer.ID, Listen: loopback(proxy.Election), Target: loopback(peer.Ports.Election)}
			if c.Reconfig {
				s.controls.Detours[quorum.Target], s.controls.Detours[election.Target] = quorum.Listen, election.Listen
			} else {
				view[i] = &launch.Member{ID: peer.ID, Addr: peer.Addr, Ports: proxy}
				election.Greeting = callBackAt(loopback(c.ports.between(peer, s).Election))
			}
			routes = append(routes, quorum, election)
		}
		errs = append(errs, s.Configure(view))
	}
	c.Network = network.New(routes)
	return errors.Join(errs...)
}

// callBackAt rewrites the address in an election greeting. Apache calls back
// there, and would otherwise go round the proxies.
func callBackAt(address string) func(io.Reader) ([]byte, error) {
	return func(r io.Reader) ([]byte, error) {
		var hello struct {
			Version, ID int64
			Length      int32
		}
		if err := binary.Read(r, binary.BigEndian, &hello); err != nil {
			return nil, err
		}
		_, err := io.CopyN(io.Discard, r, int64(hello.Length))
		return jute.AppendString(jute.AppendInt64(jute.AppendInt64(nil, hello.Version), hello.ID), address), err
	}
}
