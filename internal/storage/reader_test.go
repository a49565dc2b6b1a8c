package storage

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/gozk/gozk/protocol"
)

// drain reads to the durable end, and checks that nothing is skipped.
func drain(r *LogReader, last protocol.Zxid) (records int, err error) {
	for ; ; records++ {
		zxid, txn, err := r.Next()
		switch {
		case errors.Is(err, io.EOF):
			return records, nil
		case err != nil:
			return 0, err
		case !zxid.Follows(last) || !bytes.Equal(txn, makeTxn(zxid, len(txn))):
			return 0, fmt.Errorf("read %v after %v", zxid, last)
		}
		last = zxid
	}
}

func (f *fixture) reads(after, wantStart protocol.Zxid, wantRecords int) {
	f.Helper()
	r := must(f.OpenLog(after))(f)
	defer r.Close()
	size := r.Size()
	if records := must(drain(r, r.Start()))(f); r.Start() != wantStart || records != wantRecords || (size > 0) != (records > 0) {
		f.Fatalf("after %v: start %v, %d records, %d bytes; want %v and %d", after, r.Start(), records, size, wantStart, wantRecords)
	}
}

func TestOpenLogFindsEveryPoint(t *testing.T) {
	f := started(t, memOptions())
	for zxid := epoch1 + 1; zxid <= epoch1+20; zxid += 2 {
		f.write(zxid, zxid+1, bookmarkStep/5)
	}
	f.Roll()
	f.write(epoch2+1, epoch2+4, 50)
	for range 2 {
		f.reads(0, 0, 24)
		f.reads(epoch1, 0, 24)
		for n := 1; n <= 20; n++ {
			f.reads(epoch1+protocol.Zxid(n), epoch1+protocol.Zxid(n), 24-n)
		}
		f.reads(epoch1+21, epoch1+20, 4)
		f.reads(epoch2+1, epoch2+1, 3)
		f.reads(epoch3, epoch2+4, 0)
		f.restartsAt(f.state.point)
	}
	f.Append(epoch2+5, makeTxn(epoch2+5, 50))
	f.reads(epoch2+4, epoch2+4, 0)
}

func TestReaderPinsItsFiles(t *testing.T) {
	f := threeLogs(t)
	r := must(f.OpenLog(6))(t)
	for zxid := protocol.Zxid(13); zxid <= 16; zxid++ {
		f.write(zxid, zxid, 50)
		f.snapshot()
	}
	if records := must(drain(r, 6))(t); records != 10 {
		t.Fatalf("read %d records", records)
	}
	r.Close()
	f.snapshot()
	f.hasFiles("log.10 log.f snapshot.10 snapshot.e snapshot.f")
	if _, err := f.OpenLog(13); !errors.Is(err, ErrNoHistory) {
		t.Fatalf("reading purged records: %v", err)
	}
	f.reads(14, 14, 2)
}

func TestReaderFindsDamage(t *testing.T) {
	f := threeLogs(t)
	f.flip("log.5", 100, 1)
	r := must(f.OpenLog(0))(t)
	defer r.Close()
	if _, err := drain(r, 0); !errors.As(err, new(*DamageError)) {
		t.Fatal(err)
	}
}

func TestSnapshotReader(t *testing.T) {
	const padding = 300_000
	f := threeLogs(t)
	want := f.state.point
	check(t, writeSnapshot(f.Store, want, padding, (*SnapshotWriter).Publish))
	f.write(13, 15, 50)
	send := func() (*SnapshotReader, []byte, error) {
		r := must(f.OpenSnapshot())(t)
		t.Cleanup(r.Close)
		var sent bytes.Buffer
		r.Decoder.Tee(&sent)
		check(t, new(hashState).Load(r.Decoder, r.Zxid))
		err := r.Finish()
		return r, sent.Bytes(), err
	}
	r, sent, err := send()
	if err != nil || r.Zxid != 12 || !bytes.Equal(sent, want.encode(padding)) || must(drain(r.Log, 12))(t) != 3 {
		t.Fatalf("sent %d bytes at %v: %v", len(sent), r.Zxid, err)
	}
	f.flip("snapshot.c", padding/2, 1)
	if _, _, err := send(); !errors.As(err, new(*DamageError)) {
		t.Fatalf("sending a damaged snapshot: %v", err)
	}
	if r, _, err := send(); err != nil || r.Zxid != 0 {
		t.Fatalf("then sent %v: %v", r.Zxid, err)
	}
}

func TestEverythingAtOnce(t *testing.T) {
	const last = 3000
	f := started(t, memOptions())
	points := make(chan point, 1)
	var g errgroup.Group
	g.Go(func() (err error) {
		for p := range points {
			err = errors.Join(err, writeSnapshot(f.Store, p, 100, (*SnapshotWriter).Publish))
		}
		return err
	})
	untilDurable := func(do func() error) {
		g.Go(func() (err error) {
			for err == nil && f.Durable() < last {
				err = do()
			}
			return err
		})
	}
	untilDurable(func() error { _, err := f.Sync(); return err })
	untilDurable(func() error {
		r, err := f.OpenSnapshot()
		if err != nil {
			return err
		}
		defer r.Close()
		_, err = drain(r.Log, r.Zxid)
		return errors.Join(err, new(hashState).Load(r.Decoder, r.Zxid), r.Finish())
	})
	for zxid := protocol.Zxid(1); zxid <= last; zxid++ {
		txn := makeTxn(zxid, 100)
		f.Append(zxid, txn)
		if f.state.point = f.state.after(txn); zxid%100 == 0 {
			f.Roll()
			points <- f.state.point
		}
	}
	close(points)
	check(t, g.Wait())
	if f.Unsynced() != 0 {
		t.Errorf("%d bytes are unsynced", f.Unsynced())
	}
	f.restartsAt(f.state.point)
}
