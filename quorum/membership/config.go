// Package membership says who is in an ensemble and what makes a quorum, and
// reads and writes that as Apache ZooKeeper's configuration text. It does no
// I/O and resolves no names.
package membership

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// A Config is one version of an ensemble's membership. It never changes.
type Config struct {
	version int64
	servers []Server // by id
	voters  []int64  // ascending
	layout  hierarchy
	groups  []group // a plain majority is one group of equal weights
}

// build takes servers with distinct ids, each of which has an address.
func build(version int64, servers []Server, layout hierarchy) (*Config, error) {
	c := &Config{version: version, layout: layout}
	for _, s := range servers {
		c.servers = append(c.servers, s.normalized())
	}
	slices.SortStableFunc(c.servers, func(a, b Server) int { return cmp.Compare(a.ID, b.ID) })
	var found problems
	for _, s := range c.servers {
		if err := s.check(); err != nil {
			found.add("server.%d: %w", s.ID, err)
		}
		if !s.Observer {
			c.voters = append(c.voters, s.ID)
		}
	}
	if len(c.voters) == 0 {
		found.add("expected at least one server that is a participant")
	}
	c.groups = layout.weigh(c.voters, &found)
	if len(found) == 0 && !c.IsQuorum(func(int64) bool { return true }) {
		found.add("with these groups and weights, not even all the participants make a quorum")
	}
	if len(found) == 0 && len(c.Text()) > maxText {
		found.add("the configuration is longer than %d bytes", maxText)
	}
	if len(found) > 0 {
		return nil, found.err()
	}
	return c, nil
}

// Version returns the zxid at which c was proposed, or 0 for a static list.
func (c *Config) Version() int64 { return c.version }

// WithVersion returns the same members under another version.
func (c *Config) WithVersion(version int64) *Config {
	stamped := *c
	stamped.version = version
	return &stamped
}

// Server finds a voter or an observer.
func (c *Config) Server(id int64) (Server, bool) {
	i, ok := slices.BinarySearchFunc(c.servers, id, func(s Server, id int64) int { return cmp.Compare(s.ID, id) })
	if !ok {
		return Server{}, false
	}
	return c.servers[i].clone(), true
}

// Servers lists voters and observers by id.
func (c *Config) Servers() []Server {
	servers := make([]Server, len(c.servers))
	for i, s := range c.servers {
		servers[i] = s.clone()
	}
	return servers
}

// Voters lists the participants' ids in ascending order.
func (c *Config) Voters() []int64 { return slices.Clone(c.voters) }

// IsVoter reports whether id is a participant.
func (c *Config) IsVoter(id int64) bool {
	_, ok := slices.BinarySearch(c.voters, id)
	return ok
}

// CanLead reports whether id is a participant whose weight is not zero.
func (c *Config) CanLead(id int64) bool { return c.IsVoter(id) && c.layout.weight(id) > 0 }

// SameMembers reports whether c and other differ at most in their versions.
func (c *Config) SameMembers(other *Config) bool {
	return other != nil && bytes.Equal(c.appendMembers(nil), other.appendMembers(nil))
}

// maxProblems bounds the error that a hostile text can cause.
const maxProblems = 32

type problems []error

func (p *problems) add(format string, args ...any) {
	if len(*p) < maxProblems {
		*p = append(*p, fmt.Errorf(format, args...))
	}
}

func (p *problems) err() error { return errors.Join(*p...) }
