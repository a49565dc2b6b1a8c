package status

import (
	"context"
	"errors"
	"net"
	"slices"
	"strconv"
	"sync"

	"github.com/gozk/gozk/internal/remote"
	"github.com/gozk/gozk/protocol"
	"github.com/gozk/gozk/quorum/membership"
)

// Survey asks the target's servers, and then the other members that they name.
func Survey(ctx context.Context, target remote.Target) *Report {
	target.Chroot = ""
	var seeds []*Member
	for _, addr := range slices.Compact(slices.Sorted(slices.Values(target.Servers))) {
		seeds = append(seeds, &Member{Address: addr})
	}
	greet := func(m *Member) { m.greet(ctx, target) }
	inParallel(seeds, greet)
	r := &Report{Members: seeds}
	if source := newestConfig(seeds); source != nil {
		r.config = source.config
		found := r.place(seeds, source)
		inParallel(found, greet)
	}
	// The zxids are read together, and last, so that they can be compared.
	inParallel(r.Members, func(m *Member) { m.interview(target) })
	r.settle()
	r.judge()
	return r
}

func inParallel(members []*Member, work func(*Member)) {
	var group sync.WaitGroup
	for _, m := range members {
		group.Go(func() { work(m) })
	}
	group.Wait()
}

// greet opens a session, whose id begins with the low byte of the server's.
func (m *Member) greet(ctx context.Context, target remote.Target) {
	target.Servers = []string{m.Address}
	session, err := remote.Connect(ctx, target)
	if err != nil {
		m.Problem = err.Error()
		return
	}
	defer session.Close()
	defer session.Bind(ctx)()
	config, err := session.Read(protocol.ConfigPath, remote.Data)
	if err == nil && len(config.Data) > 0 {
		m.config, err = membership.Parse(config.Data)
	}
	if err != nil {
		m.Problem = err.Error()
		// A server that keeps its membership from this client has still granted the session.
		if !errors.Is(err, protocol.ErrAuthRequired) && !errors.Is(err, protocol.ErrNoAuth) {
			return
		}
	}
	m.granted, m.serverByte = true, byte(session.ID()>>56)
	// A standalone server may still hold the membership of an earlier life.
	if srvr, _ := target.FourLetterWord(m.Address, "srvr", target.Timeout); fields(srvr, ": ")["Mode"] == "standalone" {
		m.config, m.standalone = nil, true
	}
}

func newestConfig(seeds []*Member) (newest *Member) {
	for _, m := range seeds {
		if m.config != nil && (newest == nil || m.config.Version() > newest.config.Version()) {
			newest = m
		}
	}
	return newest
}

// place makes one row for each member, and returns those that no seed stands for.
func (r *Report) place(seeds []*Member, source *Member) (found []*Member) {
	r.Members = nil
	for _, server := range r.config.Servers() {
		m := Member{Address: clientAddress(server, source.Address)}
		i := slices.IndexFunc(seeds, func(seed *Member) bool { return seed.granted && !seed.standalone && seed.serverByte == byte(server.ID) })
		if i < 0 || r.sharesByte(server.ID) {
			i = slices.IndexFunc(seeds, func(seed *Member) bool { return seed.Address == m.Address })
		}
		if i >= 0 {
			m = *seeds[i]
		} else {
			found = append(found, &m)
		}
		m.ID = &server.ID
		r.Members = append(r.Members, &m)
	}
	return found
}

func (r *Report) sharesByte(id int64) bool {
	return slices.ContainsFunc(r.config.Servers(), func(s membership.Server) bool { return s.ID != id && byte(s.ID) == byte(id) })
}

// clientAddress fills in what a server's line leaves out from the address of
// the server that gave the line.
func clientAddress(server membership.Server, source string) string {
	host, port, _ := net.SplitHostPort(source)
	if server.ClientPort != 0 {
		port = strconv.Itoa(server.ClientPort)
	}
	hosts := []string{server.ClientHost}
	for _, address := range server.Addresses {
		hosts = append(hosts, address.Host)
	}
	if i := slices.IndexFunc(hosts, func(h string) bool { return h != "" && !net.ParseIP(h).IsUnspecified() }); i >= 0 {
		host = hosts[i]
	}
	return net.JoinHostPort(host, port)
}

// settle decides who serves, counting no server for another.
func (r *Report) settle() {
	uses, leaders, committing := map[string]int{}, 0, false
	for _, m := range r.Members {
		if uses[m.Address]++; m.Role == "leader" {
			leaders++
		}
		committing = committing || m.granted && !m.standalone
	}
	for _, m := range r.Members {
		switch alone := uses[m.Address] == 1; {
		case r.config == nil:
			m.Serving = m.granted && m.Role != ""
		case m.granted && (m.standalone || m.serverByte != byte(*m.ID) || !alone && r.sharesByte(*m.ID)):
			*m = Member{ID: m.ID, Address: "?", Problem: "its client address is not known; add it to --server"}
		case m.granted:
			m.Serving = m.Role != ""
		case m.Role == "leader" && alone && leaders == 1 && committing: // With leaderServes=no, its followers' sessions speak for it.
			m.Serving, m.Problem = true, ""
		}
	}
}
