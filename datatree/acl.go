package datatree

import (
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

// Allows reports whether acl gives one of the identities any of the permissions.
// As in ZooKeeper, an empty list, which no request can set, allows everything.
func (t *Tree) Allows(acl []protocol.ACL, anyOf protocol.Perms, who []protocol.Identity) bool {
	for i := range acl {
		if entry := &acl[i]; entry.Perms&anyOf != 0 && matches(&entry.Identity, who) {
			return true
		}
	}
	return t.options.SkipACL || len(acl) == 0 ||
		slices.ContainsFunc(who, func(i protocol.Identity) bool { return i.Scheme == "super" })
}

// AllowsEverywhere reports whether every znode gives the identities all of the
// permissions. The config znode's own read-only ACL does not count.
func (t *Tree) AllowsEverywhere(all protocol.Perms, who []protocol.Identity) bool {
	builtIn := string(worldACL(protocol.PermRead))
	for _, entry := range t.acls.entries {
		if entry.uses == 0 || entry.uses == 1 && entry.encoded == builtIn && t.configHas(builtIn) {
			continue
		}
		for perm := protocol.Perms(1); perm <= all; perm <<= 1 {
			if perm&all != 0 && !t.Allows(entry.list, perm, who) {
				return false
			}
		}
	}
	return true
}

func (t *Tree) configHas(encoded string) bool {
	config, ok := t.Find([]byte(protocol.ConfigPath))
	return ok && t.acls.entries[t.store.ACL(config.id)].encoded == encoded
}

func matches(named *protocol.Identity, who []protocol.Identity) bool {
	if named.Scheme == "world" {
		return named.ID == "anyone"
	}
	for _, i := range who {
		if i.Scheme == named.Scheme &&
			(i.ID == named.ID || i.Scheme == "sasl" && i.ID == "super" || i.Scheme == "ip" && inNetwork(i.ID, named.ID)) {
			return true
		}
	}
	return false
}

func inNetwork(address, network string) bool {
	return parseNetwork(network).Contains(parseAddress(address))
}

// parseNetwork returns an invalid prefix unless text is an address with optional /bits.
func parseNetwork(text string) netip.Prefix {
	text, bitsText, hasBits := strings.Cut(text, "/")
	address := parseAddress(text)
	if !hasBits {
		return netip.PrefixFrom(address, address.BitLen())
	}
	bits, err := strconv.Atoi(bitsText)
	if err != nil {
		return netip.Prefix{}
	}
	return netip.PrefixFrom(address, bits)
}

// Unlike netip, ZooKeeper takes leading zeros in IPv4, and no zone or dots in IPv6.
func parseAddress(text string) netip.Addr {
	if !strings.ContainsAny(text, ".%") {
		address, _ := netip.ParseAddr(text)
		return address
	}
	var octets [4]byte
	for i := range octets {
		part, rest, more := strings.Cut(text, ".")
		value, err := strconv.Atoi(part)
		if err != nil || value < 0 || value > 255 || more != (i < len(octets)-1) {
			return netip.Addr{}
		}
		octets[i], text = byte(value), rest
	}
	return netip.AddrFrom4(octets)
}

// authenticates reports whether identities of a scheme stand for `auth`.
func (o *Options) authenticates(scheme string) bool {
	return scheme == "digest" && !o.NoDigestScheme || slices.Contains(o.ExtraSchemes, scheme)
}

func (o *Options) checkIdentity(scheme string, id []byte) protocol.Code {
	if scheme != "world" && scheme != "ip" && !o.authenticates(scheme) {
		return protocol.ErrInvalidACL
	}
	if id == nil {
		return protocol.ErrMarshalling
	}
	if !validID(scheme, string(id)) {
		return protocol.ErrInvalidACL
	}
	return protocol.OK
}

func validID(scheme, id string) bool {
	switch scheme {
	case "world":
		return id == "anyone"
	case "ip":
		return parseNetwork(id).IsValid()
	case "digest":
		return strings.Count(strings.TrimRight(id, ":"), ":") == 1
	case "sasl": // a name, or name[/host]@realm
		name, realm, hasRealm := strings.Cut(id, "@")
		return !hasRealm || strings.Count(name, "/") <= 1 && !strings.ContainsAny(realm, "/@")
	case "x509": // the outline of a distinguished name
		return id == "" || strings.Index(id, "=") > 0
	default:
		return true
	}
}

// resolveACL checks a request's ACL, drops its duplicates and expands `auth`.
func (o *Options) resolveACL(acl protocol.EncodedACL, who []protocol.Identity) (protocol.EncodedACL, protocol.Code) {
	if string(acl) == encodedOpenACL {
		return acl, protocol.OK
	}
	d := jute.NewDecoder(acl)
	resolved := make([]byte, 4, len(acl))
	count := int32(0)
	seen := map[string]bool{}
	var entry []byte
	for range d.Count() {
		perms, scheme, id := d.Int32(), d.Text(), protocol.RepairText(d.Buffer())
		entry = jute.AppendBuffer(jute.AppendString(jute.AppendInt32(entry[:0], perms), scheme), id)
		if seen[string(entry)] {
			continue
		}
		seen[string(entry)] = true
		if scheme != "auth" {
			if code := o.checkIdentity(scheme, id); code != protocol.OK {
				return nil, code
			}
			resolved, count = append(resolved, entry...), count+1
			continue
		}
		before := count
		for _, identity := range who {
			if o.authenticates(identity.Scheme) {
				resolved, count = identity.Append(jute.AppendInt32(resolved, perms)), count+1
			}
		}
		if count == before {
			return nil, protocol.ErrInvalidACL
		}
		if len(resolved) > o.MaxTxnBytes {
			return nil, protocol.ErrBadArguments
		}
	}
	if count == 0 {
		return nil, protocol.ErrInvalidACL
	}
	jute.AppendInt32(resolved[:0], count)
	return resolved, protocol.OK
}
