package server

import (
	"bufio"
	"fmt"
	"maps"
	"slices"

	"github.com/gozk/gozk/internal/latency"
	"github.com/gozk/gozk/internal/replica"
	"github.com/gozk/gozk/internal/termtext"
	"github.com/gozk/gozk/internal/version"
	"github.com/gozk/gozk/protocol"
)

// An answer writes one four-letter word. Readers parse these by position and
// by pattern, so every blank matters.
type answer struct {
	*Report
	server *Server
	out    *bufio.Writer
}

func (a *answer) printf(format string, args ...any) { fmt.Fprintf(a.out, format, args...) }

func (a *answer) list(format string, fields []Field) {
	for _, f := range fields {
		a.printf(format, f.Name, f.Value)
	}
}

func (a *answer) isro() {
	switch a.server.Replica.Status().Mode {
	case replica.Down:
		a.printf("null")
	case replica.ReadOnly:
		a.printf("ro")
	default:
		a.printf("rw")
	}
}

func (a *answer) envi() {
	a.printf("Environment:\n")
	a.list("%s=%v\n", Environment())
}

func (a *answer) gtmk() { a.printf("%d", a.server.TraceMask()) }

func (a *answer) mntr() { a.list("zk_%s\t%v\n", a.Monitor()) }

func (a *answer) srvr() {
	a.printf("Zookeeper version: %s\n", version.Long())
	a.totals()
}

func (a *answer) stat() {
	a.printf("Zookeeper version: %s\nClients:\n", version.Long())
	for _, c := range a.server.Clients() {
		a.client(c)
		a.printf(")\n")
	}
	a.printf("\n")
	a.totals()
}

func (a *answer) totals() {
	t := &a.Traffic
	a.printf("Latency min/avg/max: %d/%.4f/%d\n", t.MinLatency.Milliseconds(), latency.Milliseconds(t.AverageLatency()), t.MaxLatency.Milliseconds())
	a.printf("Received: %d\nSent: %d\nConnections: %d\nOutstanding: %d\n", t.Received, t.Sent, a.Connections, t.Outstanding)
	a.printf("Zxid: %v\nMode: %v\nNode count: %d\n", a.Zxid, a.Mode, a.Znodes)
	if a.Mode == replica.Leader {
		a.printf("Proposal sizes last/min/max: %d/%d/%d\n", a.Proposals.Last, a.Proposals.Min, a.Proposals.Max)
	}
}

func (a *answer) client(c *Client) {
	a.printf(" /%v[1](queued=%d,recved=%d,sent=%d", c.Address, c.Outstanding, c.Received, c.Sent)
}

// cons leaves out connections with no session, such as the one that asks:
// go-zookeeper takes their short lines for a failure.
func (a *answer) cons() {
	for _, c := range a.server.Clients() {
		if c.Session == 0 {
			continue
		}
		a.client(c)
		a.printf(",sid=%s,lop=%s,est=%d,to=%d,lcxid=0x%x,lzxid=%v,lresp=%d,llat=%d,minlat=%d,avglat=%d,maxlat=%d)\n",
			protocol.SessionName(c.Session), c.LastOperation(), c.Established, c.TimeoutMs, c.LastXid, c.LastZxid, c.LastReply,
			c.LastLatency.Milliseconds(), c.MinLatency.Milliseconds(), c.AverageLatency().Milliseconds(), c.MaxLatency.Milliseconds())
	}
	a.printf("\n")
}

// LastOperation returns Apache's abbreviation for the last request answered.
func (c *Client) LastOperation() string {
	if c.LastOp.IsCreate() {
		return "CREA"
	}
	if name, ok := map[protocol.Opcode]string{
		0: "SESS", protocol.OpPing: "PING", protocol.OpMulti: "MULT", protocol.OpMultiRead: "MLTR", protocol.OpDelete: "DELE",
		protocol.OpSetData: "SETD", protocol.OpReconfig: "RECO", protocol.OpSetACL: "SETA", protocol.OpCloseSession: "CLOS",
		protocol.OpSync: "SYNC", protocol.OpCheck: "CHEC", protocol.OpExists: "EXIS", protocol.OpGetData: "GETD",
		protocol.OpSetWatches: "SETW", protocol.OpSetWatches2: "SETW", protocol.OpAddWatch: "ADDW", protocol.OpGetACL: "GETA",
		protocol.OpGetChildren: "GETC", protocol.OpGetChildren2: "GETC", protocol.OpGetAllChildrenNumber: "GETACN",
		protocol.OpCheckWatches: "CHKW", protocol.OpRemoveWatches: "REMW", protocol.OpWhoAmI: "HOMI", protocol.OpGetEphemerals: "GETE",
	}[c.LastOp]; ok {
		return name
	}
	return "NA"
}

func (a *answer) conf() {
	a.list("%s=%v\n", a.server.Settings())
	if a.Members != nil {
		a.list("%s=%v\n", a.server.ensembleSettings(a.Report))
		a.printf("membership: \n%s", a.Members.Text())
	}
}

func (a *answer) dirs() {
	snapshots, logs := a.server.Replica.DiskUse()
	a.printf("datadir_size: %d\nlogdir_size: %d\n", snapshots, logs)
}

func (a *answer) hash() { a.printf("%x: %d\n", uint64(a.DigestZxid), int64(a.Digest)) }

func (a *answer) dump() {
	timeouts, owned := a.server.Hub.Timeouts(), a.server.Ephemerals()
	a.printf("SessionTracker dump:\nGlobal Sessions(%d):\n", len(timeouts))
	for _, id := range slices.Sorted(maps.Keys(timeouts)) {
		a.printf("%s\t%dms\n", protocol.SessionName(id), timeouts[id])
	}
	a.printf("ephemeral nodes dump:\nSessions with Ephemerals (%d):\n", len(owned))
	a.pathsBySession("%s:\n", owned)
	a.printf("Connections dump:\n")
	for _, c := range a.server.Clients() {
		a.printf("\tip: /%v sessionId: %s\n", c.Address, protocol.SessionName(c.Session))
	}
}

func (a *answer) pathsBySession(heading string, paths map[int64][]string) {
	for _, id := range slices.Sorted(maps.Keys(paths)) {
		a.printf(heading, protocol.SessionName(id))
		for _, path := range paths[id] {
			a.printf("\t%s\n", termtext.Line(path))
		}
	}
}

func (a *answer) wchs() {
	connections, paths, watches := a.server.WatchSummary()
	a.printf("%d connections watching %d paths\nTotal watches:%d\n", connections, paths, watches)
}

func (a *answer) wchc() {
	a.pathsBySession("%s\n", a.server.WatchesBySession())
	a.printf("\n")
}

func (a *answer) wchp() {
	watches := a.server.WatchesByPath()
	for _, path := range slices.Sorted(maps.Keys(watches)) {
		a.printf("%s\n", termtext.Line(path))
		for _, id := range watches[path] {
			a.printf("\t%s\n", protocol.SessionName(id))
		}
	}
	a.printf("\n")
}

func (a *answer) crst() {
	a.server.ResetStats(false)
	a.printf("Connection stats reset.\n")
}

func (a *answer) srst() {
	a.server.ResetStats(true)
	a.printf("Server stats reset.\n")
}
