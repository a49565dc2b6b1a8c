package kerberos

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"sync"

	krb "github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/crypto"
	"github.com/jcmturner/gokrb5/v8/gssapi"
	"github.com/jcmturner/gokrb5/v8/iana/chksumtype"
	"github.com/jcmturner/gokrb5/v8/iana/flags"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/iana/nametype"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/types"

	"github.com/gozk/gozk/internal/sasl"
)

type client struct {
	*account
	service string

	mu sync.Mutex
	// idle holds each service's login, which caches its ticket so that an election
	// seldom needs the KDC. It is nil once the client is closed.
	idle map[string]*krb.Client
}

// Client implements [sasl.Kerberos]. It first calls the KDC when it needs a ticket.
func (Mechanism) Client(login sasl.KerberosLogin, service string) (sasl.Client, error) {
	if login.Principal == anyPrincipal {
		return nil, errors.New("expected one principal to log in as, found *")
	}
	a, err := openAccount(login)
	if err != nil {
		return nil, err
	}
	service, _, _ = strings.Cut(service, "@")
	return &client{account: a, service: service, idle: map[string]*krb.Client{}}, nil
}

func (c *client) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, login := range c.idle {
		login.Destroy()
	}
	c.idle = nil
}

// borrow gives the caller sole use of a login, so that no lock is held while a KDC is slow.
func (c *client) borrow(service string) *krb.Client {
	c.mu.Lock()
	defer c.mu.Unlock()
	login := c.idle[service]
	delete(c.idle, service)
	return login
}

func (c *client) giveBack(service string, login *krb.Client) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.idle == nil || c.idle[service] != nil {
		login.Destroy()
	} else {
		c.idle[service] = login
	}
}

func (c *client) ticket(service string) (ticket messages.Ticket, key types.EncryptionKey, err error) {
	keys, err := c.keys()
	if err != nil {
		return ticket, key, err
	}
	login := c.borrow(service)
	if login == nil || login.Credentials.Keytab().String() != keys.String() {
		if login != nil {
			login.Destroy()
		}
		login = krb.NewWithKeytab(c.name, c.realm, keys, c.conf, krb.DisablePAFXFAST(true))
	}
	defer c.giveBack(service, login)
	if ticket, key, err = login.GetServiceTicket(service); err != nil {
		err = fmt.Errorf("no Kerberos ticket for %s: %w", service, err)
	}
	return ticket, key, err
}

func (c *client) Initiate(host string) sasl.Step {
	return stage(func([]byte) ([]byte, stage, error) {
		ticket, key, err := c.ticket(strings.Replace(c.service, "/_HOST", "/"+strings.ToLower(host), 1))
		if err != nil {
			return nil, nil, err
		}
		return initiate(c.name, c.realm, ticket, key)
	}).steps()
}

// initiate presents a ticket, and asks the server to prove itself in turn.
func initiate(name, realm string, ticket messages.Ticket, key types.EncryptionKey) ([]byte, stage, error) {
	proof, err := types.NewAuthenticator(realm, types.NewPrincipalName(nametype.KRB_NT_PRINCIPAL, name))
	if err != nil {
		return nil, nil, err
	}
	noBindings := append(binary.LittleEndian.AppendUint32(nil, 16), make([]byte, 16)...)
	proof.Cksum = types.Checksum{
		CksumType: chksumtype.GSSAPI,
		Checksum:  binary.LittleEndian.AppendUint32(noBindings, gssapi.ContextFlagMutual|gssapi.ContextFlagInteg),
	}
	request, err := messages.NewAPReq(ticket, key, proof)
	if err != nil {
		return nil, nil, err
	}
	types.SetFlag(&request.APOptions, flags.APOptionMutualRequired)
	message, err := request.Marshal()

	context := securityContext{key: key, sequence: proof.SeqNumber}
	choose := func(token []byte) ([]byte, stage, error) { //nolint:unparam // a stage
		if err := context.checkNoLayer(token); err != nil {
			return nil, nil, err
		}
		reply, err := context.chooseNoLayer()
		return reply, nil, err
	}
	return frame(requestToken, message), func(token []byte) ([]byte, stage, error) {
		subkey, err := checkMutualReply(token, proof, key)
		if len(subkey.KeyValue) > 0 {
			context.key, context.flags = subkey, acceptorSubkey
		}
		return []byte{}, choose, err
	}, err
}

func checkMutualReply(token []byte, proof types.Authenticator, key types.EncryptionKey) (subkey types.EncryptionKey, err error) {
	message, err := unframe(replyToken, token)
	if err != nil {
		return subkey, err
	}
	var reply messages.APRep
	if err := reply.Unmarshal(message); err != nil {
		return subkey, err
	}
	var part messages.EncAPRepPart
	plain, err := crypto.DecryptEncPart(reply.EncPart, key, keyusage.AP_REP_ENCPART)
	if err != nil || part.Unmarshal(plain) != nil || part.CTime.Unix() != proof.CTime.Unix() || part.Cusec != proof.Cusec {
		return subkey, errors.New("the other side did not prove that it is the service")
	}
	return part.Subkey, nil
}
