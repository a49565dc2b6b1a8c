package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gozk/gozk/compat-tests/launch"
	"github.com/gozk/gozk/internal/bench"
	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

const (
	missedWrites     = 50_000
	snapshotInterval = time.Second
	snapshotInPlace  = "snapshot?streaming=false"
)

// command runs one of the AdminServer's. With a body it is a POST.
func command(ctx context.Context, m *launch.Member, name string, body io.Reader, out io.Writer) error {
	method := http.MethodGet
	if body != nil {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(ctx, method, fmt.Sprintf("http://127.0.0.1:%d/commands/%s", m.Ports.Spare[0], name), body)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "digest "+superuser)
	request.Header.Set("Content-Type", "application/octet-stream")
	request.Close = true
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		text, _ := io.ReadAll(reply.Body)
		return fmt.Errorf("%s answered %s: %.200s", name, reply.Status, text)
	}
	_, err = io.Copy(out, reply.Body)
	return err
}

// fixedRate returns p99 and p99.9 while the servers take snapshots in turn. The
// rate is half of the last program's peak, which is Apache's if it runs.
func (s *subject) fixedRate(ctx context.Context, l load, length time.Duration) ([]float64, error) {
	if s.pace == 0 {
		peak, err := s.subjects[len(s.subjects)-1].run(ctx, l, length/2, 0)
		if err != nil {
			return nil, err
		}
		s.pace = max(1, int(peak.Rate()/2))
		fmt.Printf("\n%s, %s znodes: the fixed rate is %s requests a second, 90%% get and 10%% set, on 16 connections.\n",
			serversTitle(s.size), count(l.shape.znodes), count(s.pace))
	}
	if _, err := s.tree(ctx, l.shape); err != nil {
		return nil, err
	}
	var snapshots errgroup.Group
	loaded, unloaded := context.WithCancel(ctx)
	snapshots.Go(func() (err error) {
		for n := 0; err == nil && sleep(loaded, min(snapshotInterval, length/4)) == nil; n++ {
			err = command(ctx, s.cluster.Members[n%s.size], snapshotInPlace, nil, io.Discard)
		}
		return err
	})
	result, err := s.run(ctx, l, length, s.pace)
	unloaded()
	return []float64{float64(result.P99), float64(result.P999)}, errors.Join(err, snapshots.Wait())
}

func (s *subject) createLarge(ctx context.Context, _ *client.Conn, _ string) (time.Duration, error) {
	return timed(func() error { _, err := s.tree(ctx, s.largeShape()); return err })
}

func (s *subject) snapshot(ctx context.Context, admin *client.Conn, _ string) (time.Duration, error) {
	m := s.cluster.Members[0]
	took, err := timed(func() error { return command(ctx, m, snapshotInPlace, nil, io.Discard) })
	newest, listErr := newestSnapshot(m)
	if err = cmp.Or(err, listErr); err == nil && newest < int64(admin.Resume().LastZxid) {
		err = fmt.Errorf("the newest snapshot, at %#x, lacks the last write", newest)
	}
	return took, err
}

func (s *subject) backup(ctx context.Context, _ *client.Conn, _ string) (time.Duration, error) {
	return timed(func() error { _, err := s.download(ctx); return err })
}

func (s *subject) download(ctx context.Context) ([]byte, error) {
	least := s.largeShape().znodes * largeZnodeSize
	file := bytes.NewBuffer(make([]byte, 0, 3*least))
	err := command(ctx, s.cluster.Members[0], "snapshot", nil, file)
	if err == nil && file.Len() < least {
		err = fmt.Errorf("the backup has only %d bytes", file.Len())
	}
	return file.Bytes(), err
}

// restore ends when every server has the backup's znodes again. Each of
// Apache's servers needs the file, whereas gozk's leader passes it on.
func (s *subject) restore(ctx context.Context, admin *client.Conn, dir string) (time.Duration, error) {
	before, err := s.cluster.Members[0].Srvr()
	file, downloadErr := s.download(ctx)
	leader, _, rolesErr := s.cluster.roles(ctx)
	if err = cmp.Or(err, downloadErr, rolesErr, do(admin, createOp(dir+"/later", protocol.Persistent))); err != nil {
		return 0, err
	}
	targets := []*launch.Member{leader}
	if s.onJVM() {
		targets = s.cluster.Members
	}
	return timed(func() error {
		err := inParallel(len(targets), len(targets), func(i int) error { return command(ctx, targets[i], "restore", bytes.NewReader(file), io.Discard) })
		for _, m := range s.cluster.Members {
			for err == nil {
				if now, _ := m.Srvr(); now["Node count"] == before["Node count"] {
					break
				}
				err = sleep(ctx, 5*pollInterval)
			}
		}
		return err
	})
}

// restart times all the servers from exec until they serve the large tree.
func (s *subject) restart(ctx context.Context, _ *client.Conn, _ string) (time.Duration, error) {
	members := s.cluster.Members
	if err := inParallel(len(members), len(members), func(i int) error { return members[i].Terminate() }); err != nil {
		return 0, err
	}
	return timed(func() error {
		return inParallel(len(members), len(members), func(i int) error {
			_, err := timeStartWith(ctx, members[i], s.largeShape().znodes)
			return err
		})
	})
}

// catchUp times a stopped follower from exec until it grants a session.
func (s *subject) catchUp(ctx context.Context, _ *client.Conn, dir string) (time.Duration, error) {
	leader, followers, err := s.cluster.roles(ctx)
	if err != nil {
		return 0, err
	}
	follower, writes, value := followers[len(followers)-1], s.scaled(missedWrites), bench.Value(largeZnodeSize)
	writer, err := leader.WaitSession(ctx)
	if err != nil {
		return 0, err
	}
	err = cmp.Or(follower.Terminate(), pipeline(writer, writes, func(int) protocol.Op { return setOp(dir, value) }), writer.CloseSession())
	if err != nil {
		return 0, err
	}
	took, err := timeStart(ctx, follower, follower.Program)
	if err != nil {
		return 0, err
	}
	reader, err := follower.WaitSession(ctx)
	if err != nil {
		return 0, err
	}
	stat, err := statOf(reader, dir)
	if err == nil && int(stat.Version) != writes {
		err = fmt.Errorf("%v serves with %d of %d writes", follower, stat.Version, writes)
	}
	return took, cmp.Or(err, reader.CloseSession())
}

// reconfig returns the mean time of a few.
func (s *subject) reconfig(_ context.Context, admin *client.Conn, _ string) (time.Duration, error) {
	const times = 10
	line := []byte(s.cluster.Members[0].ServerLine())
	logIn := jute.AppendString(jute.AppendString(jute.AppendInt32(nil, 0), "digest"), superuser)
	reply, err := admin.Call(protocol.OpAuth, logIn)
	if err = cmp.Or(err, reply.Err()); err != nil {
		return 0, err
	}
	took, err := timed(func() error {
		return inParallel(times, 1, func(int) error {
			reply, err := admin.Call(protocol.OpReconfig, (&protocol.Reconfig{Joining: line, FromVersion: protocol.AnyVersion}).Append(nil))
			if err = cmp.Or(err, reply.Err()); err == nil && !bytes.Contains(reply.Body, []byte("version=")) {
				err = fmt.Errorf("reconfig answered %q", reply.Body)
			}
			return err
		})
	})
	return took / times, err
}
