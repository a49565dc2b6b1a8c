package config

import (
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

const flagPrefix = "zookeeper."

// A scope says where Apache looks for a key. Anywhere else the key has no
// effect, so that a file means the same to both servers.
type scope int

const (
	inFile   scope = iota // K in zoo.cfg
	anywhere              // K in zoo.cfg, or else -Dzookeeper.K
	bareFlag              // -DK
)

// A key is one row of the table. A name that ends in * covers a prefix.
type key struct {
	name  string
	scope scope
	value
}

// find returns the first row that covers name.
func (l *loader) find(name string) (key, bool) {
	for _, k := range l.keys {
		if prefix, ok := strings.CutSuffix(k.name, "*"); name == k.name || ok && strings.HasPrefix(name, prefix) {
			return k, true
		}
	}
	return key{}, false
}

func (l *loader) givenNames() []string { return slices.Sorted(maps.Keys(l.given)) }

func (l *loader) takeLine(e entry) {
	name, prefixed := strings.CutPrefix(e.key, flagPrefix)
	k, known := l.find(name)
	switch {
	case !known:
		l.warnUnknown(e, name)
	case k.scope == bareFlag:
		l.warn(e, "has no effect in this file; put -D%s=... in JVMFLAGS", name)
	case prefixed:
		l.misplace(e, name, "has no effect with the %q prefix; in this file the key is %s", flagPrefix, name)
	default:
		if earlier := l.given[name]; earlier.raw != "" && earlier.value != e.value {
			l.warn(e, "replaces the value at %s", earlier.source)
		}
		l.given[name] = e
	}
}

func (l *loader) takeFlag(e entry) {
	name, prefixed := strings.CutPrefix(e.key, flagPrefix)
	e.key = "-D" + e.key
	k, known := l.find(name)
	switch {
	case strings.HasPrefix(name, "jdk.tls."), strings.HasPrefix(name, "jdk.certpath."), name == "java.security.properties":
		l.warn(e, "DOES NOT restrict TLS, since gozk has no JVM; use enabledProtocols and ciphersuites under ssl. and ssl.quorum.")
	case !known:
		// Other flags are the JVM's or a library's.
		if prefixed || strings.HasPrefix(name, "jute.") || strings.HasPrefix(name, "znode.") {
			l.warnUnknown(e, name)
		}
	case k.scope == anywhere && prefixed, k.scope == bareFlag && !prefixed:
		l.given[name] = e
	case k.set == nil: // it would do nothing in the right place either
	case k.scope == inFile:
		l.misplace(e, name, "has no effect as a flag; put %s in zoo.cfg", name)
	case prefixed:
		l.warn(e, "has no effect; the flag is -D%s", name)
	default:
		l.misplace(e, name, "has no effect; the flag is -D%s%s", flagPrefix, name)
	}
}

func (l *loader) warnUnknown(e entry, name string) {
	if name == "requireClientAuthScheme" {
		l.warn(e, "DOES NOT make clients authenticate: neither ZooKeeper 3.9 nor gozk has this key")
		return
	}
	const longestCompared = 80
	name = strings.ToLower(name[:min(len(name), longestCompared)])
	nearest, least := "server.N", levenshtein.ComputeDistance(name, "server.N")
	for _, k := range l.keys {
		if distance := levenshtein.ComputeDistance(name, strings.ToLower(k.name)); distance < least {
			nearest, least = k.name, distance
		}
	}
	l.warn(e, "unknown key, ignored; the nearest known one is %s", nearest)
}
