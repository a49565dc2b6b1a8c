package auth

import (
	"bytes"
	"crypto"
	_ "crypto/sha1" // the hashes that digestAlg may name
	_ "crypto/sha3"
	_ "crypto/sha512"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gozk/gozk/internal/config"
	"github.com/gozk/gozk/protocol"
)

// Authenticate returns the identities that an auth request adds to a
// connection that has those of who.
func Authenticate(cfg *config.Config, who []protocol.Identity, scheme string, credential []byte) ([]protocol.Identity, error) {
	switch {
	case !slices.Contains(cfg.Schemes, scheme):
		return nil, fmt.Errorf("unknown authentication scheme %.64q", scheme)
	case scheme == "ensemble":
		if len(credential) > 0 && cfg.EnsembleNames != nil && !slices.Contains(cfg.EnsembleNames, string(credential)) {
			return nil, fmt.Errorf("the client wants the ensemble %.64q, which is not in ensembleAuthName", credential)
		}
		return nil, nil
	case scheme == "ip", scheme == "x509" && slices.ContainsFunc(who, func(i protocol.Identity) bool { return i.Scheme == scheme }):
		return nil, nil // the socket has proved it already
	case scheme != "digest":
		return nil, fmt.Errorf("an auth request cannot prove a %s identity", scheme)
	case credential == nil:
		return nil, errors.New("the digest credential is missing")
	}
	identity := protocol.Identity{Scheme: scheme, ID: digestID(cfg.DigestHash, credential)}
	return withSuper(identity, subtle.ConstantTimeCompare([]byte(identity.ID), []byte(cfg.SuperDigest)) == 1), nil
}

// CertificateIdentities returns what a verified certificate proves.
func CertificateIdentities(cfg *config.Config, subject string) []protocol.Identity {
	return withSuper(protocol.Identity{Scheme: "x509", ID: subject}, subject != "" && subject == cfg.X509SuperUser)
}

// SASLIdentities returns what a finished SASL exchange proves.
func SASLIdentities(cfg *config.Config, id string) []protocol.Identity {
	return withSuper(protocol.Identity{Scheme: "sasl", ID: id}, slices.Contains(cfg.SASLSuperUsers, id))
}

func withSuper(identity protocol.Identity, super bool) []protocol.Identity {
	if super {
		return []protocol.Identity{{Scheme: "super"}, identity}
	}
	return []protocol.Identity{identity}
}

// DigestID returns the ACL id of a "user:password" credential, under the default digestAlg.
func DigestID(credential []byte) string { return digestID(crypto.SHA1, credential) }

func digestID(algorithm crypto.Hash, credential []byte) string {
	credential = protocol.RepairText(credential)
	user, _, _ := bytes.Cut(credential, []byte(":"))
	hash := algorithm.New()
	hash.Write(credential)
	return string(user) + ":" + base64.StdEncoding.EncodeToString(hash.Sum(nil))
}

// UserName returns an identity without its secret part.
func UserName(identity protocol.Identity) string {
	if identity.Scheme == "digest" {
		user, _, _ := strings.Cut(identity.ID, ":")
		return user
	}
	return identity.ID
}

// LoggedName is UserName, but masks a digest credential that had no colon: all
// of that stands as the user name, and it may well be a password.
func LoggedName(cfg *config.Config, identity protocol.Identity) string {
	name := UserName(identity)
	if identity.Scheme == "digest" && (identity.ID == name || identity.ID == digestID(cfg.DigestHash, []byte(name))) {
		return "********"
	}
	return name
}

// HideHashes returns a copy of acl as it is shown to those who may not change it.
func HideHashes(acl []protocol.ACL) []protocol.ACL {
	acl = slices.Clone(acl)
	for i, entry := range acl {
		if entry.Scheme == "digest" {
			acl[i].ID = UserName(entry.Identity) + ":x"
		}
	}
	return acl
}
