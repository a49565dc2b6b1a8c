package kerberos

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/jcmturner/gokrb5/v8/config"
)

// loadConf does without the system's file, since accepting tickets needs no KDC.
func loadConf(named string) (conf *config.Config, err error) {
	path := cmp.Or(named, "/etc/krb5.conf")
	text, err := os.ReadFile(path)
	if err != nil && (named != "" || !errors.Is(err, fs.ErrNotExist)) {
		return nil, err
	}
	if contain(func() error { conf, err = config.NewFromString(simplified(string(text))); return nil }) != nil {
		err = errors.New("expected lines of the form name = value")
	}
	if err != nil && !errors.As(err, new(config.UnsupportedDirective)) {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return conf, nil
}

// simplified drops what is valid in krb5.conf, but that the library neither
// reads nor uses: every block except a realm's own, and one setting.
func simplified(text string) string {
	var kept strings.Builder
	depth, deepest := 0, 0
	for line := range strings.Lines(text) {
		content := strings.TrimSpace(line[:strings.IndexAny(line+"#", "#;")])
		name, value, _ := strings.Cut(content, "=")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		switch {
		case strings.HasPrefix(content, "[realms]"):
			depth, deepest = 0, 1
		case strings.HasPrefix(content, "["):
			depth, deepest = 0, 0
		case value == "{":
			depth++
		}
		// A rule's pattern may hold braces, which the library would count.
		if depth <= deepest && name != "dns_canonicalize_hostname" && name != "auth_to_local" {
			kept.WriteString(line)
		}
		if strings.HasPrefix(content, "}") {
			depth--
		}
	}
	return kept.String()
}
