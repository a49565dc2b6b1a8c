package node

import (
	"fmt"

	"github.com/rs/zerolog"

	"github.com/gozk/gozk/internal/peer"
	"github.com/gozk/gozk/internal/replica"
	"github.com/gozk/gozk/internal/server"
	"github.com/gozk/gozk/quorum/membership"
)

// clientPort keeps the client listener where the membership says it is.
type clientPort struct {
	replica.MembersFile
	id      int64
	sockets peer.Sockets
	server  *server.Server
	log     zerolog.Logger
	// named is this server's client address in the last membership.
	named string
}

func (p *clientPort) listen(address string) error {
	if address == "" {
		return nil
	}
	p.server.CloseListener() // the new address may have the same port
	listener, err := p.sockets.Listen(address)
	if err != nil {
		return fmt.Errorf("cannot open the client port %s: %w", address, err)
	}
	p.server.Serve(listener)
	return nil
}

func (p *clientPort) namedIn(members *membership.Config) string {
	if members != nil {
		if self, ok := members.Server(p.id); ok && self.ClientPort != 0 {
			return self.Client()
		}
	}
	return p.named
}

// SaveMembers also moves the listener, if a reconfig moved this server's port.
// Connections to the old port stay open.
func (p *clientPort) SaveMembers(members *membership.Config) error {
	if address := p.namedIn(members); address != p.named {
		p.named = address
		if err := p.listen(address); err != nil {
			p.log.Error().Err(err).Msg("accepting no new clients")
		}
	}
	return p.MembersFile.SaveMembers(members)
}
