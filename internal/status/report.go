// Package status asks the members of any ZooKeeper ensemble how they are.
//
// A member counts as serving only if it grants a session. That takes a write
// which a quorum commits and the member applies, so neither a stale member nor a
// leader that is cut off can pass.
package status

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gozk/gozk/protocol"
	"github.com/gozk/gozk/quorum/membership"
)

// Health is the verdict on an ensemble.
type Health string

// The verdicts.
const (
	Healthy     Health = "healthy"
	Degraded    Health = "degraded"
	Down        Health = "down"
	Unreachable Health = "unreachable"
)

// A Report describes an ensemble or a standalone server.
type Report struct {
	Health  Health    `json:"health"`
	Verdict string    `json:"verdict"`
	Members []*Member `json:"members"`

	config *membership.Config // nil if there is none, or none was found
}

// A Member is one server. What is not known of it is nil or empty.
type Member struct {
	ID      *int64 `json:"id"`
	Address string `json:"address"`
	Serving bool   `json:"serving"`
	Problem string `json:"problem,omitempty"`
	Role    string `json:"role,omitempty"`
	Version string `json:"version,omitempty"`
	Zxid    string `json:"zxid,omitempty"`
	// Lag counts the transactions by which it trails the leader.
	Lag         *int64   `json:"lag"`
	Connections *int64   `json:"connections"`
	Sessions    *int64   `json:"sessions"` // of the whole ensemble
	Znodes      *int64   `json:"znodes"`
	LatencyMs   *float64 `json:"averageLatencyMs"`

	zxid     protocol.Zxid
	answered bool
	// What a session showed, if one was granted.
	granted    bool
	standalone bool
	serverByte byte
	config     *membership.Config
}

func (r *Report) judge() {
	var serving, out []*Member
	for _, m := range r.Members {
		if m.Serving {
			serving = append(serving, m)
		} else {
			out = append(out, m)
		}
	}
	leaders := slices.DeleteFunc(slices.Clone(serving), func(m *Member) bool { return m.Role != "leader" })
	if len(leaders) == 1 {
		r.measureLag(leaders[0].zxid)
	}
	switch {
	case !slices.ContainsFunc(r.Members, func(m *Member) bool { return m.answered || m.granted }):
		r.Health, r.Verdict = Unreachable, "no server answers: "+r.Members[0].Address+": "+r.Members[0].Problem
	case len(serving) == 0:
		r.Health, r.Verdict = Down, "no server that was asked serves clients"
	case len(out) > 0:
		r.Health, r.Verdict = Degraded, fmt.Sprintf("%d of %d servers serve clients (not %s); %s", len(serving), len(r.Members), names(out), r.margin())
	case r.config == nil && len(serving) == 1 && serving[0].standalone:
		r.Health, r.Verdict = Healthy, "a standalone server"
	case r.config == nil:
		r.Health, r.Verdict = Degraded, r.margin()
	case len(leaders) != 1:
		r.Health, r.Verdict = Degraded, fmt.Sprintf("there are %d leaders: an election is under way, or these are not one ensemble", len(leaders))
	default:
		r.Health, r.Verdict = Healthy, fmt.Sprintf("all %d servers serve clients; %s", len(serving), r.margin())
	}
}

func (r *Report) measureLag(leader protocol.Zxid) {
	for _, m := range r.Members {
		if m.Serving && m.zxid.Epoch() == leader.Epoch() {
			m.Lag = new(max(int64(leader-m.zxid), 0))
		}
	}
}

func (r *Report) margin() string {
	if r.config == nil {
		return "none that was asked names an ensemble in " + protocol.ConfigPath
	}
	needed := slices.DeleteFunc(slices.Clone(r.Members), func(m *Member) bool { return !m.Serving || r.quorumWithout(*m.ID) })
	if len(needed) == 0 {
		return "any one can stop"
	}
	return "the quorum is lost if " + strings.ReplaceAll(names(needed), ", ", " or ") + " stops"
}

func (r *Report) quorumWithout(stopped int64) bool {
	return r.config.IsQuorum(func(id int64) bool {
		return id != stopped && slices.ContainsFunc(r.Members, func(m *Member) bool { return m.Serving && *m.ID == id })
	})
}

// CanStop reports whether a quorum would serve without a member, and why.
func (r *Report) CanStop(id int64) (ok bool, reason string) {
	if r.config == nil {
		return false, r.Verdict
	}
	if _, member := r.config.Server(id); !member {
		return false, "it is not a member; those are " + names(r.Members)
	}
	others := slices.DeleteFunc(slices.Clone(r.Members), func(m *Member) bool {
		return !m.Serving || *m.ID == id || !r.config.IsVoter(*m.ID)
	})
	if !r.quorumWithout(id) {
		return false, "the other voters that serve (" + names(others) + ") are no quorum"
	}
	return true, "the other voters that serve (" + names(others) + ") are a quorum"
}

func names(members []*Member) string {
	if len(members) == 0 {
		return "none"
	}
	list := make([]string, len(members))
	for i, m := range members {
		if list[i] = m.Address; m.ID != nil {
			list[i] = strconv.FormatInt(*m.ID, 10)
		}
	}
	return strings.Join(list, ", ")
}
