package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/internal/export"
	"github.com/gozk/gozk/protocol"
)

// randomExport has a parent whose listing is over 1 MB, and a ragged subtree.
func randomExport(t *testing.T, root string) (text string, znodes int) {
	var out strings.Builder
	w, err := export.NewWriter(&out, root)
	check(t, err)
	random := rand.New(rand.NewPCG(1, 2))
	var grow func(path string, depth int)
	grow = func(path string, depth int) {
		data := [][]byte{nil, {}, []byte("text\n<é>"), {0xff, 0}}[random.IntN(4)]
		check(t, w.Write(export.Znode{Path: path, Data: data}))
		for i := range random.IntN(7-depth) + max(2-depth, 0) {
			grow(fmt.Sprintf("%s/%d", path, i), depth+1)
		}
	}
	grow(root, 0)
	check(t, w.Write(export.Znode{Path: root + "/wide"}))
	for i := range 1200 {
		check(t, w.Write(export.Znode{Path: fmt.Sprintf("%s/wide/%01000d", root, i)}))
	}
	znodes, err = w.End()
	check(t, err)
	return out.String(), znodes
}

func TestImportExportAndRemoveAWideTree(t *testing.T) {
	c, server := newCLI(t)
	original, znodes := randomExport(t, "/from")
	moved, _ := randomExport(t, "/new/home")
	c.given(original).ok("import", "-", "/new/home")
	ephemeral := createOp("/new/home/mine")
	ephemeral.Mode = protocol.Ephemeral
	do(t, dial(t, server.Addr, client.NewSession(patience)), ephemeral)
	if c.ok("export", "/new/home") != moved {
		t.Error("the export differs from what was imported")
	}
	c.prints(fmt.Sprintf("{\"deleted\":%d}\n", znodes+1), "rm", "-r", "/new/home", "--json")
	c.prints("", "ls", "/new")
}

func TestImportWritesNothingUnlessAllIsWell(t *testing.T) {
	c, server := newCLI(t)
	check(t, server.Seed(map[string]string{"/a": "1", "/b/c": "2"}))
	whole := c.ok("export", "/")
	c.ok("rm", "/a")
	c.ok("set", "/b/c", "changed")
	c.given(whole).fails(exitExists, "/b: znode exists", "import", "-")
	c.given(strings.Split(whole, `{"end"`)[0]).fails(exitBadData, "cut short", "import", "-", "--overwrite")
	c.prints("b\nzookeeper\n", "ls")
	c.given(whole).ok("import", "-", "--overwrite")
	c.prints(whole, "export", "/")
}

func TestExportKeepsACLsThatLockOutTheImporter(t *testing.T) {
	c, _ := newCLI(t)
	c.given("create /p\ncreate /p/q secret --acl auth::ra\nacl /p auth::ra world:anyone:r").ok("shell", "--digest", "u:p")
	c.fails(exitDenied, "permission denied", "export", "/p", "file")
	if left, _ := os.ReadDir(c.dir); len(left) > 0 {
		t.Errorf("a failed export left %v", left)
	}
	c.ok("export", "/p", "file", "--digest", "u:p")
	c.fails(exitExists, "--force", "export", "/p", "file", "--digest", "u:p")
	c.ok("import", "file", "/copy")
	saved, err := os.ReadFile(filepath.Join(c.dir, "file"))
	check(t, err)
	c.prints(strings.ReplaceAll(string(saved), `:"/p`, `:"/copy`), "export", "/copy", "--digest", "u:p")
	c.ok("create", "/masked", "--acl", "auth::a", "--acl", "world:anyone:r", "--digest", "u:p")
	c.fails(exitDenied, "--no-acl", "export", "/masked")
}
