package membership

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gozk/gozk/protocol"
)

// Reconfigure returns the configuration that r asks for, still under c's
// version. It ignores r.FromVersion. Every error means BadArguments.
func (c *Config) Reconfigure(r protocol.Reconfig, minVoters int, multiAddress bool) (*Config, error) {
	next, err := c.requested(r)
	if err != nil {
		return nil, err
	}
	if len(next.voters) < minVoters {
		return nil, fmt.Errorf("expected at least %d participants, found %d", minVoters, len(next.voters))
	}
	if !multiAddress {
		if err := next.CheckSingleAddresses(); err != nil {
			return nil, err
		}
	}
	if err := next.CheckAddresses(); err != nil {
		return nil, err
	}
	return next.WithVersion(c.version), nil
}

// CheckSingleAddresses names the servers that need multiAddress.enabled.
func (c *Config) CheckSingleAddresses() error {
	var found problems
	for _, s := range c.servers {
		if len(s.Addresses) > 1 {
			found.add("server.%d: several addresses need multiAddress.enabled=true", s.ID)
		}
	}
	return found.err()
}

func (c *Config) requested(r protocol.Reconfig) (*Config, error) {
	if size := len(r.NewMembers) + len(r.Joining) + len(r.Leaving); size > maxText {
		return nil, fmt.Errorf("a request of %d bytes is over the limit of %d", size, maxText)
	}
	if r.NewMembers != nil {
		return Parse(bytes.ReplaceAll(r.NewMembers, []byte(","), []byte("\n")))
	}
	if !c.layout.isMajority() {
		return nil, errors.New("a configuration with groups can only be replaced whole")
	}
	servers := map[int64]Server{}
	for _, s := range c.servers {
		servers[s.ID] = s
	}
	for _, leaver := range splitList(r.Leaving) {
		id, err := parseID(leaver)
		if err != nil {
			return nil, fmt.Errorf("leaving server: %w", err)
		}
		delete(servers, id)
	}
	for _, joiner := range splitList(r.Joining) {
		s, err := parseJoiner(joiner)
		if err != nil {
			return nil, fmt.Errorf("joining server %.80q: %w", joiner, err)
		}
		servers[s.ID] = s
	}
	return build(c.version, slices.Collect(maps.Values(servers)), hierarchy{})
}

func parseJoiner(joiner string) (Server, error) {
	key, value, _ := strings.Cut(joiner, "=")
	id, err := parseID(key[strings.LastIndexByte(key, '.')+1:])
	if err != nil {
		return Server{}, err
	}
	s, err := parseServer(id, value)
	if err == nil && s.ClientPort == 0 {
		err = errors.New("expected a client port after a semicolon")
	}
	return s, err
}

func splitList(list []byte) []string {
	return slices.DeleteFunc(strings.Split(string(list), ","), func(item string) bool { return strings.TrimSpace(item) == "" })
}
