package protocol_test

import (
	"encoding/hex"
	"reflect"
	"strings"
	"testing"

	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

const (
	pathHex   = "000000022f61"
	dataHex   = "0000000178"
	aclHex    = "00000001 0000001f 00000005776f726c64 00000006616e796f6e65"
	digestHex = "00000002 0000000000000009"
)

var (
	path, data = []byte("/a"), []byte("x")
	openACL    = protocol.EncodedACL(protocol.AppendACL(nil, protocol.OpenACL()))
)

func unhex(text string) []byte {
	b, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	if err != nil {
		panic(err)
	}
	return b
}

func same(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("\n got %+v\nwant %+v", got, want)
	}
}

func txnOf(kind protocol.Opcode, bodyHex string) []byte {
	h := protocol.TxnHeader{Session: 1, Cxid: 2, Zxid: 3, TimeMs: 4, Type: kind}
	return append(h.Append(nil), unhex(bodyHex)...)
}

func decodeTxn(t *testing.T, b []byte) (txn protocol.Txn) {
	t.Helper()
	same(t, txn.Decode(b), nil)
	return txn
}

var steps = []struct {
	protocol.Step
	hex string
}{
	{protocol.Step{Type: 1, Path: path, Data: data, ACL: openACL, Ephemeral: true, Version: 7}, pathHex + dataHex + aclHex + "01 00000007"},
	{protocol.Step{Type: 15, Path: path, ACL: openACL}, pathHex + "ffffffff" + aclHex + "00 00000000"},
	{protocol.Step{Type: 19, Path: path, Data: data, ACL: openACL, Version: 7}, pathHex + dataHex + aclHex + "00000007"},
	{protocol.Step{Type: 21, Path: path, Data: data, ACL: openACL, Version: 7, TTL: 8}, pathHex + dataHex + aclHex + "00000007 0000000000000008"},
	{protocol.Step{Type: 2, Path: path}, pathHex},
	{protocol.Step{Type: 20, Path: path}, pathHex},
	{protocol.Step{Type: 5, Path: path, Data: data, Version: 7}, pathHex + dataHex + "00000007"},
	{protocol.Step{Type: 16, Path: path, Data: data, Version: -1}, pathHex + dataHex + "ffffffff"},
	{protocol.Step{Type: 7, Path: path, ACL: openACL, Version: 7}, pathHex + aclHex + "00000007"},
	{protocol.Step{Type: 13, Path: path, Version: 7}, pathHex + "00000007"},
	{protocol.Step{Type: -1, Code: -101}, "ffffff9b"},
}

func TestStepEncodings(t *testing.T) {
	same(t, txnOf(5, ""), unhex("0000000000000001 00000002 0000000000000003 0000000000000004 00000005"))
	for _, step := range steps {
		same(t, protocol.AppendDigest(step.Append(nil), 9), unhex(step.hex+digestHex))
		for _, b := range [][]byte{txnOf(step.Type, step.hex), step.AppendEntry(txnOf(protocol.OpMulti, "00000001"))} {
			plain, signed := decodeTxn(t, b), decodeTxn(t, protocol.AppendDigest(b, 9))
			same(t, plain.Steps, []protocol.Step{step.Step})
			same(t, []any{plain.HasDigest, signed.HasDigest, signed.Digest}, []any{false, true, uint64(9)})
			same(t, plain.Decode(b[:len(b)-1]) != nil, true)
		}
	}
}

func TestOptionalParts(t *testing.T) {
	for body, want := range map[string][]any{
		"":                               {0, false},
		digestHex:                        {0, true},
		"00000000" + digestHex:           {0, true},
		"00000001 00000004 2f616263":     {1, false},
		"00000002" + pathHex + pathHex:   {2, false},
		"00000001" + pathHex + digestHex: {1, true},
	} {
		txn := decodeTxn(t, txnOf(protocol.OpCloseSession, body))
		same(t, []any{len(txn.Steps), txn.HasDigest}, want)
	}
	same(t, decodeTxn(t, txnOf(protocol.OpCreate, pathHex+dataHex+aclHex+"00")).Steps[0].Version, int32(protocol.NextCversion))
	otherDigest := decodeTxn(t, txnOf(protocol.OpCreateSession, "00000064 00000003 0000000000000009"))
	same(t, []any{otherDigest.TimeoutMs, otherDigest.HasDigest}, []any{int32(100), false})
	same(t, new(protocol.Txn).Decode(txnOf(99, "")).Error(), "malformed transaction 0x3 of type 99: unknown transaction type 99")
}

func TestProposedConfig(t *testing.T) {
	text, ok := protocol.ProposedConfig(txnOf(protocol.OpReconfig, pathHex+dataHex+"ffffffff"))
	_, other := protocol.ProposedConfig(txnOf(protocol.OpSetData, pathHex+dataHex+"ffffffff"))
	same(t, []any{text, ok, other}, []any{data, true, false})
}

func FuzzTxn(f *testing.F) {
	for _, step := range steps {
		f.Add(txnOf(step.Type, step.hex+digestHex))
		f.Add(step.AppendEntry(txnOf(protocol.OpMulti, "00000001")))
	}
	f.Add(txnOf(protocol.OpCloseSession, "00000001"+pathHex))
	f.Fuzz(func(t *testing.T, b []byte) {
		protocol.ProposedConfig(b)
		var txn protocol.Txn
		if txn.Decode(b) != nil {
			return
		}
		again := jute.AppendInt32(txnOf(protocol.OpMulti, ""), int32(len(txn.Steps)))
		for i := range txn.Steps {
			step := &txn.Steps[i]
			if again = step.AppendEntry(again); step.Path == nil && step.Type != protocol.OpError {
				step.Path = []byte{} // a null path is written as empty
			}
		}
		same(t, decodeTxn(t, again).Steps, txn.Steps)
	})
}
