package config

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/shlex"

	"github.com/gozk/gozk/quorum/membership"
)

// A loader gathers a Config and every problem with it.
type loader struct {
	*Config
	keys     []key
	given    map[string]entry // the entry that won, by the key's name in the table
	rejected map[string]bool  // keys with a bad value, so that it causes no second problem
	problems []error

	misplaced []misplacedKey

	// Values that reach the Config only in combination with others.
	clientPort                             int
	clientHost                             string
	dynamicFile                            string
	extraSize                              int
	createDataDir                          bool
	secure                                 membership.Endpoint
	https                                  httpsSwitches
	providers                              []string
	digestScheme, enforceAuth, requireSASL bool
	memberLines                            []entry
	myID                                   *int64 // in place of the file, if set
}

// Load reads the file at path, the files that it names, and the -D flags in
// SERVER_JVMFLAGS and JVMFLAGS. With an empty path, the server is a standalone
// one on 127.0.0.1:2181 with its data in ./gozk-data.
//
// The error joins one error for each problem. Load opens no socket and
// resolves no name.
func Load(path string, getenv func(string) string) (*Config, error) {
	c, err := Check(path, getenv)
	if err != nil {
		return nil, err
	}
	return c, nil
}

// Check is Load, but even with an error it returns a Config, whose Warnings
// often explain the error. No server may start from that one.
func Check(path string, getenv func(string) string) (*Config, error) {
	l := newLoader(path)
	l.readFlags(getenv)
	if path == "" {
		l.DataDir, l.Tick, l.clientHost, l.clientPort = "./gozk-data", 2*time.Second, "127.0.0.1", 2181
	} else if !l.readStatic() {
		return l.Config, errors.Join(l.problems...)
	}
	return l.Config, l.settle()
}

// Parse is Load for a zoo.cfg that is not in a file. The flags are -D words,
// and id stands for the myid file. The Config saves no membership.
func Parse(text string, flags []string, id int64) (*Config, error) {
	l := newLoader("")
	l.myID = &id
	l.takeFlags("flags", flags)
	l.takeText("zoo.cfg", text)
	if err := l.settle(); err != nil {
		return nil, err
	}
	return l.Config, nil
}

func (l *loader) settle() error {
	l.apply()
	l.settleDirectories()
	l.settleLimits()
	l.settleWords()
	l.settleSecurePort()
	l.settleEnsemble()
	l.settleSecurity()
	l.settleHTTP()
	l.listSettings()
	return errors.Join(l.problems...)
}

func newLoader(path string) *loader {
	l := &loader{Config: Default(), given: map[string]entry{}, rejected: map[string]bool{}, clientPort: -1, createDataDir: true}
	l.https.metricsNeedCertificate, l.https.metricsWantCertificate = true, true
	l.Path, l.digestScheme, l.secure = path, true, membership.Endpoint{Use: "secure client port", Port: -1}
	l.keys = slices.Concat(l.serverKeys(), l.securityKeys(), l.httpKeys(), refusedKeys(), inertKeys())
	return l
}

func (l *loader) readFlags(getenv func(string) string) {
	for _, variable := range []string{"SERVER_JVMFLAGS", "JVMFLAGS"} {
		words, err := shlex.Split(getenv(variable))
		if err != nil {
			l.problems = append(l.problems, fmt.Errorf("%s: %w", variable, err))
		}
		l.takeFlags(variable, words)
	}
}

func (l *loader) takeFlags(source string, words []string) {
	for _, word := range words {
		if flag, ok := strings.CutPrefix(word, "-D"); ok {
			name, value, _ := strings.Cut(flag, "=")
			l.takeFlag(entry{key: name, value: strings.TrimSpace(value), source: source})
		}
	}
}

func (l *loader) readStatic() bool {
	text, err := readText(l.Path)
	if err != nil {
		l.problems = append(l.problems, err)
		return false
	}
	l.takeText(l.Path, text)
	return true
}

func (l *loader) takeText(source, text string) {
	for _, e := range l.entries(source, text) {
		if membership.IsKey(e.key) {
			l.memberLines = append(l.memberLines, e)
		} else {
			l.takeLine(e)
		}
	}
}

func (l *loader) entries(path, text string) (entries []entry) {
	for _, line := range splitLines(path, text) {
		if line.err != nil {
			l.problems = append(l.problems, fmt.Errorf("%s: %w", line.source, line.err))
		} else if line.key != "" {
			entries = append(entries, line.entry)
		}
	}
	return entries
}

// apply hands each entry to its key.
func (l *loader) apply() {
	for _, name := range l.givenNames() {
		if k, _ := l.find(name); k.set != nil {
			if err := k.set(l.given[name]); err != nil {
				l.fail(name, "%v", err)
				l.rejected[name] = true
			}
		}
	}
}

func (l *loader) settleDirectories() {
	if l.DataDir == "" {
		l.fail("dataDir", "is not set; expected the directory for snapshots and myid")
		return
	}
	l.DataLogDir = cmp.Or(l.DataLogDir, l.DataDir)
	if l.createDataDir {
		return
	}
	for _, dir := range slices.Compact([]string{l.DataDir, l.DataLogDir}) {
		if _, err := os.Stat(filepath.Join(dir, "version-2")); err != nil {
			l.fail("datadir.autocreate", "is false, so the directory must exist: %v", err)
		}
	}
}

func (l *loader) settleLimits() {
	const minExtraSize = 1024
	if !l.has("jute.maxbuffer.extrasize") {
		l.extraSize = l.MaxFrame
	}
	l.extraSize = max(l.extraSize, minExtraSize)
	l.MaxTxn = int(min(int64(l.MaxFrame)+int64(l.extraSize), math.MaxInt32))

	if shortest, longest := l.SessionTimeouts(); shortest > longest {
		blamed := "minSessionTimeout"
		if l.MinSessionTimeout == 0 {
			blamed = "maxSessionTimeout"
		}
		l.fail(blamed, "expected minSessionTimeout (%d) to be at most maxSessionTimeout (%d)", shortest.Milliseconds(), longest.Milliseconds())
	}
}

func (l *loader) settleWords() {
	words := l.FourLetterWords
	if l.ReadOnlyMode {
		words = append(words, "isro")
	}
	if slices.Contains(words, "*") {
		words = []string{"*"}
	}
	slices.Sort(words)
	l.FourLetterWords = slices.Compact(words)
}

// listSettings puts the table's keys before the settings of the membership.
func (l *loader) listSettings() {
	var settings []Setting
	for _, k := range l.keys {
		if k.get == nil || l.rejected[k.name] {
			continue
		}
		if value := k.get(); value != "" {
			settings = append(settings, Setting{k.name, printable(value), cmp.Or(l.given[k.name].source, "default")})
		}
	}
	l.Settings = append(settings, l.Settings...)
}

func (l *loader) has(name string) bool {
	_, ok := l.given[name]
	return ok
}
