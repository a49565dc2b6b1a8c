// Package kerberos is SASL's GSSAPI mechanism (RFC 4752), with keys from a keytab.
package kerberos

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/keytab"

	"github.com/gozk/gozk/internal/sasl"
)

// Mechanism implements [sasl.Kerberos].
type Mechanism struct{}

// anyPrincipal lets a server accept tickets for every key in its keytab.
const anyPrincipal = "*"

// An account is a login whose files have been checked.
type account struct {
	name, realm string
	keytab      string
	conf        *config.Config
}

func openAccount(login sasl.KerberosLogin) (*account, error) {
	conf, err := loadConf(login.Krb5Conf)
	if err != nil {
		return nil, err
	}
	name, realm, _ := strings.Cut(login.Principal, "@")
	a := &account{name: name, realm: cmp.Or(realm, conf.LibDefaults.DefaultRealm), keytab: login.Keytab, conf: conf}
	_, err = a.keys()
	return a, err
}

// keys reads the file each time, so that new keys need no restart.
func (a *account) keys() (*keytab.Keytab, error) {
	data, err := os.ReadFile(a.keytab)
	if err != nil {
		return nil, fmt.Errorf("keytab: %w", err)
	}
	keys := keytab.New()
	// The library's error would quote the file, keys and all.
	if contain(func() error { return keys.Unmarshal(data) }) != nil {
		return nil, fmt.Errorf("%s is not a keytab, or is damaged", a.keytab)
	}
	for i, entry := range slices.Backward(keys.Entries) {
		if p := entry.Principal; a.name != anyPrincipal && (strings.Join(p.Components, "/") != a.name || p.Realm != a.realm) {
			keys.Entries = slices.Delete(keys.Entries, i, i+1)
		}
	}
	if len(keys.Entries) == 0 {
		return nil, fmt.Errorf("the keytab %s has no key for %s@%s", a.keytab, a.name, a.realm)
	}
	return keys, nil
}

// contain turns a panic into an error: the library slices some malformed
// messages without checking their length.
func contain(call func() error) (err error) {
	defer func() {
		if recover() != nil {
			err = errors.New("malformed Kerberos message")
		}
	}()
	return call()
}

// A stage takes one token. It returns the reply, and the next stage or nil.
type stage func(token []byte) ([]byte, stage, error)

func (s stage) steps() sasl.Step {
	return func(token []byte) (reply []byte, done bool, err error) {
		err = contain(func() (err error) {
			reply, s, err = s(token)
			return err
		})
		return reply, err == nil && s == nil, err
	}
}
