package nemesis

import (
	"fmt"
	"strings"
	"time"

	"github.com/gozk/gozk/protocol"
)

func removeServer(s *strike) (string, error) {
	victim := s.victims()[0]
	return s.describe(victim) + s.reconfigure(protocol.Reconfig{Leaving: fmt.Append(nil, victim.ID)}), nil
}

func demoteServer(s *strike) (string, error) {
	victim := s.victims()[0]
	var lines []string
	for _, server := range s.Servers {
		lines = append(lines, server.ServerLine())
	}
	lines[victim.ID-1] = strings.Replace(victim.ServerLine(), "participant", "observer", 1)
	return s.describe(victim) + s.reconfigure(protocol.Reconfig{NewMembers: []byte(strings.Join(lines, ","))}), nil
}

// reconfigure at times does not wait, so that the next fault meets a change in
// flight. Under another fault it may fail, which is no error.
func (s *strike) reconfigure(change protocol.Reconfig) string {
	wait := shuffle(s.random, []time.Duration{2 * time.Millisecond, time.Second, time.Second})[0]
	if err := s.Reconfigure(s.ctx, s.victims()[0], change, wait); err != nil {
		return fmt.Sprintf(" (unconfirmed: %v)", err)
	}
	return ""
}
