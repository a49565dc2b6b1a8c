package launch

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/gozk/gozk/internal/orphan"
)

// The versions of Apache ZooKeeper that can be fetched.
const (
	ApacheLatest = "3.9.6"
	Apache38     = "3.8.6"
	Apache36     = "3.6.4"
)

const (
	stockHeap     = "-Xmx1000m" // what zkServer.sh gives the server
	jvmTerminated = 128 + 15
)

// FrugalJVM returns flags that trade peak speed for a cheap start, for JVMs that are short-lived or mostly asleep.
func FrugalJVM() []string {
	return []string{"-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"}
}

// Apache fetches a version of Apache ZooKeeper into the user's cache directory,
// unless it is there. GOZK_MAVEN_REPOSITORY names a mirror of Maven Central.
func Apache(version string) (*Program, error) {
	own, ok := apacheJars[version]
	if !ok {
		return nil, fmt.Errorf("no checksums are pinned for Apache ZooKeeper %q", version)
	}
	if _, err := exec.LookPath("java"); err != nil {
		return nil, fmt.Errorf("running Apache ZooKeeper needs Java: %w", err)
	}
	paths, err := fetchAll(slices.Concat(own, libraryJars))
	if err != nil {
		return nil, err
	}
	p := &Program{
		Name:             "Apache " + version,
		ClassPath:        strings.Join(paths, string(os.PathListSeparator)),
		terminatedStatus: jvmTerminated,
	}
	p.server = func(configFile string, jvmFlags []string) *exec.Cmd {
		flags := append([]string{stockHeap, "-XX:+ExitOnOutOfMemoryError"}, jvmFlags...)
		return p.Java(context.Background(), flags, "org.apache.zookeeper.server.quorum.QuorumPeerMain", configFile)
	}
	return p, nil
}

// Java returns a command that runs a main class, or a .java source file, on
// Apache's class path. It logs to standard error.
func (p *Program) Java(ctx context.Context, jvmFlags []string, main string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "java", slices.Concat(jvmFlags, []string{"-cp", p.ClassPath, main}, args)...)
	cmd.SysProcAttr = orphan.DieWithParent()
	return cmd
}

// ZkCli returns a command that runs zkCli against addr, logging only errors.
// With no args it takes commands from standard input.
func (p *Program) ZkCli(ctx context.Context, addr string, args ...string) *exec.Cmd {
	flags := append(FrugalJVM(), "-Dorg.slf4j.simpleLogger.defaultLogLevel=error")
	return p.Java(ctx, flags, "org.apache.zookeeper.ZooKeeperMain", append([]string{"-server", addr}, args...)...)
}
