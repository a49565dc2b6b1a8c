package kerberos

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jcmturner/gokrb5/v8/crypto"
	"github.com/jcmturner/gokrb5/v8/iana"
	"github.com/jcmturner/gokrb5/v8/iana/asnAppTag"
	"github.com/jcmturner/gokrb5/v8/iana/flags"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/iana/msgtype"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/types"

	"github.com/gozk/gozk/internal/sasl"
)

type server struct {
	*account
	replays replayCache
}

// Server implements [sasl.Kerberos].
func (Mechanism) Server(login sasl.KerberosLogin) (sasl.Server, string, error) {
	a, err := openAccount(login)
	if err != nil {
		return nil, "", err
	}
	return &server{account: a}, cmp.Or(a.conf.LibDefaults.DefaultRealm, a.realm), nil
}

func (s *server) Accept(remote netip.Addr, admit func(string) error) sasl.Step {
	var (
		context securityContext
		name    string
	)
	finish := func(token []byte) ([]byte, stage, error) { //nolint:unparam // a stage
		if err := context.checkNoLayer(token); err != nil {
			return nil, nil, err
		}
		return nil, nil, admit(name)
	}
	offer := func([]byte) ([]byte, stage, error) {
		reply, err := context.chooseNoLayer()
		return reply, finish, err
	}
	return stage(func(token []byte) ([]byte, stage, error) {
		request, err := s.verify(token, remote)
		if err != nil {
			return nil, nil, err
		}
		// Only the ticket is the KDC's word; the client wrote the authenticator.
		ticket, proof := request.Ticket.DecryptedEncPart, request.Authenticator
		name = ticket.CName.PrincipalNameString() + "@" + ticket.CRealm
		context = securityContext{key: ticket.Key, flags: sentByAcceptor, sequence: proof.SeqNumber}
		if len(proof.SubKey.KeyValue) > 0 {
			context.key = proof.SubKey
		}
		if !types.IsFlagSet(&request.APOptions, flags.APOptionMutualRequired) {
			return offer(nil)
		}
		reply, err := mutualReply(proof, ticket.Key)
		return reply, offer, err
	}).steps()
}

func (s *server) verify(token []byte, remote netip.Addr) (*messages.APReq, error) {
	message, err := unframe(requestToken, token)
	if err != nil {
		return nil, err
	}
	var request messages.APReq
	if request.Unmarshal(message) != nil {
		return nil, errors.New("malformed Kerberos request")
	}
	keys, err := s.keys()
	if err != nil {
		return nil, err
	}
	skew := s.conf.LibDefaults.Clockskew
	if ok, err := request.Verify(keys, skew, types.HostAddressFromNetIP(remote.AsSlice()), nil); !ok {
		return nil, fmt.Errorf("bad Kerberos ticket: %.400q", fmt.Sprint(err))
	}
	if slices.ContainsFunc(request.Ticket.DecryptedEncPart.CName.NameString, func(s string) bool { return strings.ContainsAny(s, "/@") }) {
		return nil, errors.New("a component of the principal holds / or @, so it could pass for another")
	}
	return &request, s.replays.add(request.EncryptedAuthenticator.Cipher, 2*skew)
}

func mutualReply(proof types.Authenticator, key types.EncryptionKey) ([]byte, error) {
	part, err := marshal(messages.EncAPRepPart{CTime: proof.CTime, Cusec: proof.Cusec, SequenceNumber: proof.SeqNumber}, asnAppTag.EncAPRepPart)
	if err != nil {
		return nil, err
	}
	encrypted, err := crypto.GetEncryptedData(part, key, keyusage.AP_REP_ENCPART, 0)
	if err != nil {
		return nil, err
	}
	reply, err := marshal(messages.APRep{PVNO: iana.PVNO, MsgType: msgtype.KRB_AP_REP, EncPart: encrypted}, asnAppTag.APREP)
	return frame(replyToken, reply), err
}

// maxRemembered bounds each generation of a replay cache.
const maxRemembered = 1 << 20

// A replayCache remembers authenticators for as long as their time is acceptable.
type replayCache struct {
	mu           sync.Mutex
	newer, older map[[16]byte]bool
	since        time.Time
}

func (c *replayCache) add(authenticator []byte, keep time.Duration) error {
	sum := sha256.Sum256(authenticator)
	key := [16]byte(sum[:])
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.newer == nil || time.Since(c.since) > keep {
		c.newer, c.older, c.since = map[[16]byte]bool{}, c.newer, time.Now()
	}
	switch {
	case c.newer[key] || c.older[key]:
		return errors.New("replayed Kerberos ticket")
	case len(c.newer) >= maxRemembered:
		return errors.New("too many recent Kerberos logins to tell a replay")
	}
	c.newer[key] = true
	return nil
}
