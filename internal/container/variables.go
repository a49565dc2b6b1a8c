package container

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// variables is an environment that remembers what was read, and every problem.
type variables struct {
	values   map[string]string
	read     map[string]bool
	problems []error
}

func newVariables(environ []string) *variables {
	v := &variables{values: map[string]string{}, read: map[string]bool{}}
	for _, pair := range environ {
		if name, value, _ := strings.Cut(pair, "="); strings.TrimSpace(value) != "" {
			v.values[name] = strings.TrimSpace(value)
		}
	}
	return v
}

func (v *variables) names() []string { return slices.Sorted(maps.Keys(v.values)) }

func (v *variables) fail(name, format string, args ...any) {
	v.problems = append(v.problems, fmt.Errorf("%s: %s", name, fmt.Sprintf(format, args...)))
}

// get prefers the file that NAME_FILE names, as Bitnami's image does.
func (v *variables) get(name string) string {
	twin := name + "_FILE"
	if path := v.values[twin]; path != "" && !v.read[twin] {
		text, err := os.ReadFile(path)
		if err != nil {
			v.fail(twin, "%v", err)
		}
		v.values[name] = strings.TrimSpace(string(text))
	}
	v.read[name], v.read[twin] = true, true
	return v.values[name]
}

// first returns the value of the first variable that has one.
func (v *variables) first(names ...string) (value string) {
	for _, name := range slices.Backward(names) {
		if given := v.get(name); given != "" {
			value = given
		}
	}
	return value
}

// boolean spells either image's switches as zoo.cfg does, and keeps other text.
func boolean(value string) string {
	switch strings.ToLower(value) {
	case "yes", "true", "1":
		return "true"
	case "no", "false", "0":
		return "false"
	}
	return value
}

var idVariables = []string{"ZOO_MY_ID", "ZOO_SERVER_ID"}

func (v *variables) serverID() int64 {
	text := v.first(idVariables...)
	if text == "" {
		return 1
	}
	id, err := strconv.ParseInt(text, 10, 64)
	if err != nil || id < 0 {
		v.fail(strings.Join(idVariables, " or "), "expected a server's number, found %.80q", text)
	}
	return id
}

// harmless matches what tunes Java and its logs, and what Kubernetes sets for a
// service named zoo.
var harmless = regexp.MustCompile(`^ZOO_(HEAP_SIZE|LOG_DIR|LOG4J_PROP|SERVICE_.*|PORT(_\d.*)?)$`)

func (v *variables) unknown() (warnings []string) {
	for _, name := range v.names() {
		if strings.HasPrefix(name, "ZOO_") && !v.read[name] && !harmless.MatchString(name) {
			warnings = append(warnings, name+": unknown variable, ignored")
		}
	}
	return warnings
}
