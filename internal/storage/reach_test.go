package storage

import (
	"path/filepath"
	"testing"

	"github.com/gozk/gozk/internal/storage/vfs"
)

func TestAfterACleanStopNothingPassesForATornTail(t *testing.T) {
	f := threeLogs(t)
	check(t, f.Close())
	whole := f.read("log.9")
	f.put("log.9", whole[:fileHeaderSize+2*smallRecord+5])
	f.refuses("log.9", "reached 0xc", "ends at 0xa", "gozk.reach")
	f.remove("log.9")
	f.refuses("reached 0xc", "ends at 0x8")

	f.put(currentEpochName, []byte("2")) // Apache has synced with another leader
	must(f.restart())(t)
}

func TestAfterAKillAMissingNewestLogIsRefused(t *testing.T) {
	f := threeLogs(t)
	f.remove("log.9")
	f.refuses("reached 0x9", "ends at 0x8")
}

func TestAMissingLogDirectoryIsRefused(t *testing.T) {
	fs := vfs.NewMem()
	f := started(t, Options{FS: fs, DataDir: "data", LogDir: "logs"})
	f.write(1, 3, 50)
	fs.Kill()
	newFixture(t, Options{FS: fs, DataDir: "data"}).refuses("dataLogDir")
}

func TestOneDirectoryMayBeSpelledTwoWays(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	check(t, must(Open(Options{DataDir: "d", LogDir: filepath.Join(dir, "d")}))(t).Close())
}
