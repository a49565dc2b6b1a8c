package launch

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	mavenCentral = "https://repo.maven.apache.org/maven2"
	maxJarSize   = 64 << 20
)

type jar struct{ group, name, version, sha256 string }

// ClassPath fetches the jars that a file pins, as Apache fetches its own. Each
// line is group:name:version, a space and a SHA-256, or else a # comment.
func ClassPath(pinsFile string) (string, error) {
	text, err := os.ReadFile(pinsFile)
	if err != nil {
		return "", err
	}
	var jars []jar
	for line := range strings.Lines(string(text)) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		fields := strings.Fields(strings.ReplaceAll(line, ":", " "))
		if len(fields) != 4 {
			return "", fmt.Errorf("%s: %q is not group:name:version and a SHA-256", pinsFile, line)
		}
		jars = append(jars, jar{fields[0], fields[1], fields[2], fields[3]})
	}
	paths, err := fetchAll(jars)
	return strings.Join(paths, string(os.PathListSeparator)), err
}

func fetchAll(jars []jar) ([]string, error) {
	dir, err := cacheDir("jars")
	if err != nil {
		return nil, err
	}
	repository := strings.TrimSuffix(cmp.Or(os.Getenv("GOZK_MAVEN_REPOSITORY"), mavenCentral), "/")
	paths := make([]string, len(jars))
	var group errgroup.Group
	group.SetLimit(4)
	for i, j := range jars {
		paths[i] = filepath.Join(dir, j.file())
		group.Go(func() error { return j.fetch(repository, paths[i]) })
	}
	return paths, group.Wait()
}

func (j jar) file() string { return j.name + "-" + j.version + ".jar" }

func (j jar) matches(content []byte) bool {
	return fmt.Sprintf("%x", sha256.Sum256(content)) == j.sha256
}

// fetch needs no lock: whoever renames last puts the same bytes in place.
func (j jar) fetch(repository, path string) error {
	if content, err := os.ReadFile(path); err == nil && j.matches(content) {
		return nil
	}
	url := strings.Join([]string{repository, strings.ReplaceAll(j.group, ".", "/"), j.name, j.version, j.file()}, "/")
	content, err := download(url)
	if err != nil {
		return fmt.Errorf("fetching %s: %w", j.file(), err)
	}
	if !j.matches(content) {
		return fmt.Errorf("fetching %s: its SHA-256 is not the pinned %s", j.file(), j.sha256)
	}
	scratch, err := os.MkdirTemp(filepath.Dir(path), "fetching-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	fetched := filepath.Join(scratch, j.file())
	if err := os.WriteFile(fetched, content, 0o600); err != nil {
		return err
	}
	return os.Rename(fetched, path)
}

func download(url string) ([]byte, error) {
	web := http.Client{Timeout: 5 * time.Minute}
	response, err := web.Get(url)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", response.Request.URL.Redacted(), response.Status)
	}
	return io.ReadAll(io.LimitReader(response.Body, maxJarSize))
}
