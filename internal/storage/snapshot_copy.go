package storage

import "io"

// WriteTo writes the whole snapshot as an uncompressed file, in place of any
// use of Decoder. Whoever reads the copy verifies its checksums.
func (r *SnapshotReader) WriteTo(w io.Writer) (int64, error) {
	header, err := w.Write(appendFileHeader(nil, snapshotMagic))
	if err != nil {
		return int64(header), err
	}
	rest, err := io.Copy(w, r.stream.Reader)
	return int64(header) + rest, err
}

// Size returns how many bytes WriteTo writes, if this store wrote the snapshot.
func (r *SnapshotReader) Size() int64 {
	r.Log.store.mu.Lock()
	defer r.Log.store.mu.Unlock()
	return r.snapshot.plainSize
}
