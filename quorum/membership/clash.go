package membership

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
)

// An Endpoint is one port on which a server listens.
type Endpoint struct {
	Use  string // what the port is for, as an error should name it
	Host string // "" for all interfaces
	Port int
}

func (e Endpoint) String() string { return e.Use + " " + hostPort(e.Host, e.Port) }

// Wildcard reports whether e listens on all interfaces.
func (e Endpoint) Wildcard() bool { return e.Host == "" || e.ip().IsUnspecified() }

// Overlaps reports whether one machine cannot listen on both e and other, as
// far as that shows without resolving names.
func (e Endpoint) Overlaps(other Endpoint) bool {
	return e.Port == other.Port && (e.Wildcard() || other.Wildcard() || e.place() == other.place())
}

// ip returns the zero address for a name.
func (e Endpoint) ip() netip.Addr {
	if strings.EqualFold(e.Host, "localhost") {
		return netip.AddrFrom4([4]byte{127, 0, 0, 1})
	}
	ip, _ := netip.ParseAddr(e.Host)
	return ip.Unmap()
}

func (e Endpoint) place() string {
	if ip := e.ip(); ip.IsValid() {
		return hostPort(ip.String(), e.Port)
	}
	return hostPort(strings.ToLower(e.Host), e.Port)
}

// PeerEndpoints lists the quorum and election ports.
func (s Server) PeerEndpoints() []Endpoint {
	var all []Endpoint
	for _, a := range s.Addresses {
		all = append(all, Endpoint{"quorum port", a.Host, a.QuorumPort}, Endpoint{"election port", a.Host, a.ElectionPort})
	}
	return all
}

// CheckAddresses names the addresses that are claimed twice.
func (c *Config) CheckAddresses() error {
	var found problems
	owners := map[string]string{}
	for _, s := range c.servers {
		endpoints := s.PeerEndpoints()
		client := Endpoint{"client port", s.ClientHost, s.ClientPort}
		if i := slices.IndexFunc(endpoints, client.Overlaps); i >= 0 {
			found.add("server.%d: %v clashes with its %v", s.ID, client, endpoints[i])
		} else if s.ClientPort != 0 && !client.ip().IsLoopback() { // each machine has its own loopback
			endpoints = append(endpoints, client)
		}
		for _, e := range endpoints {
			if e.Wildcard() {
				continue
			}
			if owner, taken := owners[e.place()]; taken {
				found.add("server.%d: %v clashes with the %s", s.ID, e, owner)
			}
			owners[e.place()] = fmt.Sprintf("%s of server.%d", e.Use, s.ID)
		}
	}
	return found.err()
}
