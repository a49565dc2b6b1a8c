package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/gozk/gozk/compat-tests/launch"
	"github.com/gozk/gozk/internal/bench"
	"github.com/gozk/gozk/protocol"
)

const (
	// The znodes of the real clients are /clients/0 and up.
	clientDir, clientZnodes = "/clients", 1000
	goSessions, goCallers   = 8, 16
)

func (o options) lockWaiters() int { return max(2, o.scaled(100)) }

func (s *subject) createClientZnodes(ctx context.Context) error {
	conn, err := s.dial(ctx, 0, longestSession)
	if err != nil {
		return err
	}
	if err = do(conn, createOp(clientDir, protocol.Persistent)); errors.Is(err, protocol.ErrNodeExists) {
		return conn.CloseSession()
	}
	return cmp.Or(err, pipeline(conn, clientZnodes, func(i int) protocol.Op {
		op := createOp(childOf(clientDir, i), protocol.Persistent)
		op.Data = bench.Value(workloadZnodeSize)
		return op
	}), conn.CloseSession())
}

func goGet(conn *zk.Conn, path string, value []byte) (right bool, err error) {
	data, _, err := conn.Get(path)
	return bytes.Equal(data, value), err
}

func goSet(conn *zk.Conn, path string, value []byte) (right bool, err error) {
	stat, err := conn.Set(path, value, protocol.AnyVersion)
	return err == nil && int(stat.DataLength) == len(value), err
}

func goClientRate(call func(*zk.Conn, string, []byte) (bool, error)) measurer {
	return func(s *subject, ctx context.Context, length time.Duration) ([]float64, error) {
		if err := s.createClientZnodes(ctx); err != nil {
			return nil, err
		}
		var conns []*zk.Conn
		for i := range goSessions {
			conn, _, err := zk.Connect([]string{s.addrs[i%len(s.addrs)]}, longestSession, zk.WithLogger(log.New(io.Discard, "", 0)))
			if err != nil {
				return nil, err
			}
			defer conn.Close()
			if _, err := conn.Sync(clientDir); err != nil {
				return nil, err
			}
			conns = append(conns, conn)
		}
		var calls atomic.Int64
		value, begin := bench.Value(workloadZnodeSize), time.Now()
		err := inParallel(goSessions*goCallers, goSessions*goCallers, func(i int) error {
			for first := true; first || time.Since(begin) < length; first = false {
				if right, err := call(conns[i%goSessions], childOf(clientDir, rand.N(clientZnodes)), value); err != nil || !right {
					return cmp.Or(err, errors.New("go-zookeeper got a wrong reply"))
				}
				calls.Add(1)
			}
			return nil
		})
		return []float64{float64(calls.Load()) / time.Since(begin).Seconds()}, err
	}
}

//go:embed java
var javaFiles embed.FS

// A javaDriver answers a line with a rate. One JVM serves both programs, so it is equally warm for each.
type javaDriver struct {
	in   io.Writer
	out  *bufio.Reader
	warm map[string]bool // by workload
}

func javaRate(workload string) measurer {
	return func(s *subject, ctx context.Context, length time.Duration) ([]float64, error) {
		if err := cmp.Or(s.createClientZnodes(ctx), s.startJava(ctx)); err != nil {
			return nil, err
		}
		if !s.java.warm[workload] && s.warmUp > 0 {
			if _, err := s.java.ask(workload, s.addrs, s.warmUp); err != nil {
				return nil, err
			}
			s.java.warm[workload] = true
		}
		rate, err := s.java.ask(workload, s.addrs, length)
		return []float64{rate}, err
	}
}

func (d *javaDriver) ask(workload string, addrs []string, length time.Duration) (rate float64, err error) {
	if _, err = fmt.Fprintln(d.in, workload, strings.Join(addrs, ","), length.Milliseconds()); err == nil {
		_, err = fmt.Fscanln(d.out, &rate)
	}
	if err != nil {
		return 0, fmt.Errorf("the Java driver ended: %w", err)
	}
	return rate, nil
}

func (v *venue) startJava(ctx context.Context) error {
	if v.java != nil {
		return nil
	}
	dir, err := os.MkdirTemp(v.scratch, "")
	if err != nil {
		return err
	}
	if err := os.CopyFS(dir, javaFiles); err != nil {
		return err
	}
	dir = filepath.Join(dir, "java")
	jars, err := launch.ClassPath(filepath.Join(dir, "jars.txt"))
	apache, apacheErr := launch.Apache(launch.ApacheLatest)
	if err = cmp.Or(err, apacheErr); err != nil {
		return err
	}
	apache.ClassPath = strings.Join([]string{dir, jars, apache.ClassPath}, string(os.PathListSeparator))
	javac := exec.CommandContext(ctx, "javac", "-J-XX:TieredStopAtLevel=1", "-Xlint:all", "-Werror", "-proc:none", "-cp", apache.ClassPath, filepath.Join(dir, "Load.java"))
	if out, err := javac.CombinedOutput(); err != nil {
		return fmt.Errorf("javac: %w: %s", err, out)
	}
	in, out, err := v.startChild(apache.Java(ctx, []string{"-Dorg.slf4j.simpleLogger.defaultLogLevel=error"}, "Load",
		clientDir, fmt.Sprint(clientZnodes), fmt.Sprint(v.lockWaiters())))
	if err == nil {
		v.java = &javaDriver{in, out, map[string]bool{}}
	}
	return err
}

// startChild runs cmd until the venue closes.
func (v *venue) startChild(cmd *exec.Cmd) (io.Writer, *bufio.Reader, error) {
	cmd.Stderr = os.Stderr
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, nil, err
	}
	process, err := launch.StartProcess(cmd)
	if err == nil {
		v.closers = append(v.closers, process.Kill)
	}
	return in, bufio.NewReader(out), err
}
