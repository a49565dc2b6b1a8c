package membership

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Text returns c as Apache writes it in votes and in /zookeeper/config.
func (c *Config) Text() []byte {
	return fmt.Appendf(c.appendMembers(nil), "version=%x", uint64(c.version))
}

func (c *Config) appendMembers(b []byte) []byte {
	for _, s := range c.servers {
		b = fmt.Appendf(b, "server.%d=%s\n", s.ID, s.text())
	}
	if c.layout.isMajority() {
		return b
	}
	for _, name := range slices.Sorted(maps.Keys(c.layout.members)) {
		var ids []string
		for _, id := range c.layout.members[name] {
			ids = append(ids, strconv.FormatInt(id, 10))
		}
		b = fmt.Appendf(b, "group.%d=%s\n", name, strings.Join(ids, ":"))
	}
	weighed := slices.AppendSeq(c.Voters(), maps.Keys(c.layout.weights))
	slices.Sort(weighed)
	for _, id := range slices.Compact(weighed) {
		b = fmt.Appendf(b, "weight.%d=%d\n", id, c.layout.weight(id))
	}
	return b
}

func (s Server) text() string {
	var addresses []string
	for _, a := range s.Addresses {
		addresses = append(addresses, fmt.Sprintf("%s:%d", hostPort(javaHost(a.Host), a.QuorumPort), a.ElectionPort))
	}
	role := participant
	if s.Observer {
		role = observer
	}
	text := strings.Join(addresses, "|") + ":" + role
	if s.ClientPort != 0 {
		text += ";" + hostPort(javaHost(s.ClientHost), s.ClientPort)
	}
	return text
}
