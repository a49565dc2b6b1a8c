// Package jute implements the Jute binary encoding.
//
// Integers are big-endian and a bool is one byte. A buffer or string is an
// int32 length and that many bytes; a vector is an int32 count and that many
// items. A length or count of -1 means null, which this package maps to nil.
//
// Encoders append to a slice that the caller owns. A [Decoder] returns slices
// of its input and never copies them.
package jute

import "encoding/binary"

const null = -1

// AppendInt32 appends v.
func AppendInt32(b []byte, v int32) []byte { return binary.BigEndian.AppendUint32(b, uint32(v)) }

// AppendInt64 appends v.
func AppendInt64(b []byte, v int64) []byte { return binary.BigEndian.AppendUint64(b, uint64(v)) }

// AppendBool appends v.
func AppendBool(b []byte, v bool) []byte {
	if v {
		return append(b, 1)
	}
	return append(b, 0)
}

// AppendNull appends a null buffer, string or vector.
func AppendNull(b []byte) []byte { return AppendInt32(b, null) }

// AppendBuffer appends v, or null if v is nil.
func AppendBuffer(b, v []byte) []byte {
	if v == nil {
		return AppendNull(b)
	}
	return AppendString(b, v)
}

// AppendString appends v, which is never written as null.
func AppendString[S string | []byte](b []byte, v S) []byte {
	return append(AppendInt32(b, int32(len(v))), v...)
}

// AppendStrings appends a vector of strings, which is never written as null.
func AppendStrings[S string | []byte](b []byte, v []S) []byte {
	b = AppendInt32(b, int32(len(v)))
	for _, s := range v {
		b = AppendString(b, s)
	}
	return b
}

// BeginBuffer starts a buffer whose length is not known yet. Append its
// content, then pass the mark to [EndBuffer].
func BeginBuffer(b []byte) (out []byte, mark int) { return append(b, 0, 0, 0, 0), len(b) }

// EndBuffer fills in the length of the buffer begun at mark.
func EndBuffer(b []byte, mark int) []byte {
	binary.BigEndian.PutUint32(b[mark:], uint32(len(b)-mark-4))
	return b
}
