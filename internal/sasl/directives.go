package sasl

import (
	"errors"
	"maps"
	"slices"
	"strings"
)

const maxDigestToken = 4096

var errDirectives = errors.New("malformed DIGEST-MD5 token")

// directives are the name=value pairs of a DIGEST-MD5 token.
type directives map[string]string

func parseDirectives(token []byte) (directives, error) {
	if len(token) > maxDigestToken {
		return nil, errDirectives
	}
	const blanks = " \t\r\n"
	d := directives{}
	for rest := string(token); ; {
		if rest = strings.TrimLeft(rest, blanks+",\x00"); rest == "" {
			return d, nil
		}
		name, after, ok := strings.Cut(rest, "=")
		name = strings.ToLower(strings.TrimRight(name, blanks))
		if _, repeated := d[name]; !ok || repeated {
			return nil, errDirectives
		}
		if quoted, isQuoted := strings.CutPrefix(strings.TrimLeft(after, blanks), `"`); !isQuoted {
			after, rest, _ = strings.Cut(after, ",")
			d[name] = strings.Trim(after, blanks+"\x00")
		} else if d[name], rest, ok = cutQuoted(quoted); !ok {
			return nil, errDirectives
		}
	}
}

func cutQuoted(text string) (value, rest string, closed bool) {
	plain := make([]byte, 0, 64)
	for i := 0; i < len(text); i++ {
		if text[i] == '"' {
			return string(plain), text[i+1:], true
		}
		if text[i] == '\\' && i+1 < len(text) {
			i++
		}
		plain = append(plain, text[i])
	}
	return "", "", false
}

// String quotes each value and ends it with a comma.
func (d directives) String() string {
	var b strings.Builder
	for _, name := range slices.Sorted(maps.Keys(d)) {
		escaped := strings.ReplaceAll(strings.ReplaceAll(d[name], `\`, `\\`), `"`, `\"`)
		b.WriteString(name + `="` + escaped + `",`)
	}
	return b.String()
}
