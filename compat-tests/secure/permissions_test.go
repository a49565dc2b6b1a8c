package secure

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/gozk/gozk/compat-tests/launch"
	"github.com/gozk/gozk/internal/auth"
	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/internal/sasl"
	"github.com/gozk/gozk/internal/testca"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

const (
	read, modify, add, remove, admin = protocol.PermRead, protocol.PermWrite, protocol.PermCreate, protocol.PermDelete, protocol.PermAdmin

	everything = read | modify | add | remove | admin
	nothing    = protocol.Perms(0)
)

// A trial is one znode, with the open children c and d, and a user to try it.
type trial struct {
	*testing.T
	user, super *client.Conn
	path        string
	acl         []protocol.ACL
}

func (t trial) op(code protocol.Opcode, child string, version int32) protocol.Op {
	op := create(t.path+child, t.acl...)
	op.Code, op.Version = code, version
	switch code {
	case protocol.OpCreateContainer:
		op.Mode = protocol.Container
	case protocol.OpCreateTTL:
		op.Mode, op.TTL = protocol.PersistentSequentialTTL, 600_000
	}
	return op
}

// An attempt reports whether the user achieved or learned something.
type attempt func(trial) bool

// verdict allows only the two outcomes.
func (t trial) verdict(got, allowed protocol.Code) bool {
	if got != allowed && got != protocol.ErrNoAuth {
		t.Errorf("%v: got %v, want %v or a refusal", t.acl, got, allowed)
	}
	return got == allowed
}

func alone(code protocol.Opcode, child string, version int32, allowed protocol.Code) attempt {
	return func(t trial) bool {
		op := t.op(code, child, version)
		return t.verdict(call(t.T, t.user, code, op.Append(nil)).Code, allowed)
	}
}

func within(multi, code protocol.Opcode, child string, version int32, allowed protocol.Code) attempt {
	return func(t trial) bool {
		d := jute.NewDecoder(call(t.T, t.user, multi, protocol.AppendMulti(nil, []protocol.Op{t.op(code, child, version)})).Body)
		if entry, _ := protocol.DecodeMultiHeader(&d); entry == protocol.OpError {
			return t.verdict(protocol.Code(d.Int32()), allowed)
		}
		return t.verdict(protocol.OK, allowed)
	}
}

func (t trial) hasEvents() bool {
	do(t.T, t.user, protocol.Op{Code: protocol.OpSync, Path: []byte("/")})
	return len(t.user.TakeEvents()) > 0
}

// persistentWatch also tries the requests that manage watches, which need no right.
func persistentWatch(mode int32) attempt {
	return func(t trial) bool {
		const anyKind = 3
		do(t.T, t.user, protocol.Op{Code: protocol.OpAddWatch, Path: []byte(t.path), WatchKind: mode})
		do(t.T, t.super, t.op(protocol.OpSetData, "", -1))
		do(t.T, t.user, protocol.Op{Code: protocol.OpCheckWatches, Path: []byte(t.path), WatchKind: anyKind})
		do(t.T, t.user, protocol.Op{Code: protocol.OpRemoveWatches, Path: []byte(t.path), WatchKind: anyKind})
		return t.hasEvents()
	}
}

func watchForCreation(t trial) bool {
	exists := protocol.Op{Code: protocol.OpExists, Path: []byte(t.path + "/awaited"), Watch: true}
	call(t.T, t.user, exists.Code, exists.Append(nil))
	do(t.T, t.super, t.op(protocol.OpCreate, "/awaited", 0))
	return t.hasEvents()
}

func missedChange(code protocol.Opcode, lists int) attempt {
	return func(t trial) bool {
		body := jute.AppendStrings(jute.AppendInt64(nil, 0), []string{t.path})
		check(t.T, call(t.T, t.user, code, append(body, make([]byte, 4*(lists-1))...)).Err())
		return t.hasEvents()
	}
}

func othersEphemerals(t trial) bool {
	op := t.op(protocol.OpCreate, "/ephemeral", 0)
	op.Mode = protocol.Ephemeral
	do(t.T, t.super, op)
	return bytes.Contains(call(t.T, t.user, protocol.OpGetEphemerals, jute.AppendString(nil, "/")).Body, op.Path)
}

func passwordHash(t trial) bool {
	op := t.op(protocol.OpGetACL, "", 0)
	return bytes.Contains(call(t.T, t.user, op.Code, op.Append(nil)).Body, []byte("secret:hash"))
}

type rule struct {
	name string
	// needs any one of these; with nothing, no right is enough.
	needs protocol.Perms
	try   attempt
}

