package session

import (
	"fmt"
	"strings"

	"github.com/rs/zerolog"

	"github.com/gozk/gozk/datatree"
	"github.com/gozk/gozk/internal/auth"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

// An auditNote is what the audit log needs of a submitted request. It outlives
// the connection, so that hanging up does not hide a write.
type auditNote struct {
	op      protocol.Opcode
	who     []protocol.Identity
	entries []auditEntry
}

type auditEntry struct{ operation, path, znodeType, acl string }

// Audit starts a line of the audit log, which no log level silences.
func Audit(log zerolog.Logger, operation string) *zerolog.Event {
	log = log.Level(zerolog.InfoLevel)
	return log.Info().Str("operation", operation)
}

func (c *Conn) noteForAudit(r *request) {
	note := auditNote{op: r.op, who: c.who}
	var ops []protocol.Op
	switch r.op {
	case protocol.OpSync, protocol.OpCreateSession, protocol.OpCloseSession:
	case protocol.OpMulti:
		ops, _ = protocol.DecodeMulti(nil, r.body, protocol.OpMulti)
	case protocol.OpReconfig:
		note.entries = []auditEntry{{operation: "reconfig", path: protocol.ConfigPath}}
	default:
		d := jute.NewDecoder(r.body)
		ops = make([]protocol.Op, 1)
		ops[0].Decode(&d, r.op)
	}
	for i := range ops {
		note.entries = append(note.entries, c.describe(&ops[i]))
	}
	c.audits.Push(note)
}

// describe uses Apache's names, and leaves a check without one.
func (c *Conn) describe(op *protocol.Op) auditEntry {
	entry := auditEntry{path: string(op.Path)}
	switch op.Code {
	case protocol.OpCreate, protocol.OpCreate2, protocol.OpCreateContainer, protocol.OpCreateTTL:
		types := [...]string{
			"persistent", "ephemeral", "persistent_sequential", "ephemeral_sequential",
			"container", "persistent_with_ttl", "persistent_sequential_with_ttl",
		}
		if entry.operation = "create"; op.Mode >= 0 && int(op.Mode) < len(types) {
			entry.znodeType = types[op.Mode]
		}
	case protocol.OpDelete:
		entry.operation = "delete"
	case protocol.OpSetData:
		entry.operation = "setData"
	case protocol.OpSetACL:
		entry.operation, entry.acl = "setAcl", c.aclText(op.ACL)
	}
	return entry
}

// aclText leaves out password hashes.
func (c *Conn) aclText(encoded protocol.EncodedACL) string {
	d := jute.NewDecoder(encoded)
	var entries []string
	for _, entry := range protocol.DecodeACL(&d) {
		text := entry.Scheme + ":" + auth.LoggedName(c.hub.Config, entry.Identity) + ":"
		for i, perm := range []protocol.Perms{protocol.PermCreate, protocol.PermDelete, protocol.PermRead, protocol.PermWrite, protocol.PermAdmin} {
			if entry.Perms&perm != 0 {
				text += "cdrwa"[i : i+1]
			}
		}
		entries = append(entries, text)
	}
	return strings.Join(entries, ",")
}

// auditUsers bounds the list, which each line of a multi repeats. Digest names
// come last, so that a client cannot crowd out what it has proved with names
// that it makes up.
func (c *Conn) auditUsers(who []protocol.Identity) (users []string) {
	const longestName, longestList = 256, 1024
	size, omitted := 0, 0
	for _, digests := range []bool{false, true} {
		for _, identity := range who {
			if identity.Scheme == "super" || (identity.Scheme == "digest") != digests {
				continue
			}
			if size >= longestList {
				omitted++
				continue
			}
			name := auth.LoggedName(c.hub.Config, identity)
			if len(name) > longestName {
				name = strings.ToValidUTF8(name[:longestName], "") + "..."
			}
			user := identity.Scheme + ":" + name
			users, size = append(users, user), size+len(user)
		}
	}
	if omitted > 0 {
		users = append(users, fmt.Sprintf("and %d more", omitted))
	}
	return users
}

// audit logs the outcome of the oldest submitted request.
func (c *Conn) audit(code protocol.Code, txn *datatree.Applied) {
	note := c.audits.Pop()
	var results []datatree.Result
	if txn != nil {
		results = txn.Results
	}
	for i := 0; i < len(results) && code == protocol.OK; i++ {
		code = results[i].Code
	}
	if note.op == protocol.OpMulti && code != protocol.OK {
		note.entries = []auditEntry{{operation: "multiOperation"}}
	}
	users := c.auditUsers(note.who)
	for i, entry := range note.entries {
		if entry.operation == "" {
			continue
		}
		if entry.operation == "create" && code == protocol.OK && i < len(results) {
			entry.path = string(results[i].Path) // with its sequence number
		}
		line := Audit(c.hub.Log, entry.operation).Str("session", protocol.SessionName(c.id)).Strs("user", users).Str("ip", c.address())
		for _, field := range [][2]string{{"znode", entry.path}, {"znode_type", entry.znodeType}, {"acl", entry.acl}} {
			if field[1] != "" {
				line.Str(field[0], field[1])
			}
		}
		if code == protocol.OK {
			line.Str("result", "success")
		} else {
			line.Str("result", "failure").Err(code)
		}
		line.Msg("audit")
	}
}
