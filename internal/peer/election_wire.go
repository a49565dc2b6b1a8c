package peer

import (
	"encoding/binary"
	"fmt"
	"io"
	"strings"

	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/quorum"
)

const (
	helloSingleAddress = -65536
	helloMultiAddress  = -65535
	maxHelloAddresses  = 2048
	maxVoteFrame       = 512 << 10
)

// encodeHello returns what a dialler says first. Apache needs it in one write.
func encodeHello(id int64, addresses []string, multiAddress bool) []byte {
	version := int64(helloSingleAddress)
	if multiAddress {
		version = helloMultiAddress
	}
	return jute.AppendString(jute.AppendInt64(jute.AppendInt64(nil, version), id), strings.Join(addresses, "|"))
}

func readHello(r io.Reader) (id int64, addresses []string, err error) {
	var version int64
	if err := binary.Read(r, binary.BigEndian, &version); err != nil {
		return 0, nil, err
	}
	if version >= 0 {
		return version, nil, nil // the oldest form is a bare id
	}
	if version != helloSingleAddress && version != helloMultiAddress {
		return 0, nil, fmt.Errorf("unknown election protocol %d", version)
	}
	if err := binary.Read(r, binary.BigEndian, &id); err != nil {
		return 0, nil, err
	}
	text, err := readFrame(r, maxHelloAddresses)
	return id, strings.Split(string(text), "|"), err
}

func readVote(r io.Reader) (quorum.Vote, error) {
	frame, err := readFrame(r, maxVoteFrame)
	if err != nil {
		return quorum.Vote{}, err
	}
	return quorum.DecodeVote(frame)
}

func readFrame(r io.Reader, limit int32) ([]byte, error) {
	var size int32
	if err := binary.Read(r, binary.BigEndian, &size); err != nil {
		return nil, err
	}
	if size <= 0 || size > limit {
		return nil, fmt.Errorf("frame length %d is outside 1 to %d", size, limit)
	}
	frame := make([]byte, size)
	_, err := io.ReadFull(r, frame)
	return frame, err
}