func rules() []rule {
	const ok, multi, multiRead = protocol.OK, protocol.OpMulti, protocol.OpMultiRead
	return []rule{
		{name: "exists", needs: read, try: alone(protocol.OpExists, "", 0, ok)},
		{name: "getData", needs: read, try: alone(protocol.OpGetData, "", 0, ok)},
		{name: "getChildren", needs: read, try: alone(protocol.OpGetChildren, "", 0, ok)},
		{name: "getChildren2", needs: read, try: alone(protocol.OpGetChildren2, "", 0, ok)},
		{name: "getAllChildrenNumber", needs: read, try: alone(protocol.OpGetAllChildrenNumber, "", 0, ok)},
		{name: "getACL", needs: read | admin, try: alone(protocol.OpGetACL, "", 0, ok)},
		{name: "a hash in getACL", needs: admin, try: passwordHash},
		{name: "setACL", needs: admin, try: alone(protocol.OpSetACL, "", -1, ok)},
		{name: "setData", needs: modify, try: alone(protocol.OpSetData, "", -1, ok)},
		{name: "create", needs: add, try: alone(protocol.OpCreate, "/1", 0, ok)},
		{name: "create2", needs: add, try: alone(protocol.OpCreate2, "/2", 0, ok)},
		{name: "createContainer", needs: add, try: alone(protocol.OpCreateContainer, "/3", 0, ok)},
		{name: "createTTL", needs: add, try: alone(protocol.OpCreateTTL, "/4", 0, ok)},

		{name: "a wrong version", needs: modify, try: alone(protocol.OpSetData, "", 99, protocol.ErrBadVersion)},
		{name: "a wrong ACL version", needs: admin, try: alone(protocol.OpSetACL, "", 99, protocol.ErrBadVersion)},
		{name: "creating what exists", needs: add, try: alone(protocol.OpCreate, "/c", 0, protocol.ErrNodeExists)},
		{name: "deleting what is missing", needs: remove, try: alone(protocol.OpDelete, "/none", -1, protocol.ErrNoNode)},
		{name: "delete", needs: remove, try: alone(protocol.OpDelete, "/c", -1, ok)},

		{name: "multi check", needs: read, try: within(multi, protocol.OpCheck, "", -1, ok)},
		{name: "multi check of a wrong version", needs: read, try: within(multi, protocol.OpCheck, "", 99, protocol.ErrBadVersion)},
		{name: "multi create", needs: add, try: within(multi, protocol.OpCreate, "/5", 0, ok)},
		{name: "multi setData", needs: modify, try: within(multi, protocol.OpSetData, "", -1, ok)},
		{name: "multi delete", needs: remove, try: within(multi, protocol.OpDelete, "/d", -1, ok)},
		{name: "multiRead getData", needs: read, try: within(multiRead, protocol.OpGetData, "", 0, ok)},
		{name: "multiRead getChildren", needs: read, try: within(multiRead, protocol.OpGetChildren, "", 0, ok)},

		{name: "a persistent watch", needs: read, try: persistentWatch(0)},
		{name: "a recursive watch", needs: read, try: persistentWatch(1)},
		{name: "a watch for a creation", needs: read, try: watchForCreation},
		{name: "setWatches", needs: read, try: missedChange(protocol.OpSetWatches, 3)},
		{name: "setWatches2", needs: read, try: missedChange(protocol.OpSetWatches2, 5)},
		{name: "getEphemerals", needs: nothing, try: othersEphemerals},
	}
}

func TestPermissions(t *testing.T) { testPermissions(t, gozk(t)) }

func testPermissions(t *testing.T, program *launch.Program) {
	ca := testca.New(t)
	_, addr := standalone(t, program, launch.Config{
		Lines: append(ca.Lines("ssl.", ca.Issue("server")),
			saslProvider, "forceSync=no", "extendedTypesEnabled=true", "X509AuthenticationProvider.superUser=CN=root"),
		JVMFlags: []string{allowsMD5, jaasFlag(t, `Server { `+digestModule+` user_bob="secret"; };`)},
	}, true)
	super, user := dial(t, addr, ca.Client(ca.Issue("root"))), dial(t, addr, ca.Client(ca.Issue("bob")))
	call(t, user, protocol.OpAuth, jute.AppendString(jute.AppendString(jute.AppendInt32(nil, 0), "digest"), "bob:secret"))
	step := sasl.DigestClient{DigestService: sasl.ForClients(), User: "bob", Password: "secret"}.Initiate("")
	for token, done, err := step(nil); !done; {
		check(t, err)
		d := jute.NewDecoder(call(t, user, protocol.OpSASL, jute.AppendBuffer(nil, token)).Body)
		token, done, err = step(d.Buffer())
	}

	count := 0
	try := func(scheme, id string, listed, held protocol.Perms) {
		count++
		trial := trial{t, user, super, fmt.Sprint("/n", count), []protocol.ACL{
			{Perms: listed, Identity: protocol.Identity{Scheme: scheme, ID: id}},
			{Perms: everything, Identity: protocol.Identity{Scheme: "digest", ID: "secret:hash"}},
		}}
		for _, op := range []protocol.Op{trial.op(protocol.OpCreate, "", 0), create(trial.path + "/c"), create(trial.path + "/d")} {
			do(t, super, op)
		}
		for _, r := range rules() {
			want := held&r.needs != 0
			if got := r.try(trial); got != want {
				t.Errorf("%s under %s:%s with permissions %05b: allowed is %v, want %v", r.name, scheme, id, listed, got, want)
			}
		}
	}
	for _, s := range []struct{ scheme, own, other string }{
		{"world", "anyone", ""},
		{"ip", "127.0.0.0/8", "192.0.2.0/24"},
		{"digest", auth.DigestID([]byte("bob:secret")), auth.DigestID([]byte("bob:other"))},
		{"sasl", "bob", "alice"},
		{"x509", "CN=bob", "CN=alice"},
	} {
		for _, perm := range []protocol.Perms{read, modify, add, remove, admin} {
			try(s.scheme, s.own, perm, perm)
			try(s.scheme, s.own, everything&^perm, everything&^perm)
		}
		if s.other != "" {
			try(s.scheme, s.other, everything, nothing)
		}
	}
}
