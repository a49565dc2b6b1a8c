package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

// Reconfigure asks a server for a change of membership, and waits a given time
// for the answer. Whatever comes of it, Settle restores the full membership.
func (c *Cluster) Reconfigure(ctx context.Context, via *Server, change protocol.Reconfig, wait time.Duration) error {
	c.reconfigured = true
	conn, err := via.dial(ctx, max(wait, time.Second))
	if err != nil {
		return err
	}
	defer conn.Close()
	reply, err := conn.Do(protocol.Op{Code: protocol.OpGetData, Path: []byte(protocol.ConfigPath)})
	if err != nil {
		return err
	}
	// With a version, a request that arrives late cannot undo a newer one.
	d := jute.NewDecoder(reply.Body)
	_, version, _ := strings.Cut(d.Text(), "version=")
	if change.FromVersion, err = strconv.ParseInt(version, 16, 64); err != nil {
		return err
	}
	conn.Timeout = wait
	reply, err = conn.Call(protocol.OpReconfig, change.Append(nil))
	return errors.Join(err, reply.Err())
}

func (c *Cluster) restoreMembership(ctx context.Context) error {
	if !c.reconfigured {
		return nil
	}
	leader := c.Leader()
	if leader == nil {
		return errors.New("nobody leads")
	}
	var lines []string
	for _, s := range c.Servers {
		lines = append(lines, s.ServerLine())
	}
	if err := c.Reconfigure(ctx, leader, protocol.Reconfig{NewMembers: []byte(strings.Join(lines, ","))}, probeTimeout); err != nil {
		return fmt.Errorf("restoring the membership through %v: %w", leader, err)
	}
	c.reconfigured = false
	return nil
}

// prepareToRejoin gives a removed server a joiner's zoo.cfg, as an operator
// would. No server starts from a membership that does not name it.
func (s *Server) prepareToRejoin() error {
	static, err := os.ReadFile(s.ConfigFile())
	if err != nil {
		return err
	}
	named := regexp.MustCompile(`dynamicConfigFile=(.*)`).FindSubmatch(static)
	if named == nil {
		return nil
	}
	dynamic, err := os.ReadFile(string(named[1]))
	if err != nil || strings.Contains(string(dynamic), fmt.Sprintf("server.%d=", s.ID)) {
		return err
	}
	return s.Configure(s.cluster.ensemble.Members)
}
