// Package auth proves identities: a session's by its password, and a client's
// by the credentials that it presents.
package auth

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"strconv"

	"github.com/gozk/gozk/protocol"
)

// KeyedSessionBit is set in the id of a session whose password is a keyed hash.
// Apache's ids leave it clear.
const KeyedSessionBit = 1 << 55

// SessionKeySize is the length of a SessionKey.
const SessionKeySize = 32

// A SessionKey is an ensemble's secret for session passwords.
type SessionKey []byte

func (k SessionKey) sign(purpose string, subject int64) []byte {
	mac := hmac.New(sha256.New, k)
	mac.Write(binary.BigEndian.AppendUint64([]byte(purpose), uint64(subject)))
	return mac.Sum(nil)
}

// Password returns the keyed password of a session.
func (k SessionKey) Password(session int64) []byte {
	return k.sign("session", session)[:protocol.PasswordSize]
}

// ApachePassword returns the password that Apache gives a session. Anyone who
// knows the id can work it out.
func ApachePassword(session int64) []byte {
	const secret, multiplier, increment, mask = 0xB3415C00, 0x5DEECE66D, 11, 1<<48 - 1
	state := uint64(session) ^ secret ^ multiplier
	password := make([]byte, 0, protocol.PasswordSize)
	for len(password) < protocol.PasswordSize {
		state = (state*multiplier + increment) & mask
		password = binary.LittleEndian.AppendUint32(password, uint32(state>>16))
	}
	return password
}

// RollbackPath is the znode through which an operator announces a move back to
// Apache. It counts only if its data is an [SessionKey.Announce] proof.
const RollbackPath = "/zookeeper/rollback"

// A Rollback says how far a move back to Apache has come.
type Rollback int

const (
	// NoRollback issues and accepts keyed passwords only.
	NoRollback Rollback = iota
	// RollbackAnnounced issues Apache's passwords and accepts both kinds.
	RollbackAnnounced
	// RollbackCancelled issues keyed passwords again and still accepts both.
	RollbackCancelled
)

// Announce returns the data that puts the rollback znode in a state. It is tied
// to the znode's creation, so a copy is of no use once that is deleted.
func (k SessionKey) Announce(state Rollback, created protocol.Zxid) []byte {
	return k.sign("rollback"+strconv.Itoa(int(state)), int64(created))
}

// Announced returns the state that the rollback znode's data proves.
func (k SessionKey) Announced(data []byte, created protocol.Zxid) Rollback {
	for _, state := range []Rollback{RollbackAnnounced, RollbackCancelled} {
		if k != nil && hmac.Equal(data, k.Announce(state, created)) {
			return state
		}
	}
	return NoRollback
}

// Passwords decides the session passwords at one moment.
type Passwords struct {
	Key SessionKey
	// AllNative is set if every member is known to be a gozk server.
	AllNative bool
	Rollback  Rollback
}

// Keyed reports whether new sessions get keyed passwords.
func (p Passwords) Keyed() bool {
	return p.Key != nil && p.AllNative && p.Rollback != RollbackAnnounced
}

// Issue returns the password to give a session's client.
func (p Passwords) Issue(session int64) []byte {
	if session&KeyedSessionBit == 0 || p.Rollback == RollbackAnnounced {
		return ApachePassword(session)
	}
	return p.Key.Password(session)
}

// Accept checks a password in constant time.
func (p Passwords) Accept(session int64, password []byte) bool {
	keyed := session&KeyedSessionBit != 0
	if (!keyed || p.Rollback != NoRollback) && hmac.Equal(password, ApachePassword(session)) {
		return true
	}
	return keyed && p.Key != nil && hmac.Equal(password, p.Key.Password(session))
}
