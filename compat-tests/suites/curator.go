package main

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gozk/gozk/compat-tests/launch"
)

// testClass is what Surefire, which runs Curator's tests in its own build, takes for one.
var testClass = regexp.MustCompile(`/(Test[^/$]*|[^/$]*(Test|Tests|TestCase))\.class$`)

// curator runs Curator's tests and ours. Apache's turn is Curator as it comes,
// with its embedded server; gozk's has our jar first on the class path.
type curator struct {
	binary, jar string
	classPath   []string
	classes     map[string]string // full names, by unit
}

func prepareCurator(ctx context.Context, dir string, p programs) (suite, error) {
	adapter, tests := filepath.Join(dir, "adapter"), filepath.Join(dir, "tests")
	if err := maven(ctx, filepath.Join(p.root, "curator"), adapter, "compiler:compile", "jar:jar"); err != nil {
		return nil, err
	}
	project := filepath.Join(p.root, "compat-tests", "suites", "java")
	if err := maven(ctx, project, tests, "compiler:compile", "dependency:build-classpath"); err != nil {
		return nil, err
	}
	libraries, err := os.ReadFile(filepath.Join(tests, "classpath"))
	if err != nil {
		return nil, err
	}
	c := &curator{
		binary:    p.gozk.Binary,
		jar:       filepath.Join(adapter, "gozk-curator.jar"),
		classPath: append(filepath.SplitList(string(libraries)), filepath.Join(tests, "classes")),
		classes:   map[string]string{"ours.Discovery": "gozk.suites.Discovery", "ours.Adapter": "gozk.suites.Adapter"},
	}
	for _, jar := range c.classPath {
		if strings.HasSuffix(jar, "-tests.jar") {
			err = errors.Join(err, c.findClasses(jar))
		}
	}
	return c, err
}

func maven(ctx context.Context, project, target string, goals ...string) error {
	_, err := output(ctx, "mvn", append([]string{"--batch-mode", "--no-transfer-progress", "--file", project, "-Doutput=" + target}, goals...)...)
	return err
}

func (c *curator) findClasses(jar string) error {
	archive, err := zip.OpenReader(jar)
	if err != nil {
		return fmt.Errorf("%s: %w", jar, err)
	}
	defer archive.Close()
	module := strings.Split(filepath.Base(jar), "-")[1]
	for _, file := range archive.File {
		if match := testClass.FindStringSubmatch(file.Name); match != nil {
			c.classes[module+"."+match[1]] = strings.ReplaceAll(strings.TrimSuffix(file.Name, ".class"), "/", ".")
		}
	}
	return nil
}

func (c *curator) units() []string { return slices.Sorted(maps.Keys(c.classes)) }

func (c *curator) command(ctx context.Context, unit string, on server, dir string) *exec.Cmd {
	args := append(launch.FrugalJVM(), "-ea", "-Xmx1g", "-Djava.io.tmpdir="+dir,
		"-Djunit.jupiter.execution.timeout.default=5m",
		"-Dorg.slf4j.simpleLogger.log.org.apache.zookeeper=warn", "-Dorg.slf4j.simpleLogger.showDateTime=true")
	for _, opened := range []string{"lang", "math", "util", "util.concurrent", "net", "text"} {
		args = append(args, "--add-opens=java.base/java."+opened+"=ALL-UNNAMED")
	}
	classPath := c.classPath
	if on == gozk {
		args, classPath = append(args, "-Dgozk.binary="+c.binary), append([]string{c.jar}, classPath...)
	}
	return isolated(ctx, "java", append(args, "-cp", strings.Join(classPath, string(os.PathListSeparator)),
		"gozk.suites.Runner", filepath.Join(dir, "report"), c.classes[unit])...)
}

func (c *curator) results(dir string, exit error) (map[string]result, error) {
	report, err := os.ReadFile(filepath.Join(dir, "report"))
	results := map[string]result{}
	for line := range strings.Lines(string(report)) {
		word, test, _ := strings.Cut(strings.TrimSpace(line), " ")
		results[test] = result{outcome: outcome(word), tries: results[test].tries + 1}
	}
	return results, errors.Join(exit, err)
}
