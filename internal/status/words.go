package status

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/gozk/gozk/internal/remote"
	"github.com/gozk/gozk/protocol"
)

// interview asks srvr, which is always allowed, and mntr, which may not be.
func (m *Member) interview(target remote.Target) {
	srvr, err := target.FourLetterWord(m.Address, "srvr", target.Timeout)
	if err != nil {
		m.Problem = target.Cause(err)
		return
	}
	if m.readSrvr(srvr); m.Role != "" {
		mntr, _ := target.FourLetterWord(m.Address, "mntr", target.Timeout)
		m.Sessions = number(fields(mntr, "\t")["zk_global_sessions"])
	}
}

func (m *Member) readSrvr(text string) {
	srvr := fields(text, ": ")
	zxid := number(srvr["Zxid"])
	if m.answered = text != ""; srvr["Mode"] == "" || zxid == nil {
		if strings.Contains(text, "not currently serving") {
			m.Problem = "it runs, but is not part of a quorum"
		}
		m.Problem = cmp.Or(m.Problem, "it does not answer srvr")
		return
	}
	m.Role, m.zxid = srvr["Mode"], protocol.Zxid(*zxid)
	m.Zxid, m.Connections, m.Znodes = m.zxid.String(), number(srvr["Connections"]), number(srvr["Node count"])
	m.Version, _, _ = strings.Cut(srvr["Zookeeper version"], ",")
	if release, build, _ := strings.Cut(m.Version, "-"); build != "gozk" { // Apache's is a commit hash.
		m.Version = release
	}
	if latency := strings.Split(srvr["Latency min/avg/max"], "/"); len(latency) == 3 {
		if average, err := strconv.ParseFloat(latency[1], 64); err == nil && average >= 0 && average < 1e18 {
			m.LatencyMs = &average
		}
	}
}

func fields(text, separator string) map[string]string {
	values := map[string]string{}
	for line := range strings.Lines(text) {
		name, value, _ := strings.Cut(line, separator)
		values[name] = strings.TrimSpace(value)
	}
	return values
}

func number(text string) *int64 {
	if n, err := strconv.ParseInt(text, 0, 64); err == nil {
		return &n
	}
	return nil
}
