package container

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	// securityVariable covers Confluent's names too. A name such as
	// ZOOKEEPER_TLS_SERVICE_HOST is from Kubernetes, and asks for nothing.
	securityVariable = regexp.MustCompile(`^ZOO(KEEPER)?_(.*_)?(AUTH|TLS|SSL|SASL|FIPS|SECURE|KERBEROS|JAAS|USERS?|PASSWORDS?)(_|$)`)
	serviceLink      = regexp.MustCompile(`_SERVICE_(HOST|PORT)|_PORT_\d+_(TCP|UDP)`)
	securityKey      = regexp.MustCompile(`(?i)^[^=]*(ssl|sasl|secure|auth|kerberos|acl|https|fips|audit|portAddress|serverAddress|httpHost|enableServer)`)
)

// refuseSecurity stops a start that would be more open than the variables ask.
// No error repeats a value, which may be a password.
func (v *variables) refuseSecurity() {
	for _, name := range v.names() {
		if !securityVariable.MatchString(name) || strings.HasPrefix(name, keyPrefix) ||
			serviceLink.MatchString(name) || strings.HasPrefix(v.values[name], "tcp://") {
			continue
		}
		if v.read[name] = true; boolean(v.values[name]) != "false" {
			v.fail(name, "gozk does not honour this variable, and will not start as if it did; "+
				"use zoo.cfg keys in ZOO_CFG_EXTRA, and flags in JVMFLAGS")
		}
	}
	for _, name := range []string{"ALLOW_ANONYMOUS_LOGIN", "ALLOW_EMPTY_PASSWORD"} {
		if value := v.get(name); value != "" && boolean(value) != "true" {
			v.fail(name, "does not make gozk refuse anonymous clients; remove it, and set sessionRequireClientSASLAuth or enforce.auth.enabled")
		}
	}
}

// refuseIgnoredSecurity fails if an existing file hides a line that protects something.
func refuseIgnoredSecurity(lines []string, existing, path string) error {
	have := strings.Split(strings.NewReplacer(" ", "", "\r", "").Replace(existing), "\n")
	for _, line := range lines {
		if securityKey.MatchString(line) && line != "admin.enableServer=true" && !slices.Contains(have, strings.ReplaceAll(line, " ", "")) {
			key, _, _ := strings.Cut(line, "=")
			return fmt.Errorf("a variable sets %s, but %s exists and does not say the same; change one of them", key, path)
		}
	}
	return nil
}
