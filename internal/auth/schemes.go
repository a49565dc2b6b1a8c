package auth

import (
	"bytes"
	"crypto/sha1"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"github.com/gozk/gozk/protocol"
)

// Schemes checks the credentials of auth requests.
type Schemes struct {
	// SuperDigest is the digest id that passes every ACL, if any.
	SuperDigest string
}

// Authenticate returns the identities that a credential adds to a connection.
func (s Schemes) Authenticate(scheme string, credential []byte) ([]protocol.Identity, error) {
	switch {
	case scheme == "ip":
		return nil, nil // every connection has it already
	case scheme != "digest":
		return nil, fmt.Errorf("unknown authentication scheme %.64q", scheme)
	case credential == nil:
		return nil, errors.New("the digest credential is missing")
	}
	identity := protocol.Identity{Scheme: scheme, ID: DigestID(credential)}
	if subtle.ConstantTimeCompare([]byte(identity.ID), []byte(s.SuperDigest)) == 1 {
		return []protocol.Identity{{Scheme: "super"}, identity}, nil
	}
	return []protocol.Identity{identity}, nil
}

// DigestID returns the ACL id of a "user:password" credential.
func DigestID(credential []byte) string {
	credential = protocol.RepairText(credential)
	user, _, _ := bytes.Cut(credential, []byte(":"))
	sum := sha1.Sum(credential)
	return string(user) + ":" + base64.StdEncoding.EncodeToString(sum[:])
}

// UserName returns an identity without its secret part.
func UserName(identity protocol.Identity) string {
	if identity.Scheme == "digest" {
		user, _, _ := strings.Cut(identity.ID, ":")
		return user
	}
	return identity.ID
}
