package replica

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/gozk/gozk/internal/auth"
	"github.com/gozk/gozk/internal/storage"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/quorum"
)

const (
	keysFile   = "sessionKey"
	keysFormat = 1
	// Servers that are not members are remembered, since they may be about to join.
	maxNativeOutsiders = 256
)

// A keyring is what gozk servers share about session passwords. The leader's is
// the true one. It reaches a learner before any history does, and is stored at
// once, so whoever holds a keyed session holds the key.
//
// The key is made only when every member has reported being gozk and having
// none, so there are never two.
type keyring struct {
	key auth.SessionKey
	// native lists, in order, the servers last seen to be gozk.
	native []int64
}

// A keyReport is a learner's answer to a keyring, or its news of an observer.
type keyReport struct {
	keyring
	server   int64
	isNative bool
}

func (k keyring) encode() []byte {
	b := jute.AppendInt32(jute.AppendBuffer(jute.AppendInt32(nil, keysFormat), k.key), int32(len(k.native)))
	for _, id := range k.native {
		b = jute.AppendInt64(b, id)
	}
	return b
}

func decodeKeyring(d *jute.Decoder) keyring {
	format := d.Int32()
	k := keyring{key: bytes.Clone(d.Buffer())}
	if format != keysFormat || k.key != nil && len(k.key) != auth.SessionKeySize {
		d.Fail(errors.New("unknown format"))
	}
	for n := d.Count(); n > 0 && d.Err() == nil; n-- {
		k.native = append(k.native, d.Int64())
	}
	return k
}

func (k keyring) with(id int64, isNative bool) keyring {
	k.native = slices.DeleteFunc(slices.Clone(k.native), func(other int64) bool { return other == id })
	if isNative {
		k.native = append(k.native, id)
		slices.Sort(k.native)
	}
	return k
}

// ReadSessionKey returns the key in a data directory, even one that is in use.
// It is nil if the ensemble has never been all gozk.
func ReadSessionKey(dataDir string) (auth.SessionKey, error) {
	keys, err := parseKeys(storage.ReadState(dataDir, keysFile))
	return keys.key, err
}

func parseKeys(data []byte, err error) (keyring, error) {
	if data == nil {
		return keyring{}, err
	}
	d := jute.NewDecoder(data)
	keys := decodeKeyring(&d)
	if d.Err() != nil {
		return keyring{}, fmt.Errorf("the %s file in the data directory is damaged: %w", keysFile, d.Err())
	}
	return keys, nil
}

func (c *Core) loadKeys() {
	var err error
	c.keys, err = parseKeys(c.Store.ReadState(keysFile))
	must(err)
}

// setKeys stores a keyring and passes it on to this server's learners.
func (c *Core) setKeys(keys keyring) {
	if data := keys.encode(); !bytes.Equal(data, c.keys.encode()) {
		must(c.Store.WriteState(keysFile, data))
		c.keys = keys
		for _, learner := range c.node.Learners() {
			c.sendKeys(learner)
		}
	}
	c.publishKeys()
}

func (c *Core) sendKeys(learner quorum.Learner) {
	if learner.Native {
		learner.Link.Send(quorum.Packet{Type: quorum.Keys, Data: c.keys.encode()})
	}
}

func (c *Core) publishKeys() {
	c.lockState()
	c.State.key, c.State.allNative = c.keys.key, c.allNative(c.keys)
}

func (c *Core) allNative(keys keyring) bool {
	if members := c.node.Members(); members != nil {
		for _, server := range members.Servers() {
			if !slices.Contains(keys.native, server.ID) {
				return false
			}
		}
	}
	return true
}

// reviewKeys runs when this server starts to serve.
func (c *Core) reviewKeys() {
	switch {
	case c.node.Role() == quorum.Leading:
		c.learnKeys(keyReport{server: c.Config.ServerID, isNative: true})
	case c.node.LeaderIsNative():
		c.publishKeys()
	default:
		c.setKeys(c.keys.with(c.node.LeaderID(), false))
	}
}

func (c *Core) greetKeys(learner quorum.Learner) {
	c.sendKeys(learner)
	if !learner.Native {
		c.learnKeys(keyReport{server: learner.ID})
	}
}

// takeKeys adopts the leader's keyring, and answers with what this server had.
func (c *Core) takeKeys(data []byte) {
	d := jute.NewDecoder(data)
	keys := decodeKeyring(&d)
	if d.Err() != nil {
		c.node.Rejoin("the leader's session key is malformed", false)
		return
	}
	if keys.key == nil && c.keys.key != nil || !slices.Contains(keys.native, c.Config.ServerID) {
		c.learnKeys(keyReport{keyring: c.keys, server: c.Config.ServerID, isNative: true})
	}
	if keys.key != nil || c.keys.key == nil {
		c.setKeys(keys)
	}
}

func (c *Core) takeKeyReport(data []byte) error {
	d := jute.NewDecoder(data)
	report := keyReport{decodeKeyring(&d), d.Int64(), d.Bool()}
	if d.Err() == nil {
		c.learnKeys(report)
	}
	return d.Err()
}

// learnKeys brings a report to the leader.
func (c *Core) learnKeys(report keyReport) {
	if c.node.Role() != quorum.Leading {
		if c.node.LeaderIsNative() {
			data := jute.AppendBool(jute.AppendInt64(report.encode(), report.server), report.isNative)
			c.node.SendToLeader(quorum.Packet{Type: quorum.Keys, Data: data})
		}
		return
	}
	keys := c.keys
	if keys.key == nil && report.key != nil {
		keys = report.keyring
	}
	keys = keys.with(c.Config.ServerID, true).with(report.server, report.isNative)
	if members := c.node.Members(); members != nil && len(keys.native) > len(members.Servers())+maxNativeOutsiders {
		keys.native = slices.DeleteFunc(keys.native, func(id int64) bool {
			_, member := members.Server(id)
			return !member && id != report.server
		})
	}
	if keys.key == nil && c.allNative(keys) {
		keys.key = make(auth.SessionKey, auth.SessionKeySize)
		_, err := io.ReadFull(c.Random, keys.key)
		must(err)
	}
	c.setKeys(keys)
}
