package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/rs/zerolog"

	"github.com/gozk/gozk/internal/config"
	"github.com/gozk/gozk/internal/datadir"
	"github.com/gozk/gozk/internal/node"
	"github.com/gozk/gozk/internal/storage"
	"github.com/gozk/gozk/protocol"
)

// locate finds a server's directories from its dataDir, or from its zoo.cfg, which
// it then returns too.
func locate(name, logDir string) (storage.Options, *config.Config, error) {
	if info, err := os.Stat(name); filepath.Ext(name) == ".cfg" || err == nil && !info.IsDir() {
		cfg, err := config.Load(name, os.Getenv)
		if err != nil {
			return storage.Options{}, nil, exitError{err, exitBadConfig}
		}
		options := node.StorageOptions(cfg, nil, zerolog.Nop())
		options.LogDir = cmp.Or(aboveVersionDir(logDir), options.LogDir)
		return options, cfg, nil
	}
	if name == "" {
		return storage.Options{}, nil, errors.New("the data directory's name is empty")
	}
	return storage.Options{DataDir: aboveVersionDir(name), LogDir: aboveVersionDir(logDir)}, nil, nil
}

func aboveVersionDir(dir string) string {
	if filepath.Base(dir) == storage.VersionDir {
		return filepath.Dir(filepath.Clean(dir))
	}
	return dir
}

// openSource opens a backup, a dataDir, or the directories of a zoo.cfg.
func (t *tool) openSource(name, logDir string) (*datadir.Source, error) {
	info, err := os.Stat(name)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() && filepath.Ext(name) != ".cfg" {
		return datadir.OpenBackup(t.ctx, name, t.bar)
	}
	options, _, err := locate(name, logDir)
	if err != nil {
		return nil, err
	}
	source, err := datadir.OpenDir(t.ctx, options, t.bar)
	if err != nil || !info.IsDir() || logDir != "" || len(source.Files) == 0 || source.Files[len(source.Files)-1].IsLog {
		return source, err
	}
	// Snapshots whose logs are elsewhere would pass for a whole, older history.
	doubt := name + " holds no log: give zoo.cfg, or name the dataLogDir even if it is the same"
	if t.cmd.Name() == "inspect" {
		t.notef("Warning: %s.", doubt)
		return source, nil
	}
	source.Close()
	return nil, errors.New(doubt)
}

// A zxidFlag takes hexadecimal after 0x, or decimal.
type zxidFlag struct {
	zxid protocol.Zxid
	text string
}

func (f *zxidFlag) String() string { return f.text }
func (*zxidFlag) Type() string     { return "zxid" }

func (f *zxidFlag) Set(text string) error {
	n, err := strconv.ParseUint(text, 0, 63)
	if err != nil {
		return errors.New("want a zxid such as 0x100000002")
	}
	f.zxid, f.text = protocol.Zxid(n), text
	return nil
}

func formatBytes(n int64) string {
	size, unit := float64(n), 0
	for ; size >= 1000; size /= 1000 {
		unit++
	}
	if unit == 0 {
		return fmt.Sprintf("%d B", n)
	}
	return fmt.Sprintf("%.1f %cB", size, " kMGTPE"[unit])
}
