package status

import (
	"slices"

	"github.com/gozk/gozk/internal/remote"
	"github.com/gozk/gozk/quorum/membership"
)

// Glance asks each member only for srvr. Unlike Survey it writes nothing, so it
// takes a member's word that it serves. Source is the client address of the
// server that gave the membership.
func Glance(target remote.Target, members *membership.Config, source string) []*Member {
	r := &Report{}
	for _, server := range members.Servers() {
		r.Members = append(r.Members, &Member{ID: &server.ID, Address: clientAddress(server, source)})
	}
	inParallel(r.Members, func(m *Member) {
		if srvr, err := target.FourLetterWord(m.Address, "srvr", target.Timeout); err != nil {
			m.Problem = target.Cause(err)
		} else {
			m.readSrvr(srvr)
		}
		m.Serving = m.Role != ""
	})
	if i := slices.IndexFunc(r.Members, func(m *Member) bool { return m.Role == "leader" }); i >= 0 {
		r.measureLag(r.Members[i].zxid)
	}
	return r.Members
}
