package sasl

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Names turns authenticated names into the ids of the sasl scheme.
type Names struct {
	// Rules are those of auth_to_local. None means DEFAULT.
	Rules                   []Rule
	DefaultRealm            string
	RemoveHost, RemoveRealm bool
}

// A Rule shortens some principals. The zero value is DEFAULT, which takes the
// first component of a principal in the default realm.
type Rule struct {
	components int
	format     string
	match      *regexp.Regexp
	from       *regexp.Regexp
	to         string
	everywhere bool
}

var (
	ruleSyntax = regexp.MustCompile(`^(?:DEFAULT|RULE:\[([12]):([^\]]*)\](?:\(([^)]*)\))?(?:s/([^/]*)/([^/]*)/(g?))?)`)
	reference  = regexp.MustCompile(`\$(\d)`)
)

// ParseRules reads a list such as "RULE:[2:$1@$0](.*@OTHER)s/@.*// DEFAULT".
func ParseRules(text string) (rules []Rule, err error) {
	for text = strings.TrimSpace(text); text != ""; text = strings.TrimSpace(text) {
		parts := ruleSyntax.FindStringSubmatch(text)
		if parts == nil {
			return nil, fmt.Errorf("expected DEFAULT or RULE:[n:format](pattern)s/from/to/, found %.80q", text)
		}
		text = text[len(parts[0]):]
		rule := Rule{format: parts[2], to: reference.ReplaceAllString(parts[5], "$${$1}"), everywhere: parts[6] != ""}
		rule.components, _ = strconv.Atoi(parts[1])
		if parts[3] != "" {
			rule.match, err = regexp.Compile("^(?:" + parts[3] + ")$")
		}
		if parts[4] != "" && err == nil {
			rule.from, err = regexp.Compile(parts[4])
		}
		if err != nil {
			return nil, err
		}
		rules = append(rules, rule)
	}
	return rules, nil
}

// SplitPrincipal takes apart primary[/host]@realm.
func SplitPrincipal(name string) (primary, host, realm string, ok bool) {
	name, realm, ok = strings.Cut(name, "@")
	primary, host, _ = strings.Cut(name, "/")
	return primary, host, realm, ok && !strings.Contains(host, "/") && !strings.ContainsAny(realm, "/@")
}

// ID leaves a name whole if no rule shortens it.
func (n Names) ID(name string) string {
	primary, host, realm, ok := SplitPrincipal(name)
	if !ok {
		return name
	}
	fields := []string{realm, primary}
	if host != "" {
		fields = append(fields, host)
	}
	id := n.shorten(fields)
	if id == "" || strings.ContainsAny(id, "/@") {
		return name
	}
	if host != "" && !n.RemoveHost {
		id += "/" + host
	}
	if !n.RemoveRealm {
		id += "@" + realm
	}
	return id
}

// shorten takes the realm, then the components.
func (n Names) shorten(fields []string) string {
	rules := n.Rules
	if len(rules) == 0 {
		rules = []Rule{{}}
	}
	for _, rule := range rules {
		if rule.components == 0 && fields[0] == n.DefaultRealm {
			return fields[1]
		}
		if rule.components != len(fields)-1 {
			continue
		}
		text := reference.ReplaceAllStringFunc(rule.format, func(field string) string {
			if i := int(field[1] - '0'); i < len(fields) {
				return fields[i]
			}
			return "@" // no such component, so no short name
		})
		if rule.match == nil || rule.match.MatchString(text) {
			return rule.substitute(text)
		}
	}
	return ""
}

func (r Rule) substitute(text string) string {
	if r.from == nil {
		return text
	}
	if r.everywhere {
		return r.from.ReplaceAllString(text, r.to)
	}
	if at := r.from.FindStringSubmatchIndex(text); at != nil {
		return text[:at[0]] + string(r.from.ExpandString(nil, r.to, text, at)) + text[at[1]:]
	}
	return text
}
