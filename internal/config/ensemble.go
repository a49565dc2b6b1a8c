package config

import (
	"errors"
	"io/fs"
	"math"
	"net"
	"net/netip"
	"strconv"
	"strings"

	"github.com/gozk/gozk/quorum/membership"
)

// maxIDWithTTL leaves the top byte 0xff of an ephemeral owner to mark TTL znodes.
const maxIDWithTTL = 254

// settleEnsemble decides between standalone and ensemble, who this server is,
// and where it listens.
func (l *loader) settleEnsemble() {
	members, file, ok := l.readMembers()
	var self membership.Server
	switch {
	case !ok:
		if len(l.memberLines) > 1 || !l.StandaloneEnabled {
			self = l.joinEnsemble(nil, file)
		}
	case members == nil:
		if !l.StandaloneEnabled {
			l.fail("standaloneEnabled", "is false, so expected at least one server.N line")
		}
	case len(members.Voters()) == 1 && l.StandaloneEnabled:
		self = l.standAlone(members)
	default:
		self = l.joinEnsemble(members, file)
	}
	client := l.settleClient(self)
	l.checkSecurePort(client)
	if l.Members != nil {
		l.checkSecurePort(self.PeerEndpoints()...)
		l.checkOwnPorts(self, client)
	}
}

// standAlone returns the lone server line if it is this server's, since its
// client port still applies.
func (l *loader) standAlone(members *membership.Config) membership.Server {
	if len(members.Servers()) > 1 {
		l.fail("standaloneEnabled", "expected false, since there are observers but only one participant")
	}
	self, err := l.readSelf(members)
	if err != nil && l.clientPort < 0 && l.DataDir != "" && members.Servers()[0].ClientPort != 0 {
		l.problems = append(l.problems, err)
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		l.Warnings = append(l.Warnings, err.Error())
	}
	return self
}

// joinEnsemble takes nil for members that could not be read.
func (l *loader) joinEnsemble(members *membership.Config, file string) (self membership.Server) {
	l.requireTicks("initLimit", l.InitLimit)
	l.requireTicks("syncLimit", l.SyncLimit)
	var err error
	if l.DataDir != "" {
		if self, err = l.readSelf(members); err != nil {
			l.problems = append(l.problems, err)
		}
	}
	if members == nil {
		return self
	}
	l.Members, l.ServerID = members, self.ID
	l.checkMembers(file)
	if role, ok := l.given["peerType"]; ok && self.Addresses != nil && strings.EqualFold(role.value, "observer") != self.Observer {
		l.warn(role, "has no effect: the server.%d line gives the role", self.ID)
	}
	if l.ReconfigEnabled && l.Path != "" {
		if l.NextMembers, err = l.readNext(members.Version()); err != nil {
			l.problems = append(l.problems, err)
		}
	}
	return self
}

func (l *loader) requireTicks(name string, ticks int) {
	if most := math.MaxInt32 / l.Tick.Milliseconds(); !l.has(name) || ticks == 0 || int64(ticks) > most {
		l.fail(name, "expected a number of ticks from 1 to %d in an ensemble", most)
	}
}

func (l *loader) checkMembers(file string) {
	if !l.MultiAddress {
		l.failIn(file, l.Members.CheckSingleAddresses())
	}
	if err := l.Members.CheckAddresses(); l.Members.Version() == 0 {
		l.failIn(file, err)
	} else if err != nil { // the ensemble committed it, and only a reconfig can change it
		l.Warnings = append(l.Warnings, file+": "+strings.ReplaceAll(err.Error(), "\n", "; "))
	}
	for _, s := range l.Members.Servers() {
		if l.TTLEnabled && s.ID > maxIDWithTTL {
			l.fail("extendedTypesEnabled", "expected server ids of at most %d, found server.%d", maxIDWithTTL, s.ID)
		}
	}
}

// settleClient merges clientPort and clientPortAddress with the end of this
// server's line.
func (l *loader) settleClient(self membership.Server) membership.Endpoint {
	client := membership.Endpoint{Use: "client port", Host: l.clientHost, Port: l.clientPort}
	if l.has("clientPortAddress") && !l.has("clientPort") {
		l.fail("clientPortAddress", "expected clientPort to be set as well")
	}
	if self.ClientPort != 0 {
		listed := membership.Endpoint{Use: client.Use, Host: self.ClientHost, Port: self.ClientPort}
		if client.Port >= 0 {
			l.compareClients(client, listed, self)
		}
		client = listed
	}
	if client.Port < 0 {
		if len(l.problems) == 0 && l.SecureClientAddress == "" {
			l.warn(entry{key: "clientPort", source: l.Path}, "is not set, so no client can connect")
		}
		return client
	}
	if client.Wildcard() {
		client.Host = ""
	}
	l.ClientAddress = net.JoinHostPort(client.Host, strconv.Itoa(client.Port))
	return client
}

func (l *loader) compareClients(static, listed membership.Endpoint, self membership.Server) {
	const disagrees = "disagrees with %s on the server.%d line"
	_, staticErr := netip.ParseAddr(static.Host)
	_, listedErr := netip.ParseAddr(listed.Host)
	switch {
	case static.Port != listed.Port:
		l.fail("clientPort", disagrees, self.Client(), self.ID)
	case static.Wildcard(), !listed.Wildcard() && static.Overlaps(listed):
	case listed.Wildcard(), staticErr == nil && listedErr == nil:
		l.fail("clientPortAddress", disagrees, self.Client(), self.ID)
	default: // only resolving the names could tell whether they agree
		l.warn(l.given["clientPortAddress"], "has no effect: the server.%d line gives %s", self.ID, self.Client())
	}
}

// checkOwnPorts finds the clashes that involve keys outside the server lines.
func (l *loader) checkOwnPorts(self membership.Server, client membership.Endpoint) {
	master := membership.Endpoint{Use: "observerMasterPort", Port: l.ObserverMasterPort}
	if master.Port > math.MaxUint16 {
		l.fail(master.Use, "expected a port of at most %d, found %d", math.MaxUint16, master.Port)
	}
	if master.Port != 0 && master.Overlaps(client) {
		l.fail(master.Use, "clashes with the %v", client)
	}
	for _, peer := range self.PeerEndpoints() {
		if master.Overlaps(peer) {
			l.fail(master.Use, "clashes with the %v of server.%d", peer, self.ID)
		}
		alreadyReported := self.ClientPort != 0 && client.Overlaps(peer)
		if l.ListenOnAllIPs {
			peer.Host = ""
		}
		if !alreadyReported && client.Overlaps(peer) {
			l.fail("clientPort", "clashes with the %v of server.%d", peer, self.ID)
		}
	}
}
