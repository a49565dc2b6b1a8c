package admin

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/gozk/gozk/internal/datadir"
	"github.com/gozk/gozk/internal/replica"
	"github.com/gozk/gozk/internal/storage"
	"github.com/gozk/gozk/protocol"
	"github.com/gozk/gozk/quorum/membership"
)

// restoreTries bounds the race with elections that leave this server out.
const restoreTries = 3

// restore replaces the whole ensemble's data by the snapshot in the request.
// Nothing changes until all of that has been read and verified.
func (c *call) restore() object {
	s := c.service
	switch {
	case !s.Config.HTTP.RestoreEnabled:
		return c.fail(http.StatusServiceUnavailable, "admin.restore.enabled is false")
	case c.request.Method != http.MethodPost:
		return c.fail(http.StatusMethodNotAllowed, "POST a snapshot")
	case !s.restoreMu.TryLock():
		return c.fail(http.StatusTooManyRequests, "another restore is running")
	}
	defer s.restoreMu.Unlock()
	if time.Since(s.restoreAt) < s.Config.HTTP.SnapshotInterval {
		return c.fail(http.StatusTooManyRequests, fmt.Sprintf("admin.rateLimiterIntervalInMS allows one restore in %v", s.Config.HTTP.SnapshotInterval))
	}
	control := http.NewResponseController(c.writer)
	_ = control.SetWriteDeadline(time.Time{})
	state, err := datadir.LoadSnapshot(patientReader{c.request.Body, control}, s.Replica.TreeOptions())
	if err != nil {
		return c.fail(http.StatusBadRequest, err.Error())
	}
	restoration := &replica.Restoration{Tree: state.Tree}
	defer func() {
		if !restoration.Taken {
			state.Tree.Close()
		}
	}()
	_ = control.SetReadDeadline(time.Time{}) // or else it would cancel the request

	from := state.Tree.Zxid()
	zxid, err := c.install(restoration, state.Epoch)
	for tries := 1; tries < restoreTries && errors.Is(err, replica.ErrOvertaken); tries++ {
		zxid, err = c.install(restoration, state.Epoch)
	}
	if err != nil {
		s.Log.Error().Err(err).Str("client", c.request.RemoteAddr).Msg("a restore failed")
		if errors.Is(err, replica.ErrCannotRestore) {
			return c.fail(http.StatusConflict, err.Error())
		}
		return c.fail(http.StatusInternalServerError, err.Error())
	}
	s.restoreAt = time.Now()
	s.Log.Warn().Str("client", c.request.RemoteAddr).Stringer("from", from).Stringer("zxid", zxid).Msg("restored a snapshot on request")
	return object{"last_zxid": int64(zxid)}
}

// install moves the tree above every zxid that a client has seen, here or at its source.
func (c *call) install(from *replica.Restoration, sourceEpoch int64) (protocol.Zxid, error) {
	ctx, now := c.request.Context(), c.service.Replica.Status()
	epoch := ownEpoch(max(sourceEpoch, now.Zxid.Epoch())+datadir.EpochMargin, now.Members, c.service.Config.ServerID)
	if epoch > datadir.MaxEpoch {
		return 0, fmt.Errorf("%w: epoch %d leaves no room for elections", replica.ErrCannotRestore, epoch)
	}
	zxid := protocol.EpochStart(epoch)
	if err := datadir.Renew(from.Tree, zxid, now.Members); err != nil {
		return 0, err
	}
	return zxid, c.service.Replica.Restore(ctx, from, func(store *storage.Store) (*storage.SnapshotWriter, error) {
		return datadir.Draft(ctx, from.Tree, store, nil)
	})
}

// ownEpoch returns the first epoch from least on that no other member would choose.
// Two snapshots with one zxid would pass for the same history.
func ownEpoch(least int64, members *membership.Config, id int64) int64 {
	if members == nil {
		return least
	}
	voters := slices.Sorted(slices.Values(members.Voters()))
	count, place := int64(len(voters)), int64(slices.Index(voters, id))
	return least + (place+count-least%count)%count
}

// A patientReader lets a long upload go on for as long as it makes progress.
type patientReader struct {
	body    io.Reader
	control *http.ResponseController
}

func (r patientReader) Read(p []byte) (int, error) {
	_ = r.control.SetReadDeadline(time.Now().Add(writeTimeout))
	return r.body.Read(p)
}
