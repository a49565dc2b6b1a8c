// Package export reads and writes a subtree as JSON lines: a header, the znodes
// with parents first, and an end mark by which a cut file is known.
//
//	{"gozkExport":1,"root":"/app"}
//	{"path":"/app","data":"text"}
//	{"path":"/app/key","base64":"AP8=","acl":["world:anyone:r"]}
//	{"end":true,"znodes":2}
package export

import (
	"encoding/json"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/gozk/gozk/internal/acltext"
	"github.com/gozk/gozk/protocol"
)

const formatVersion = 1

// A Znode is what an export keeps of one.
type Znode struct {
	Path string
	Data []byte // nil for null
	ACL  []protocol.ACL
}

// Data is a znode's data in JSON: text if it is UTF-8, and neither field for null.
type Data struct {
	Text   *string `json:"data,omitempty"`
	Base64 []byte  `json:"base64,omitempty"`
}

// NewData returns the JSON form of data.
func NewData(data []byte) Data {
	if data != nil && utf8.Valid(data) {
		return Data{Text: new(string(data))}
	}
	return Data{Base64: data}
}

// Bytes undoes NewData.
func (d Data) Bytes() []byte {
	if d.Text != nil {
		return append([]byte{}, *d.Text...)
	}
	return d.Base64
}

type header struct {
	Version int    `json:"gozkExport"`
	Root    string `json:"root"`
}

// A record is a znode or the end mark.
type record struct {
	Path string `json:"path,omitempty"`
	Data
	ACL    []string `json:"acl,omitempty"`
	End    bool     `json:"end,omitempty"`
	Znodes *int     `json:"znodes,omitempty"`
}

// A Writer writes one export.
type Writer struct {
	out    *json.Encoder
	znodes int
}

// NewWriter begins the export of the subtree at root.
func NewWriter(w io.Writer, root string) (*Writer, error) {
	out := json.NewEncoder(w)
	out.SetEscapeHTML(false)
	return &Writer{out: out}, out.Encode(header{formatVersion, root})
}

// Write adds a znode, whose parent was written before. A nil ACL is the open one.
func (w *Writer) Write(z Znode) error {
	r := record{Path: z.Path, Data: NewData(z.Data)}
	if !slices.Equal(z.ACL, protocol.OpenACL()) {
		r.ACL = acltext.Format(z.ACL)
	}
	w.znodes++
	return w.out.Encode(r)
}

// End marks the export as whole, and returns how many znodes it has.
func (w *Writer) End() (int, error) {
	return w.znodes, w.out.Encode(record{End: true, Znodes: &w.znodes})
}
