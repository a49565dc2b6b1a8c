package datatree

import (
	"slices"

	"github.com/gozk/gozk/protocol"
)

const (
	shortACL    = 8
	maxVerdicts = 1024
)

// Verdicts remembers how long ACLs judged one set of identities, so that a
// request with many operations does not walk the same list for each. Its zero
// value is empty.
type Verdicts struct {
	who     []protocol.Identity
	allowed map[question]bool
}

type question struct {
	acl   *protocol.ACL // lists are immutable, so the first entry stands for one
	anyOf protocol.Perms
}

// Allows is [Tree.Allows].
func (v *Verdicts) Allows(t *Tree, acl []protocol.ACL, anyOf protocol.Perms, who []protocol.Identity) bool {
	if len(acl) <= shortACL {
		return t.Allows(acl, anyOf, who)
	}
	if v.allowed == nil || len(v.allowed) >= maxVerdicts || !slices.Equal(v.who, who) {
		v.who, v.allowed = who, map[question]bool{}
	}
	q := question{&acl[0], anyOf}
	allowed, known := v.allowed[q]
	if !known {
		allowed = t.Allows(acl, anyOf, who)
		v.allowed[q] = allowed
	}
	return allowed
}
