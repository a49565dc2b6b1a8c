package protocol

import "github.com/gozk/gozk/jute"

// Perms is a set of permissions.
type Perms int32

// The permissions.
const (
	PermRead Perms = 1 << iota
	PermWrite
	PermCreate
	PermDelete
	PermAdmin
	PermAll = PermRead | PermWrite | PermCreate | PermDelete | PermAdmin
)

// An Identity is who a connection has proved to be, or whom an ACL names.
type Identity struct{ Scheme, ID string }

// An ACL is one entry of an access control list.
type ACL struct {
	Perms Perms
	Identity
}

// EncodedACL is a vector of ACL entries in wire form, which passes from a
// request to the log and the tree without being taken apart.
type EncodedACL []byte

// OpenACL returns the list that lets anyone do anything.
func OpenACL() []ACL { return []ACL{{PermAll, Identity{"world", "anyone"}}} }

// AppendACL encodes a list.
func AppendACL(b []byte, list []ACL) []byte {
	b = jute.AppendInt32(b, int32(len(list)))
	for _, entry := range list {
		b = entry.Append(jute.AppendInt32(b, int32(entry.Perms)))
	}
	return b
}

// DecodeACL reads a list. Null strings become empty.
func DecodeACL(d *jute.Decoder) []ACL {
	var list []ACL
	for n := d.Count(); n > 0 && d.Err() == nil; n-- {
		list = append(list, ACL{Perms(d.Int32()), Identity{d.Text(), d.Text()}})
	}
	return list
}

// TakeACL consumes a list from a decoder over a slice.
func TakeACL(d *jute.Decoder) EncodedACL {
	start := d.Rest()
	for n := d.Count(); n > 0 && d.Err() == nil; n-- {
		d.Int32()
		d.Buffer()
		d.Buffer()
	}
	return start[:len(start)-len(d.Rest())]
}

// Append encodes the identity.
func (i Identity) Append(b []byte) []byte {
	return jute.AppendString(jute.AppendString(b, i.Scheme), i.ID)
}

// AppendIdentities encodes a vector of identities.
func AppendIdentities(b []byte, list []Identity) []byte {
	b = jute.AppendInt32(b, int32(len(list)))
	for _, identity := range list {
		b = identity.Append(b)
	}
	return b
}
