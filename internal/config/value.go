package config

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gozk/gozk/quorum/membership"
)

// A value reads a key's text into its place and shows what is there. A key
// with no set has no effect; one with no get, or an empty one, is not listed.
type value struct {
	set func(entry) error
	get func() string
}

func boolean(p *bool) value {
	return value{
		set: func(e entry) error {
			word := strings.ToLower(e.value)
			if word != "true" && word != "false" {
				return fmt.Errorf("expected true or false, found %.80q", e.value)
			}
			*p = word == "true"
			return nil
		},
		get: func() string { return strconv.FormatBool(*p) },
	}
}

// yesNo is a switch that only its exact word moves from the default, as in
// Apache: guessing could turn off ACLs or fsync where Apache leaves them on.
func (l *loader) yesNo(p *bool) value {
	return l.switchedBy(p, map[bool]string{true: "yes", false: "no"})
}

func (l *loader) switchedBy(p *bool, word map[bool]string) value {
	return value{
		set: func(e entry) error {
			if e.value == word[!*p] {
				*p = !*p
			} else if e.value != word[*p] {
				l.warn(e, "%.80q counts as %q; only exactly %q changes that", e.value, word[*p], word[!*p])
			}
			return nil
		},
		get: func() string { return word[*p] },
	}
}

func parseNumber(text string, least, most int64) (int64, error) {
	base := 10
	if strings.HasPrefix(strings.ToLower(text), "0x") {
		base = 0
	}
	n, err := strconv.ParseInt(text, base, 64)
	if err != nil || n < least || n > most {
		return 0, fmt.Errorf("expected a whole number from %d to %d, found %.80q", least, most, text)
	}
	return n, nil
}

// number reads a count of units.
func number[T ~int | ~int64](p *T, unit T, least, most int64) value {
	return value{
		set: func(e entry) error {
			n, err := parseNumber(e.value, least, most)
			if err == nil {
				*p = T(n) * unit
			}
			return err
		},
		get: func() string {
			if *p < 0 {
				return ""
			}
			return strconv.FormatInt(int64(*p/unit), 10)
		},
	}
}

// floored is a number that is raised to floor instead of being refused.
func floored[T ~int | ~int64](p *T, unit, floor T) value {
	v := number(p, unit, math.MinInt32, math.MaxInt32)
	return value{
		set: func(e entry) error {
			err := v.set(e)
			*p = max(*p, floor)
			return err
		},
		get: v.get,
	}
}

func positive(p *int) value { return number(p, 1, 1, math.MaxInt32) }

func port(p *int) value { return number(p, 1, 0, math.MaxUint16) }

func milliseconds(p *time.Duration, least, most int64) value {
	return number(p, time.Millisecond, least, most)
}

// sessionTimeout takes -1 for the default, and shows the bound in effect.
func (l *loader) sessionTimeout(p *time.Duration, longest bool) value {
	return value{
		set: func(e entry) error {
			if e.value == "-1" {
				return nil
			}
			return milliseconds(p, 1, math.MaxInt32).set(e)
		},
		get: func() string {
			bound, upper := l.SessionTimeouts()
			if longest {
				bound = upper
			}
			return strconv.FormatInt(bound.Milliseconds(), 10)
		},
	}
}

// oneOf stores one of the choices, given in any case.
func oneOf(p *string, choices ...string) value {
	return value{
		set: func(e entry) error {
			if !slices.Contains(choices, strings.ToLower(e.value)) {
				return fmt.Errorf("expected one of %q, found %.80q", choices, e.value)
			}
			*p = strings.ToLower(e.value)
			return nil
		},
		get: func() string { return *p },
	}
}

// checked is a key with nothing to store.
func checked(choices ...string) value { return value{set: oneOf(new(string), choices...).set} }

func host(p *string) value {
	return value{
		set: func(e entry) error {
			*p = strings.TrimSuffix(strings.TrimPrefix(e.value, "["), "]")
			return membership.CheckHost(*p)
		},
		get: func() string { return *p },
	}
}

var (
	shellSyntax   = regexp.MustCompile(`^["'~]|\$[{A-Z]|\s[#;]`)
	loneBackslash = regexp.MustCompile(`(^|[^\\])(\\\\)*\\[^\\u:= \r\n]`)
	notASCII      = regexp.MustCompile(`[^\x00-\x7f]`)
)

// path takes the name as Java does, and warns where that is likely a surprise.
func (l *loader) path(p *string) value {
	return value{
		set: func(e entry) error {
			switch *p = e.value; {
			case e.value == "":
				return errors.New("expected a path, found nothing")
			case shellSyntax.MatchString(e.value):
				l.warn(e, "means %q: quotes, ~, variables and trailing comments are part of the name", e.value)
			case loneBackslash.MatchString(e.raw):
				l.warn(e, `means %q: write a backslash as \\, or use /`, e.value)
			case notASCII.MatchString(e.raw):
				l.warn(e, `means %q: the file is read as ISO-8859-1, so write other letters as \uXXXX`, e.value)
			}
			return nil
		},
		get: func() string { return *p },
	}
}

func (l *loader) words(p *[]string) value {
	known := strings.Fields("* conf cons crst dirs dump envi gtmk hash isro mntr ruok srst srvr stat stmk wchc wchp wchs")
	return value{
		set: func(e entry) error {
			for _, word := range splitList(e.value) {
				if slices.Contains(known, word) {
					*p = append(*p, word)
				} else {
					l.warn(e, "%.80q is not a four-letter word; expected a list such as ruok,mntr or *", word)
				}
			}
			return nil
		},
		get: func() string { return strings.Join(*p, ",") },
	}
}

func secretDigest(p *string) value {
	return value{
		set: func(e entry) error {
			if *p = e.value; e.value != "" && !strings.Contains(e.value, ":") {
				return errors.New("expected user:digest, where digest is the Base64 hash of user:password")
			}
			return nil
		},
		get: secret(p).get,
	}
}

func text(p *string) value {
	return value{func(e entry) error { *p = e.value; return nil }, func() string { return *p }}
}

func secret(p *string) value {
	return value{text(p).set, func() string { return strings.Repeat("*", 8*min(len(*p), 1)) }}
}

func splitList(text string) (items []string) {
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

func list(p *[]string) value {
	return value{func(e entry) error { *p = splitList(e.value); return nil }, func() string { return strings.Join(*p, ",") }}
}
