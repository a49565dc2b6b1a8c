package export

import (
	"bytes"
	"errors"
	"reflect"
	"strings"
	"testing"
)

const sample = `{"gozkExport":1,"root":"/a"}
{"path":"/a","data":""}
{"path":"/a/b","base64":"AP8=","acl":["ip:::1:rw"]}
{"path":"/a/c"}
{"end":true,"znodes":3}`

func readAll(text string) (root string, znodes []Znode, err error) {
	r, err := NewReader(strings.NewReader(text))
	if err != nil {
		return "", nil, err
	}
	err = r.Each(func(z Znode) error {
		znodes = append(znodes, z)
		return nil
	})
	return r.Root, znodes, err
}

func TestEveryCutIsNoticed(t *testing.T) {
	for n := range len(sample) + 1 {
		if _, _, err := readAll(sample[:n]); errors.Is(err, ErrInvalid) != (n < len(sample)) {
			t.Errorf("%d bytes gave %v", n, err)
		}
	}
}

func TestBadExportsAreRefusedByCause(t *testing.T) {
	for _, tc := range [][3]string{
		{`:1,`, `:2,`, "format 2"},
		{`"/a/c"`, `"/a/b"`, "line 4: \"/a/b\" appears twice"},
		{`"/a/c"`, `"/c"`, "after its parent"},
		{`"/a/c"`, `"/a/../c"`, "not a valid path"},
		{`"data"`, `"date"`, "unknown field"},
		{`:rw"`, `:z"`, "scheme:id:perms"},
		{`:3}`, `:4}`, "counts 4"},
		{`:3}`, `:3}{}`, "more after"},
	} {
		if _, _, err := readAll(strings.Replace(sample, tc[0], tc[1], 1)); err == nil || !strings.Contains(err.Error(), tc[2]) {
			t.Errorf("%s in place of %s gave %v", tc[1], tc[0], err)
		}
	}
}

func FuzzWhatIsReadCanBeWritten(f *testing.F) {
	f.Add(sample)
	f.Fuzz(func(t *testing.T, text string) {
		root, znodes, err := readAll(text)
		if err != nil {
			return
		}
		var out bytes.Buffer
		w, _ := NewWriter(&out, root)
		for _, z := range znodes {
			_ = w.Write(z)
		}
		_, _ = w.End()
		if _, again, err := readAll(out.String()); err != nil || !reflect.DeepEqual(again, znodes) {
			t.Errorf("%v became %v, %v", znodes, again, err)
		}
	})
}
