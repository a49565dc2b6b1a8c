package admin

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/gozk/gozk/internal/replica"
	"github.com/gozk/gozk/internal/server"
	"github.com/gozk/gozk/internal/storage"
)

// snapshot fails with a status other than 200, so that no script keeps an error as its backup.
func (c *call) snapshot() object {
	switch s := c.service; {
	case !s.Config.HTTP.SnapshotEnabled:
		return c.fail(http.StatusServiceUnavailable, "admin.snapshot.enabled is false")
	case c.Mode < replica.Standalone:
		return c.fail(http.StatusServiceUnavailable, server.NotServing)
	case !s.maySnapshot():
		return c.fail(http.StatusTooManyRequests, fmt.Sprintf("admin.rateLimiterIntervalInMS allows one snapshot in %v", s.Config.HTTP.SnapshotInterval))
	}
	out := patientWriter{c.writer}
	_ = http.NewResponseController(c.writer).SetWriteDeadline(time.Time{})
	snapshot, err := c.service.Replica.SnapshotNow(c.request.Context())
	if err != nil {
		return c.fail(http.StatusInternalServerError, err.Error())
	}
	defer snapshot.Close()
	c.service.Log.Info().Str("client", c.request.RemoteAddr).Stringer("zxid", snapshot.Zxid).Msg("took a snapshot on request")
	header := c.writer.Header()
	header["last_zxid"], header["snapshot_size"] = []string{snapshot.Zxid.String()}, []string{"0"}
	if streaming := c.request.FormValue("streaming"); streaming != "" && !strings.EqualFold(streaming, "true") {
		return object{}
	}
	size := strconv.FormatInt(snapshot.Size(), 10)
	header["snapshot_size"] = []string{size}
	header.Set("Content-Length", size) // so that the client notices a copy that is cut short
	header.Set("Content-Type", "application/octet-stream")
	if _, err := snapshot.WriteTo(out); err != nil {
		c.service.Log.Warn().Err(err).Msg("could not send the whole snapshot")
	}
	return nil
}

func (s *service) maySnapshot() bool {
	s.snapshotMu.Lock()
	defer s.snapshotMu.Unlock()
	if time.Since(s.snapshotAt) < s.Config.HTTP.SnapshotInterval {
		return false
	}
	s.snapshotAt = time.Now()
	return true
}

// A patientWriter lets a long reply go on for as long as the client reads it.
type patientWriter struct{ http.ResponseWriter }

func (w patientWriter) Write(p []byte) (int, error) {
	_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(writeTimeout))
	return w.ResponseWriter.Write(p)
}

func (c *call) lastSnapshot() object {
	entries, err := os.ReadDir(filepath.Join(c.service.Config.DataDir, storage.VersionDir))
	if err != nil {
		return c.fail(http.StatusOK, "cannot list the data directory")
	}
	newest, written := int64(-1), int64(-1)
	for _, entry := range entries {
		if name := snapshotName.FindStringSubmatch(entry.Name()); name != nil {
			zxid, _ := strconv.ParseInt(name[1], 16, 64)
			if info, err := entry.Info(); err == nil && zxid > newest {
				newest, written = zxid, info.ModTime().Unix()
			}
		}
	}
	return object{"zxid": strconv.FormatUint(uint64(newest), 16), "timestamp": written}
}

var snapshotName = regexp.MustCompile(`^snapshot\.([0-9a-f]+)(\.gz|\.snappy)?$`)
