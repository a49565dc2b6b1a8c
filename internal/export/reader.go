package export

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"

	"github.com/gozk/gozk/internal/acltext"
	"github.com/gozk/gozk/protocol"
)

// ErrInvalid is wrapped by every complaint about an export's content.
var ErrInvalid = errors.New("invalid export")

// A Reader reads one export. It keeps the paths that it has seen, but no data.
type Reader struct {
	// Root is the path of the first znode. All others are below it.
	Root string

	in   *json.Decoder
	seen map[string]bool
}

// NewReader reads the header.
func NewReader(r io.Reader) (*Reader, error) {
	text := bufio.NewReader(r)
	if first, _, _ := text.ReadRune(); first != '\ufeff' { // An editor may add a byte-order mark.
		_ = text.UnreadRune()
	}
	in := json.NewDecoder(text)
	var h header
	switch err := in.Decode(&h); {
	case err != nil || h.Version == 0 || !protocol.ValidPath([]byte(h.Root)):
		return nil, fmt.Errorf(`%w: it does not begin like {"gozkExport":1,"root":"/path"}`, ErrInvalid)
	case h.Version != formatVersion:
		return nil, fmt.Errorf("%w: this gozk cannot read format %d", ErrInvalid, h.Version)
	}
	in.DisallowUnknownFields()
	return &Reader{Root: h.Root, in: in, seen: map[string]bool{}}, nil
}

// Each calls visit for every znode, parents first. The export is known to be
// whole only when Each has returned nil.
func (r *Reader) Each(visit func(Znode) error) error {
	for {
		z, end, err := r.next()
		if err != nil {
			return fmt.Errorf("%w: line %d: %w", ErrInvalid, len(r.seen)+2, err)
		}
		if end {
			return nil
		}
		r.seen[z.Path] = true
		if err := visit(z); err != nil {
			return err
		}
	}
}

func (r *Reader) next() (z Znode, end bool, err error) {
	var rec record
	switch err = r.in.Decode(&rec); {
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		err = errors.New("the file is cut short")
	case err != nil:
	case rec.End:
		return z, true, r.checkEnd(rec)
	case !protocol.ValidPath([]byte(rec.Path)):
		err = fmt.Errorf("%.200q is not a valid path", rec.Path)
	case r.seen[rec.Path]:
		err = fmt.Errorf("%.200q appears twice", rec.Path)
	case rec.Path != r.Root && !r.seen[path.Dir(rec.Path)]:
		err = fmt.Errorf("%.200q does not come after its parent", rec.Path)
	case rec.Text != nil && rec.Base64 != nil:
		err = fmt.Errorf("%.200q has both data and base64", rec.Path)
	default:
		z = Znode{Path: rec.Path, Data: rec.Bytes()}
		z.ACL, err = acltext.Parse(rec.ACL)
	}
	return z, false, err
}

func (r *Reader) checkEnd(end record) error {
	if end.Znodes != nil && *end.Znodes != len(r.seen) {
		return fmt.Errorf("the end mark counts %d znodes, but there are %d", *end.Znodes, len(r.seen))
	}
	if _, err := r.in.Token(); !errors.Is(err, io.EOF) {
		return errors.New("there is more after the end mark")
	}
	return nil
}
