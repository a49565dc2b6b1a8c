package admin

import (
	"fmt"
	"net"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	"github.com/gozk/gozk/internal/latency"
	"github.com/gozk/gozk/internal/replica"
	"github.com/gozk/gozk/internal/server"
	"github.com/gozk/gozk/internal/version"
	"github.com/gozk/gozk/quorum/membership"
)

var capital = regexp.MustCompile(`[A-Z]`)

func (c *call) configuration() object {
	reply := object{}
	for _, f := range c.service.Settings() {
		if f.Name != "secureClientPort" && !strings.HasSuffix(f.Name, "Size") {
			reply[strings.ToLower(capital.ReplaceAllString(f.Name, "_$0"))] = f.Value
		}
	}
	return reply
}

// initialConfiguration gives the effective settings, whose secrets are masked, and not the file.
func (c *call) initialConfiguration() object {
	var text strings.Builder
	for _, setting := range c.service.Config.Settings {
		fmt.Fprintf(&text, "%s=%s\n", setting.Key, setting.Value)
	}
	return object{"initial_configuration": text.String()}
}

func (c *call) systemProperties() object {
	reply := objectOf(server.Environment())
	for _, setting := range c.service.Config.Settings {
		reply["zookeeper."+setting.Key] = setting.Value
	}
	return reply
}

func (c *call) addConnections(reply object) object {
	lists := map[bool][]object{false: {}, true: {}}
	for _, k := range c.service.Clients() {
		lists[k.Secure] = append(lists[k.Secure], object{
			"remote_socket_address": k.Address.String(), "interest_ops": 1, "outstanding_requests": k.Outstanding,
			"packets_received": k.Received, "packets_sent": k.Sent, "session_id": k.Session, "last_operation": k.LastOperation(),
			"established": k.Established, "session_timeout": k.TimeoutMs, "last_cxid": k.LastXid, "last_zxid": int64(k.LastZxid),
			"last_response_time": k.LastReply, "last_latency": k.LastLatency.Milliseconds(), "min_latency": k.MinLatency.Milliseconds(),
			"avg_latency": k.AverageLatency().Milliseconds(), "max_latency": k.MaxLatency.Milliseconds(),
		})
	}
	reply["connections"], reply["secure_connections"] = lists[false], lists[true]
	return reply
}

func (c *call) dirs() object {
	snapshots, logs := c.service.Replica.DiskUse()
	return object{"datadir_size": snapshots, "logdir_size": logs}
}

func (c *call) dump() object {
	expiries := map[int64][]int64{}
	for id, deadline := range c.service.Replica.Deadlines() {
		expiries[deadline.Milliseconds()] = append(expiries[deadline.Milliseconds()], id)
	}
	return object{"expiry_time_to_session_ids": expiries, "session_id_to_ephemeral_paths": c.service.Ephemerals()}
}

func (c *call) hash() object {
	return object{"digests": []object{{"zxid": int64(c.DigestZxid), "digest": int64(c.Digest)}}}
}

func (c *call) traceMask() object { return object{"tracemask": c.service.TraceMask()} }

func (c *call) setTraceMask() object {
	mask, err := strconv.ParseInt(c.request.FormValue("traceMask"), 10, 64)
	if err != nil {
		return c.fail(http.StatusOK, "traceMask must be a whole number")
	}
	c.service.SetTraceMask(mask)
	return c.traceMask()
}

func (c *call) serverStats() object {
	t, dirs := &c.Traffic, c.dirs()
	reply := object{
		"version": version.Long(), "read_only": c.Mode == replica.ReadOnly, "node_count": c.Znodes,
		"server_stats": object{
			"packets_sent": t.Sent, "packets_received": t.Received, "outstanding_requests": t.Outstanding,
			"min_latency": t.MinLatency.Milliseconds(), "avg_latency": server.Fraction(latency.Milliseconds(t.AverageLatency())),
			"max_latency": t.MaxLatency.Milliseconds(), "provider_null": false,
			"data_dir_size": dirs["datadir_size"], "log_dir_size": dirs["logdir_size"], "last_processed_zxid": int64(c.Zxid),
			"server_state": c.Mode.String(), "num_alive_client_connections": c.Connections, "uptime": c.Uptime.Milliseconds(),
		},
	}
	if c.Mode == replica.Leader {
		reply["proposal_stats"] = object{"last_buffer_size": c.Proposals.Last, "min_buffer_size": c.Proposals.Min, "max_buffer_size": c.Proposals.Max}
	}
	return reply
}

func (c *call) watchSummary() object {
	connections, paths, watches := c.service.WatchSummary()
	return object{"num_connections": connections, "num_paths": paths, "num_total_watches": watches}
}

func (c *call) leader() object {
	if c.Members == nil {
		return c.fail(http.StatusOK, "server is not initialized")
	}
	reply := object{"is_leader": c.Mode == replica.Leader, "leader_id": c.LeaderID, "leader_ip": ""}
	if leader, _ := c.Members.Server(c.LeaderID); len(leader.Addresses) > 0 {
		reply["leader_ip"] = leader.Addresses[0].Host
	}
	return reply
}

func (c *call) observers() object {
	observers := []object{}
	for _, l := range c.Learners {
		if l.Observer && l.Synced {
			observers = append(observers, object{"sid": l.ID})
		}
	}
	return object{"synced_observers": len(observers), "observers": observers}
}

func (c *call) votingView() object {
	view := map[int64]object{}
	if c.Members != nil {
		for _, id := range c.Members.Voters() {
			member, _ := c.Members.Server(id)
			quorum, election := peerAddresses(member)
			view[id] = object{"server_addresses": quorum, "election_addresses": election, "client_address": member.Client(), "learner_type": "participant"}
		}
	}
	return object{"current_config": view}
}

func peerAddresses(member membership.Server) (quorum, election []string) {
	for _, address := range member.Addresses {
		quorum, election = append(quorum, address.Quorum()), append(election, address.Election())
	}
	return quorum, election
}

func (c *call) zabState() object {
	if c.Members == nil {
		return object{"voting": false, "zabstate": ""}
	}
	self, _ := c.Members.Server(c.ID)
	quorum, election := peerAddresses(self)
	return object{
		"myid": c.ID, "is_leader": c.Mode == replica.Leader, "voting": c.Members.IsVoter(c.ID), "zabstate": c.ZabState(),
		"quorum_address": describeAddresses(quorum), "election_address": describeAddresses(election), "client_address": self.Client(),
		"last_zxid": c.Zxid.String(), "zab_epoch": c.Zxid.Epoch(), "zab_counter": c.Zxid.Counter(),
	}
}

// describeAddresses leaves out which of them are reachable, since nothing probes them.
func describeAddresses(addresses []string) object {
	hosts, ports := []string{}, []int{}
	reply := object{"all_addresses": append([]string{}, addresses...), "empty": len(addresses) == 0}
	for _, address := range addresses {
		host, port, _ := net.SplitHostPort(address)
		number, _ := strconv.Atoi(port)
		hosts, ports = append(hosts, host), append(ports, number)
	}
	if len(addresses) > 0 {
		reply["one"] = addresses[0]
	}
	reply["all_host_strings"], reply["all_ports"] = hosts, ports
	return reply
}
