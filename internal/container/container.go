// Package container turns the variables of the official and Bitnami ZooKeeper
// images into a zoo.cfg and a myid file.
package container

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/google/shlex"

	"github.com/gozk/gozk/internal/config"
	"github.com/gozk/gozk/internal/wholefile"
)

// A Setup is what a server in a container starts with.
type Setup struct {
	ConfigFile string
	LogLevel   string // as the variable gives it, in lower case
	Warnings   []string
}

// Prepare writes zoo.cfg and myid where they are absent, and nothing if the
// variables are bad. The images' own paths are taken to be under root.
func Prepare(environ []string, root string) (Setup, error) {
	v := newVariables(environ)
	v.refuseSecurity()
	paths := findPaths(v, root)
	id := v.serverID()
	lines := v.configLines(paths, id)
	setup := Setup{ConfigFile: paths.config, LogLevel: strings.ToLower(v.get("ZOO_LOG_LEVEL"))}
	setup.Warnings = v.unknown()
	if err := errors.Join(v.problems...); err != nil {
		return setup, err
	}

	text := strings.Join(lines, "\n") + "\n"
	existing, err := os.ReadFile(paths.config)
	if errors.Is(err, os.ErrNotExist) {
		if err = check(text, v, id); err == nil {
			err = create(paths.config, text)
		}
	} else if err == nil && string(existing) != text {
		setup.Warnings = append(setup.Warnings, paths.config+" exists, so it is used in place of the ZOO_* variables")
		err = refuseIgnoredSecurity(lines, string(existing), paths.config)
	}
	if err != nil {
		return setup, err
	}
	return setup, setup.writeID(v, id)
}

// ConfigFile returns the path of the zoo.cfg that Prepare uses.
func ConfigFile(environ []string, root string) string {
	return findPaths(newVariables(environ), root).config
}

// check keeps a bad file from outliving the variables that made it.
func check(text string, v *variables, id int64) error {
	flags, err := shlex.Split(v.values["SERVER_JVMFLAGS"] + " " + v.values["JVMFLAGS"])
	if err == nil {
		_, err = config.Parse(text, flags, id)
	}
	if err != nil {
		return fmt.Errorf("the variables give a bad configuration: %w", err)
	}
	return nil
}

// writeID puts myid where zoo.cfg says, which a mounted file may have changed.
func (s *Setup) writeID(v *variables, id int64) error {
	cfg, problems := config.Check(s.ConfigFile, func(string) string { return "" })
	if cfg.DataDir == "" {
		return problems
	}
	path, want := filepath.Join(cfg.DataDir, "myid"), strconv.FormatInt(id, 10)
	have, err := os.ReadFile(path)
	if errors.Is(err, os.ErrNotExist) {
		return create(path, want+"\n")
	}
	if err == nil && v.first(idVariables...) != "" && strings.TrimSpace(string(have)) != want {
		s.Warnings = append(s.Warnings, fmt.Sprintf("%s exists, so it is used in place of the id %d", path, id))
	}
	return err
}

func create(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return wholefile.Write(path, false, func(f *os.File) error {
		_, err := f.WriteString(text)
		return err
	})
}

type paths struct {
	config, data, dataLog string
	bitnami               bool
}

// findPaths goes by what is mounted, so that no variable can hide existing data.
func findPaths(v *variables, root string) paths {
	p := paths{config: filepath.Join(root, "conf/zoo.cfg"), data: filepath.Join(root, "data"), dataLog: filepath.Join(root, "datalog")}
	if p.bitnami = exists(filepath.Join(root, "bitnami")); p.bitnami {
		p.data, p.dataLog = filepath.Join(root, "bitnami/zookeeper/data"), ""
	}
	if mounted := filepath.Join(root, "opt/bitnami/zookeeper/conf/zoo.cfg"); exists(mounted) {
		p.config = mounted
	}
	if dir := v.get("ZOO_CONF_DIR"); dir != "" {
		p.config = filepath.Join(dir, "zoo.cfg")
	}
	p.data, p.dataLog = cmp.Or(v.get("ZOO_DATA_DIR"), p.data), cmp.Or(v.get("ZOO_DATA_LOG_DIR"), p.dataLog)
	return p
}

// exists counts what cannot be examined, so that the failure is reported later.
func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, os.ErrNotExist)
}
