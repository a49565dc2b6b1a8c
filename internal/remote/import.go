package remote

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/gozk/gozk/internal/auth"
	"github.com/gozk/gozk/internal/export"
	"github.com/gozk/gozk/internal/progress"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

// An Import says how to write an export to a server.
type Import struct {
	Root       string // "" for where it was exported from
	Overwrite  bool   // replace the data of znodes that exist
	BatchBytes int
	Bar        *progress.Bar
}

type importer struct {
	Import
	*Session
	in       io.ReadSeeker
	znodes   int64
	parents  map[string]bool
	existing map[string]bool

	// A parent whose ACL might keep out its own children is made with one more
	// entry, for an identity that only this session has, until they are in.
	pass   protocol.ACL
	locked []export.Znode
}

// Import writes an export, and returns how many znodes it wrote. It writes
// nothing unless the export is whole and nothing is in its way.
func (s *Session) Import(in io.ReadSeeker, options Import) (int, error) {
	im := &importer{Import: options, Session: s, in: in, parents: map[string]bool{}, existing: map[string]bool{}}
	if err := im.survey(); err != nil {
		return 0, err
	}
	b := &batcher{session: s, limit: im.BatchBytes, bar: im.Bar}
	if err := im.write(b); err != nil {
		return b.done, fmt.Errorf("%w; the import into %s is incomplete", err, im.Root)
	}
	return b.done, nil
}

// open starts a pass over the export, whose znodes each gives their new paths.
func (im *importer) open() (each func(func(export.Znode) error) error, err error) {
	if _, err := im.in.Seek(0, io.SeekStart); err != nil {
		return nil, err
	}
	r, err := export.NewReader(im.in)
	if err != nil {
		return nil, err
	}
	im.Root = cmp.Or(im.Root, r.Root)
	return func(visit func(export.Znode) error) error {
		return r.Each(func(z export.Znode) error {
			z.Path = path.Join(im.Root, strings.TrimPrefix(z.Path, r.Root))
			return visit(z)
		})
	}, nil
}

func (im *importer) survey() error {
	each, err := im.open()
	if err != nil {
		return err
	}
	_, err = im.Read(im.Root, Stat)
	vacant := errors.Is(err, protocol.ErrNoNode)
	im.Bar.Count("checking", progress.Unknown)
	err = each(func(z export.Znode) error {
		im.znodes++
		im.Bar.Add(1)
		if im.parents[path.Dir(z.Path)] = true; vacant {
			return nil
		}
		return im.lookFor(z.Path)
	})
	if err != nil {
		return err
	}
	return im.Wait()
}

func (im *importer) lookFor(p string) error {
	return im.ask(p, protocol.Op{Code: protocol.OpExists}, answer{
		decode: func(d *jute.Decoder) {
			if im.existing[p] = true; !im.Overwrite && p != "/" {
				d.Fail(fmt.Errorf("%w, so nothing was imported; --overwrite replaces its data", protocol.ErrNodeExists))
			}
		},
		excuse: func(code protocol.Code) bool { return code == protocol.ErrNoNode },
	})
}

func (im *importer) write(b *batcher) error {
	each, err := im.open()
	if err == nil {
		err = im.CreateParents(im.Root)
	}
	if err != nil {
		return err
	}
	im.Bar.Count("importing", im.znodes)
	if err := each(func(z export.Znode) error { return im.put(b, z) }); err != nil {
		return err
	}
	if err := b.finish(); err != nil {
		return err
	}
	for _, z := range im.locked {
		op := protocol.Op{Code: protocol.OpSetACL, ACL: protocol.AppendACL(nil, z.ACL), Version: protocol.AnyVersion}
		if err := im.ask(z.Path, op, answer{}); err != nil {
			return err
		}
	}
	return im.Wait()
}

func (im *importer) put(b *batcher, z export.Znode) error {
	if im.existing[z.Path] {
		if !im.Overwrite {
			return nil
		}
		return b.add(z.Path, protocol.Op{Code: protocol.OpSetData, Data: z.Data, Version: protocol.AnyVersion})
	}
	if im.parents[z.Path] && !slices.ContainsFunc(z.ACL, letsAnyoneCreate) {
		if err := im.takePass(); err != nil {
			return err
		}
		im.locked = append(im.locked, export.Znode{Path: z.Path, ACL: z.ACL})
		z.ACL = append(slices.Clip(z.ACL), im.pass)
	}
	return b.add(z.Path, protocol.Op{Code: protocol.OpCreate, Data: z.Data, ACL: protocol.AppendACL(nil, z.ACL)})
}

func letsAnyoneCreate(entry protocol.ACL) bool {
	return entry.Scheme == "world" && entry.Perms&protocol.PermCreate != 0
}

func (im *importer) takePass() error {
	if im.pass.ID != "" {
		return nil
	}
	credential := "gozk-import:" + rand.Text()
	im.pass.Perms = protocol.PermCreate | protocol.PermAdmin
	im.pass.Identity = protocol.Identity{Scheme: "digest", ID: auth.DigestID([]byte(credential))}
	return im.authenticate(credential)
}
