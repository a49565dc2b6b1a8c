package storage

import (
	"encoding/binary"
	"fmt"
	"testing"

	"github.com/gozk/gozk/protocol"
)

func BenchmarkSync(b *testing.B) {
	const size, logBytes = 330, 30 << 20
	for _, records := range []int{1, 32, 200, 900} {
		b.Run(fmt.Sprint(records, "records"), func(b *testing.B) {
			f := started(b, Options{DataDir: b.TempDir()})
			txns := make([][]byte, records)
			for i := range txns {
				txns[i] = makeTxn(0, size)
			}
			b.SetBytes(int64(records * size))
			var zxid protocol.Zxid
			for b.Loop() {
				for _, txn := range txns {
					zxid++
					binary.BigEndian.PutUint64(txn[txnZxidOffset:], uint64(zxid))
					f.Append(zxid, txn)
				}
				must(f.Sync())(b)
				if _, bytes := f.SinceSnapshot(); bytes > logBytes {
					f.Roll()
				}
			}
		})
	}
}

type discardState struct{ hashState }

func (*discardState) Replay(protocol.Zxid, []byte) error { return nil }

func BenchmarkReplayMillion(b *testing.B) {
	f := started(b, Options{DataDir: b.TempDir()})
	f.write(1, 1_000_000, 150)
	for b.Loop() {
		must(f.Recover(&discardState{}))(b)
	}
}

func BenchmarkTinyLife(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		c := newCrashRun(0, Options{})
		check(b, c.start())
		check(b, c.write(100))
		c.crash(true)
		check(b, c.start())
	}
}
