package session

import (
	"context"
	"errors"
	"net"
	"os"
	"syscall"
	"testing"

	"github.com/go-zookeeper/zk"
)

func TestRetryRepeatsOnlyAfterALostConnection(t *testing.T) {
	for failure, repeats := range map[error]bool{
		zk.ErrConnectionClosed:   true,
		zk.ErrSessionExpired:     true,
		zk.ErrNoAuth:             false,
		context.DeadlineExceeded: false,

		&net.OpError{Op: "write", Err: syscall.EPIPE}:       true,
		&net.OpError{Op: "dial", Err: syscall.ECONNREFUSED}: false,
		&os.PathError{Op: "write", Err: syscall.ENOSPC}:     false,
	} {
		c := &Conn{ctx: t.Context(), changed: make(chan struct{})}
		connect := zk.Event{Type: zk.EventSession, State: zk.StateHasSession}
		c.notice(connect)
		next := failure
		err := c.Retry(func() (err error) {
			c.notice(connect)
			err, next = next, nil
			return err
		})
		if repeats && err != nil || !repeats && !errors.Is(err, failure) {
			t.Errorf("after %v, Retry gave %v", failure, err)
		}
	}
}
