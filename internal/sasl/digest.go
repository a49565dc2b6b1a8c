package sasl

import (
	"crypto/hmac"
	"crypto/md5"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"net/netip"
	"strings"
)

// A DigestService is what both sides of DIGEST-MD5 (RFC 2831) agree on beforehand.
type DigestService struct{ Protocol, Realm string }

// ForClients returns the service on the client ports.
func ForClients() DigestService { return DigestService{"zookeeper", "zk-sasl-md5"} }

// ForPeers returns the service between servers.
func ForPeers() DigestService { return DigestService{"zookeeper-quorum", "zk-quorum-sasl-md5"} }

func (s DigestService) uri() string { return s.Protocol + "/" + s.Realm }

const firstUse = "00000001"

// A DigestServer knows its users' passwords.
type DigestServer struct {
	DigestService
	Passwords map[string]string
}

// Accept implements [Server].
func (s DigestServer) Accept(_ netip.Addr, admit func(string) error) Step {
	var nonce string
	return func(token []byte) ([]byte, bool, error) {
		if nonce == "" {
			nonce = rand.Text()
			return fmt.Appendf(nil, `realm="%s",nonce="%s",charset=utf-8,algorithm=md5-sess`, s.Realm, nonce), false, nil
		}
		d, err := parseDirectives(token)
		if err != nil {
			return nil, false, err
		}
		password, known := s.Passwords[d["username"]]
		matches := hmac.Equal([]byte(d["response"]), d.proof("AUTHENTICATE", password))
		switch {
		case d["nonce"] != nonce || d["nc"] != firstUse || d["cnonce"] == "":
			err = errors.New("the DIGEST-MD5 response does not answer this challenge")
		case d["realm"] != s.Realm || !strings.EqualFold(d["digest-uri"], s.uri()):
			err = fmt.Errorf("the DIGEST-MD5 response is not for %s", s.uri())
		case d["qop"] != "" && d["qop"] != "auth":
			err = errors.New("only qop=auth is offered")
		case !known:
			err = fmt.Errorf("unknown user %.64q", d["username"])
		case !matches:
			err = fmt.Errorf("wrong password for %.64q", d["username"])
		default:
			err = admit(d["username"])
		}
		if err != nil {
			return nil, false, err
		}
		return append([]byte("rspauth="), d.proof("", password)...), true, nil
	}
}

// A DigestClient has one user's password.
type DigestClient struct {
	DigestService
	User, Password string
}

// Initiate implements [Client].
func (c DigestClient) Initiate(string) Step {
	var sent directives
	started := false
	return func(token []byte) ([]byte, bool, error) {
		if !started {
			started = true
			return []byte{}, false, nil
		}
		d, err := parseDirectives(token)
		switch {
		case err != nil:
			return nil, false, err
		case sent == nil:
			sent = directives{"username": c.User, "realm": c.Realm, "nonce": d["nonce"], "cnonce": rand.Text(), "digest-uri": c.uri()}
			return fmt.Appendf(nil, "charset=utf-8,%snc=%s,qop=auth,response=%s", sent, firstUse, sent.proof("AUTHENTICATE", c.Password)), false, nil
		case !hmac.Equal([]byte(d["rspauth"]), sent.proof("", c.Password)):
			return nil, false, errors.New("the other side does not know the password")
		}
		return nil, true, nil
	}
}

// Close implements [Client].
func (DigestClient) Close() {}

// proof is the client's response, or with no method the server's.
func (d directives) proof(method, password string) []byte {
	secret := md5.Sum([]byte(latin1(d["username"]) + ":" + d["realm"] + ":" + latin1(password)))
	session := string(secret[:]) + ":" + d["nonce"] + ":" + d["cnonce"]
	if authzid, ok := d["authzid"]; ok {
		session += ":" + authzid
	}
	hash := func(parts ...string) string {
		sum := md5.Sum([]byte(strings.Join(parts, ":")))
		return hex.EncodeToString(sum[:])
	}
	return []byte(hash(hash(session), d["nonce"], firstUse, d["cnonce"], "auth", hash(method, d["digest-uri"])))
}

// latin1 recodes text if all of it fits, as the RFC asks before hashing.
func latin1(text string) string {
	var recoded []byte
	for _, r := range text {
		if r > 0xff {
			return text
		}
		recoded = append(recoded, byte(r))
	}
	return string(recoded)
}
