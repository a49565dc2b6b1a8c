package datatree_test

import (
	"fmt"
	"testing"

	"github.com/gozk/gozk/datatree"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

func TestAllows(t *testing.T) {
	l := newLeader(t, datatree.Options{})
	for _, c := range []struct {
		scheme, named, id string
		want              bool
	}{
		{"digest", "a:b", "a:b", true},
		{"digest", "a:b", "a:c", false},
		{"digest", "a:b", "super", false},
		{"sasl", "bob", "super", true},
		{"ip", "10.1.2.3/8", "10.9.9.9", true},
		{"ip", "10.1.2.3/9", "10.128.0.1", false},
		{"ip", "010.0.0.1", "10.0.0.1", true},
		{"ip", "::1", "0:0:0:0:0:0:0:1", true},
		{"ip", "fd00::/8", "fd12::1", true},
		{"ip", "::/0", "10.0.0.1", false},
		{"ip", "0.0.0.0/0", "::1", false},
	} {
		acl := []protocol.ACL{entry(protocol.PermRead, c.scheme, c.named)}
		who := []protocol.Identity{{Scheme: c.scheme, ID: c.id}}
		equal(t, fmt.Sprint(c), l.Allows(acl, protocol.PermRead|protocol.PermAdmin, who), c.want)
		equal(t, "another permission", l.Allows(acl, protocol.PermWrite, who), false)
		equal(t, "another scheme", l.Allows(acl, protocol.PermRead, []protocol.Identity{{Scheme: "x509", ID: c.id}}), false)
		equal(t, "super", l.Allows(acl, protocol.PermWrite, []protocol.Identity{{Scheme: "super"}}), true)
		equal(t, "skipACL", newLeader(t, datatree.Options{SkipACL: true}).Allows(acl, protocol.PermWrite, nil), true)
	}
}

func TestACLValidity(t *testing.T) {
	l := newLeader(t, datatree.Options{ExtraSchemes: []string{"sasl"}})
	for want, schemes := range map[protocol.Code]map[string][]string{
		protocol.OK: {
			"world": {"anyone"}, "digest": {"a:b", ":b", "a:b::"}, "sasl": {"bob", "bob/host@REALM"},
			"ip": {"1.2.3.4", "1.2.3.4/0", "::", "::1/128"},
		},
		protocol.ErrInvalidACL: {
			"world": {"", "me"}, "digest": {"", "a", "a:", "a::b", "a:b:c"}, "sasl": {"a@b@c"},
			"ip":   {"", "host", "1.2.3", "1.2.3.4.5", "1.2.3.256", "1.2.3.4/33", "1.2.3.4/", "::1%lo", "::ffff:1.2.3.4"},
			"auth": {""}, "x509": {"CN=a"}, "super": {""}, "": {""},
		},
	} {
		for scheme, ids := range schemes {
			for _, id := range ids {
				r := single(withACL(create("/n", "", protocol.PersistentSequential), entry(1, scheme, id)))
				r.Who = []protocol.Identity{local}
				equal(t, scheme+" "+id, l.submit(r).Code, want)
			}
		}
	}
}

func TestACLIsResolved(t *testing.T) {
	l := newLeader(t, datatree.Options{ExtraSchemes: []string{"sasl"}})
	world := entry(1, "world", "anyone")
	r := single(withACL(create("/a", "", 0), world, entry(6, "auth", "ignored"), world))
	r.Who = []protocol.Identity{local, alice, {Scheme: "sasl", ID: "bob"}}
	l.submit(r)
	equalLists(t, "ACL", l.node("/a").ACL(), []protocol.ACL{world, {Perms: 6, Identity: alice}, entry(6, "sasl", "bob")})

	for scheme, want := range map[string]protocol.Code{"auth": protocol.OK, "world": protocol.ErrMarshalling} {
		op := create("/b", "", 0)
		op.ACL = jute.AppendNull(jute.AppendString(jute.AppendInt32(jute.AppendInt32(nil, 1), 31), scheme))
		r.Body = op.Append(nil)
		equal(t, scheme+" with a null id", l.submit(r).Code, want)
	}
}
