package peer

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"

	"github.com/gozk/gozk/internal/accept"
	"github.com/gozk/gozk/internal/sasl"
	"github.com/gozk/gozk/jute"
)

const saslMagic = 0x5f2435013501edcc

const (
	saslFailed     = -1
	saslInProgress = 0
	saslSucceeded  = 1
)

func writeSASL(w io.Writer, status int32, token []byte) error {
	_, err := w.Write(jute.AppendBuffer(jute.AppendInt32(jute.AppendInt64(nil, saslMagic), status), token))
	return err
}

func readSASL(r io.Reader) (status int32, token []byte, err error) {
	var header struct {
		Magic        int64
		Status, Size int32
	}
	if err := binary.Read(r, binary.BigEndian, &header); err != nil {
		return 0, nil, fmt.Errorf("waiting for a SASL packet: %w", err)
	}
	if header.Magic != saslMagic || header.Size < -1 || header.Size > sasl.MaxToken {
		return 0, nil, errors.New("expected a SASL packet; is quorum.auth.enableSasl set on both servers?")
	}
	token = make([]byte, max(header.Size, 0))
	_, err = io.ReadFull(r, token)
	return header.Status, token, err
}

// offersSASL takes silence for a no, since a voter may have nothing to say yet.
func offersSASL(conn net.Conn) (net.Conn, bool) {
	start, conn, err := accept.Peek(conn, 8)
	return conn, err == nil && binary.BigEndian.Uint64(start) == saslMagic
}

// prove runs the dialler's side. The other's word for success is not enough,
// since the mechanism also shows who that is.
func prove(conn io.ReadWriter, step sasl.Step) error {
	reply, done, err := step(nil)
	for err == nil {
		if err := writeSASL(conn, saslInProgress, reply); err != nil {
			return err
		}
		var status int32
		var token []byte
		switch status, token, err = readSASL(conn); {
		case err != nil:
		case status != saslInProgress && status != saslSucceeded:
			return errors.New("the other server refused this one's credentials")
		case !done:
			reply, done, err = step(token)
		case status == saslInProgress:
			return errors.New("the other server prolongs the SASL exchange")
		}
		if err == nil && status == saslSucceeded {
			if !done {
				return errors.New("the other server cut the SASL exchange short")
			}
			return nil
		}
	}
	return err
}

// check runs the listener's side.
func check(conn io.ReadWriter, step sasl.Step) error {
	for {
		_, token, err := readSASL(conn)
		if err != nil {
			return err
		}
		reply, done, err := step(token)
		switch {
		case err != nil:
			_ = writeSASL(conn, saslFailed, []byte{})
			return fmt.Errorf("SASL: %w", err)
		case done:
			return writeSASL(conn, saslSucceeded, reply)
		}
		if err := writeSASL(conn, saslInProgress, reply); err != nil {
			return err
		}
	}
}
