package kerberos

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/jcmturner/gofork/encoding/asn1"
	"github.com/jcmturner/gokrb5/v8/asn1tools"
	"github.com/jcmturner/gokrb5/v8/crypto"
	"github.com/jcmturner/gokrb5/v8/gssapi"
	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/types"
)

// The tokens are those of RFC 4121.
const (
	requestToken = 1
	replyToken   = 2

	sentByAcceptor = 1
	sealed         = 2
	acceptorSubkey = 4

	// noLayer is the bit of the security layer that protects nothing further.
	noLayer = 1
)

// mechanismOID is Kerberos 5's, encoded.
const mechanismOID = "\x06\x09\x2a\x86\x48\x86\xf7\x12\x01\x02\x02"

func frame(kind byte, message []byte) []byte {
	return asn1tools.AddASNAppTag(slices.Concat([]byte(mechanismOID), []byte{kind, 0}, message), 0)
}

func unframe(kind byte, token []byte) ([]byte, error) {
	var outer asn1.RawValue
	_, err := asn1.Unmarshal(token, &outer)
	message, ok := bytes.CutPrefix(outer.Bytes, append([]byte(mechanismOID), kind, 0))
	if err != nil || !ok {
		return nil, errors.New("expected a Kerberos token")
	}
	return message, nil
}

func marshal(value any, tag int) ([]byte, error) {
	encoded, err := asn1.Marshal(value)
	return asn1tools.AddASNAppTag(encoded, tag), err
}

// A securityContext is one side of an established exchange.
type securityContext struct {
	key      types.EncryptionKey
	flags    byte
	sequence int64
}

func usage(byAcceptor bool) uint32 {
	if byAcceptor {
		return keyusage.GSSAPI_ACCEPTOR_SEAL
	}
	return keyusage.GSSAPI_INITIATOR_SEAL
}

// chooseNoLayer returns the signed token by which either side declines encryption.
func (c securityContext) chooseNoLayer() ([]byte, error) {
	if c.key.KeyType < etypeID.AES128_CTS_HMAC_SHA1_96 || c.key.KeyType > etypeID.AES256_CTS_HMAC_SHA384_192 {
		return nil, fmt.Errorf("the session key has encryption type %d, and only AES is supported", c.key.KeyType)
	}
	token := gssapi.WrapToken{Flags: c.flags, SndSeqNum: uint64(uint32(c.sequence)), Payload: []byte{noLayer, 0, 0, 0}}
	if err := token.SetCheckSum(c.key, usage(c.flags&sentByAcceptor != 0)); err != nil {
		return nil, err
	}
	token.EC = uint16(len(token.CheckSum))
	return token.Marshal()
}

// checkNoLayer checks the other side's token. A name in it is only a claim, and is ignored.
func (c securityContext) checkNoLayer(wrapped []byte) error {
	fromAcceptor := c.flags&sentByAcceptor == 0
	var token gssapi.WrapToken
	if err := token.Unmarshal(wrapped, fromAcceptor); err != nil {
		return err
	}
	etype, err := crypto.GetEtype(c.key.KeyType)
	if err != nil {
		return err
	}
	body, sumSize := wrapped[gssapi.HdrLen:], etype.GetHMACBitLength()/8
	if token.Flags&sealed != 0 || len(body) < 4+sumSize {
		return errors.New("malformed security-layer token")
	}
	rotation := int(token.RRC) % len(body)
	body = slices.Concat(body[rotation:], body[:rotation])
	token.Payload, token.CheckSum = body[:len(body)-sumSize], body[len(body)-sumSize:]
	// The library's error would hold the right checksum.
	if ok, _ := token.Verify(c.key, usage(fromAcceptor)); !ok {
		return errors.New("the security-layer token has a wrong checksum")
	}
	if token.Payload[0]&noLayer == 0 {
		return errors.New("the other side insists on a SASL security layer")
	}
	return nil
}
