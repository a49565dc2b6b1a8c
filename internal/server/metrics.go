package server

import (
	"strconv"
	"strings"

	"github.com/gozk/gozk/internal/latency"
	"github.com/gozk/gozk/internal/replica"
	"github.com/gozk/gozk/internal/version"
)

// A Metric is one number under Apache's name. Times are in milliseconds.
type Metric struct {
	Name, Help string
	Value      float64
	Counter    bool
	// Fractional is set unless the value is always a whole number.
	Fractional bool
}

// A Fraction always prints with a point, since readers such as Telegraf take a
// field's type from its text, and a database refuses a change of type.
type Fraction float64

func (f Fraction) String() string {
	text := strconv.FormatFloat(float64(f), 'f', -1, 64)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return text
}

// MarshalJSON implements [encoding/json.Marshaler].
func (f Fraction) MarshalJSON() ([]byte, error) { return []byte(f.String()), nil }

// A Timing is one of Apache's summaries.
type Timing struct {
	Name, Help string
	*latency.Histogram
}

func gauge[T int | int64 | float64](name string, value T, help string) Metric {
	return Metric{Name: name, Help: help, Value: float64(value)}
}

func counter(name string, value int64, help string) Metric {
	return Metric{Name: name, Help: help, Value: float64(value), Counter: true}
}

// Metrics returns the numbers that mntr and Prometheus share.
func (r *Report) Metrics() []Metric {
	t := &r.Traffic
	metrics := []Metric{
		{Name: "avg_latency", Help: "Mean time to answer a request, in milliseconds.", Value: float64(t.AverageLatency().Microseconds()) / 1000, Fractional: true},
		gauge("max_latency", t.MaxLatency.Milliseconds(), "Longest time to answer a request, in milliseconds."),
		gauge("min_latency", t.MinLatency.Milliseconds(), "Shortest time to answer a request, in milliseconds."),
		gauge("packets_received", t.Received, "Requests from clients."),
		gauge("packets_sent", t.Sent, "Replies and events to clients."),
		gauge("num_alive_connections", r.Connections, "Open client connections."),
		gauge("outstanding_requests", t.Outstanding, "Requests that wait for an answer."),
		gauge("znode_count", r.Znodes, "Znodes in the tree."),
		gauge("watch_count", r.Watches, "Watches on this server."),
		gauge("ephemerals_count", r.Ephemerals, "Ephemeral znodes."),
		gauge("approximate_data_size", r.DataSize, "Bytes in all paths and data."),
		gauge("global_sessions", r.Sessions, "Sessions of the whole ensemble."),
		gauge("local_sessions", r.LocalSessions, "Sessions that only this server knows."),
		gauge("uptime", r.Uptime.Milliseconds(), "Milliseconds since the server started."),
		counter("connection_rejected", r.Refused, "Connections refused for maxClientCnxns or maxCnxns."),
		counter("digest_mismatches_count", r.DigestMismatches, "Transactions after which the tree differed from the leader's."),
	}
	metrics = append(metrics, descriptorMetrics()...)
	if r.Members == nil {
		return metrics
	}
	metrics = append(metrics,
		gauge("quorum_size", len(r.Members.Voters()), "Voters in the ensemble."),
		counter("looking_count", r.Outages+1, "Times that the server began to look for a leader."))
	followers, nonVoters, observers := r.SyncedLearners()
	if r.Mode == replica.Leader || len(r.Learners) > 0 {
		metrics = append(metrics, gauge("synced_observers", observers, "Observers that this server keeps up to date."))
	}
	if r.Mode == replica.Leader {
		metrics = append(metrics,
			gauge("learners", len(r.Learners), "Followers and observers that are connected."),
			gauge("synced_followers", followers+nonVoters, "Followers that are up to date."),
			gauge("synced_non_voting_followers", nonVoters, "Followers that are up to date and have no vote."),
			gauge("pending_syncs", r.PendingSyncs, "Syncs and session moves that wait for the leader to answer."),
			gauge("leader_uptime", r.InMode.Milliseconds(), "Milliseconds since this server began to lead."),
			gauge("last_proposal_size", r.Proposals.Last, "Bytes in the last proposal."),
			gauge("min_proposal_size", r.Proposals.Min, "Bytes in the smallest proposal."),
			gauge("max_proposal_size", r.Proposals.Max, "Bytes in the largest proposal."))
	}
	return metrics
}

// SyncedLearners counts the servers that this one keeps up to date.
func (r *Report) SyncedLearners() (voters, nonVoters, observers int) {
	for _, l := range r.Learners {
		switch {
		case !l.Synced:
		case l.Observer:
			observers++
		case r.Members.IsVoter(l.ID):
			voters++
		default:
			nonVoters++
		}
	}
	return voters, nonVoters, observers
}

// Timings returns the summaries that mntr and Prometheus share.
func (r *Report) Timings() []Timing {
	return []Timing{
		{"readlatency", "Milliseconds to answer a request that changes nothing.", &r.Traffic.Reads},
		{"updatelatency", "Milliseconds to answer a write.", &r.Traffic.Writes},
		{"fsynctime", "Milliseconds to write and sync a batch of the log.", &r.Syncs},
		{"snapshottime", "Milliseconds to write a snapshot.", &r.Snapshots},
		{"election_time", "Milliseconds from losing a quorum to serving again.", &r.Elections},
	}
}

// Monitor returns the lines of mntr, without their prefix.
func (r *Report) Monitor() []Field {
	fields := []Field{{"version", version.Long()}, {"server_state", r.Mode.String()}}
	if r.Members != nil {
		fields = append(fields, Field{"peer_state", r.PeerState() + " - " + r.ZabState()})
	}
	for _, m := range r.Metrics() {
		if m.Fractional {
			fields = append(fields, Field{m.Name, Fraction(m.Value)})
		} else {
			fields = append(fields, Field{m.Name, int64(m.Value)})
		}
	}
	for _, t := range r.Timings() {
		count := t.Count()
		fields = append(fields, Field{"avg_" + t.Name, Fraction(t.Sum.Microseconds()/max(count, 1)) / 1000},
			Field{"cnt_" + t.Name, count}, Field{"sum_" + t.Name, t.Sum.Milliseconds()})
	}
	return fields
}

// PeerState names the server's role as Apache's quorum peer does.
func (r *Report) PeerState() string {
	switch r.Mode {
	case replica.Leader:
		return "leading"
	case replica.Follower:
		return "following"
	case replica.Observer:
		return "observing"
	default:
		return "looking"
	}
}

// ZabState names the phase of Zab. Discovery counts as synchronization.
func (r *Report) ZabState() string {
	switch {
	case r.Mode >= replica.Leader:
		return "broadcast"
	case r.Searching:
		return "election"
	default:
		return "synchronization"
	}
}
