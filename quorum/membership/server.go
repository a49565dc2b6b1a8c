package membership

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

const (
	anyHost       = "0.0.0.0"
	maxHostLength = 255
)

// An Address is one place where a server listens for its peers.
type Address struct {
	Host                     string
	QuorumPort, ElectionPort int
}

// Quorum returns host:port of the port on which a leader accepts followers.
func (a Address) Quorum() string { return hostPort(a.Host, a.QuorumPort) }

// Election returns host:port of the port that takes votes.
func (a Address) Election() string { return hostPort(a.Host, a.ElectionPort) }

// A Server is one member of an ensemble.
type Server struct {
	ID         int64
	Addresses  []Address
	Observer   bool
	ClientHost string
	ClientPort int // 0 if the server's line gives none
}

// Client returns host:port of the client port, or "" if there is none.
func (s Server) Client() string {
	if s.ClientPort == 0 {
		return ""
	}
	return hostPort(s.ClientHost, s.ClientPort)
}

func hostPort(host string, port int) string { return net.JoinHostPort(host, strconv.Itoa(port)) }

func (s Server) clone() Server {
	s.Addresses = slices.Clone(s.Addresses)
	return s
}

// normalized returns a copy in the one spelling that equal servers share.
func (s Server) normalized() Server {
	s = s.clone()
	for i := range s.Addresses {
		s.Addresses[i].Host = normalHost(s.Addresses[i].Host)
	}
	slices.SortFunc(s.Addresses, func(a, b Address) int {
		return cmp.Or(cmp.Compare(javaHost(a.Host), javaHost(b.Host)), a.QuorumPort-b.QuorumPort, a.ElectionPort-b.ElectionPort)
	})
	s.ClientHost = normalHost(cmp.Or(s.ClientHost, anyHost))
	if s.ClientPort == 0 {
		s.ClientHost = ""
	}
	return s
}

func (s Server) check() error {
	if s.ID < 0 {
		return errors.New("expected an id of 0 or more")
	}
	for _, a := range s.Addresses {
		if err := cmp.Or(checkEndpoint(a.Host, a.QuorumPort), checkEndpoint(a.Host, a.ElectionPort)); err != nil {
			return err
		}
		if a.QuorumPort == a.ElectionPort {
			return fmt.Errorf("the quorum and election ports are both %d, and must differ", a.QuorumPort)
		}
	}
	if s.ClientPort == 0 {
		return nil
	}
	return checkEndpoint(s.ClientHost, s.ClientPort)
}

func checkEndpoint(host string, port int) error {
	if port < 1 || port > 65535 {
		return fmt.Errorf("expected a port from 1 to 65535, found %d", port)
	}
	return CheckHost(host)
}

// CheckHost reports why host can be neither a host name nor an IP address.
func CheckHost(host string) error {
	allowed := "-._"
	if _, err := netip.ParseAddr(host); err == nil {
		allowed += ":%"
	}
	foreign := func(r rune) bool {
		alphanumeric := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
		return !alphanumeric && !strings.ContainsRune(allowed, r)
	}
	if host == "" || len(host) > maxHostLength || strings.ContainsFunc(host, foreign) {
		return fmt.Errorf("expected a host name or an IP address, found %.80q", host)
	}
	return nil
}

func normalHost(host string) string {
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.Unmap().String()
	}
	return host
}

// javaHost spells an IPv6 address as Java does, with all eight groups.
func javaHost(host string) string {
	ip, err := netip.ParseAddr(host)
	if err != nil || ip.Is4() {
		return host
	}
	groups := make([]string, 0, 8)
	for pair := range slices.Chunk(ip.AsSlice(), 2) {
		groups = append(groups, strconv.FormatUint(uint64(binary.BigEndian.Uint16(pair)), 16))
	}
	host = strings.Join(groups, ":")
	if ip.Zone() != "" {
		host += "%" + ip.Zone()
	}
	return host
}
