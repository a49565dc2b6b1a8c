//go:build interop

package apache_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gozk/gozk/compat-tests/launch"
)

// A sync waits on the thread that prints events, so none is lost at the end.
const zkCliScript = `ls /
create /a one
create /a again
create /a/b
create -s /a/seq- data
create -e /a/ephemeral data
create -e -s /a/both-
create /a/ephemeral/child
create -c /a/container
create -t 600000 /a/ttl data
create /missing/child
create /a/é text
ls /a
ls -s /a
ls -R /a
get /a
get -s /a/b
get -b /a
get -x /a
set /a two
set -s -v 1 /a three
set -v 0 /a stale
set -b /a/b Zm91cg==
get /a/b
stat /a/ephemeral
stat /missing
getAllChildrenNumber /a
getEphemerals
getEphemerals /a/both
sync /a
get -w /a
stat -w /a/b
ls -w /a
set /a watched
delete /a/b
addWatch -m PERSISTENT /a
addWatch -m PERSISTENT_RECURSIVE /a/container
create /a/container/deep
set /a again
removewatches /a -a
get -w /a
removewatches /a -d
ls -w /a
removewatches /a -c
removewatches /missing
whoami
addauth digest ann:secret
whoami
create /private data auth::cdrwa
getAcl /private
setAcl -s -v 0 /private world:anyone:r,ip:127.0.0.0/8:w,digest:bob:hash:a
getAcl -s /private
setAcl /private world:anyone:cdrwa
setAcl -R /a world:anyone:cdrw
getAcl /a/ttl
setAcl /a unknown:id:r
create /limited
setquota -N 2 /limited
listquota /limited
create /limited/one data
create /limited/two data
listquota /limited
setquota -n 1 /limited/one
delquota -N /limited
setquota -b 100 /limited
listquota /limited
delquota /limited
listquota /limited
config
config -s
reconfig -remove 1
delete /a
delete -v 7 /a/ttl
delete -v 0 /a/ttl
printwatches
version
history
redo 0
unknown
deleteall /a
sync /
ls /
close
connect
ls -R /
sync /
quit
`

// TestZkCli runs every command of the real zkCli against both servers.
func TestZkCli(t *testing.T) {
	servers := startBoth(t, "extendedTypesEnabled=true", "enforceQuota=true")
	want, got := runZkCli(t, servers[0].Program, servers[0]), runZkCli(t, servers[0].Program, servers[1])
	for i := range max(len(want), len(got)) {
		if apache, gozk := append(want, "nothing")[i], append(got, "nothing")[i]; apache != gozk {
			t.Fatalf("line %d is\n  Apache: %s\n  gozk:   %s\nafter:\n%s", i, apache, gozk, strings.Join(got[max(i-10, 0):min(i, len(got))], "\n"))
		}
	}
	output := strings.Join(got, "\n")
	for _, sample := range []string{"Created /a/seq-0000000001", "Quota has exceeded", "type:NodeDeleted path:/a/b", "/zookeeper/quota"} {
		if !strings.Contains(output, sample) {
			t.Errorf("zkCli never printed %q", sample)
		}
	}
	// Its usage text has each command on an indented line.
	for _, usage := range regexp.MustCompile(`(?m)^\t(\w+) `).FindAllStringSubmatch(output, -1) {
		if !regexp.MustCompile(`(?m)^` + usage[1] + `\b`).MatchString(zkCliScript) {
			t.Errorf("the script never runs %s", usage[1])
		}
	}
}

var (
	printedEvent = regexp.MustCompile(`\n(WATCHER::|WatchedEvent .*)\n`)
	varying      = regexp.MustCompile(`time = .*|ephemeralOwner = 0x\w\w+|127.0.0.1:\d+`)
)

// runZkCli returns the lines printed. Another thread prints the watch events, so
// they are moved to the end.
func runZkCli(t *testing.T, apache *launch.Program, server *launch.Member) []string {
	cmd := apache.ZkCli(t.Context(), server.Addr)
	cmd.Args = slices.Insert(cmd.Args, 1, "-Dfile.encoding=UTF-8")
	cmd.Stdin = strings.NewReader(zkCliScript)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("zkCli against %v: %v\n%s", server, err, out)
	}
	text := varying.ReplaceAllString(string(out), "*")
	text = strings.Replace(text, "digest: ann\nip: 127.0.0.1\n", "ip: 127.0.0.1\ndigest: ann\n", 1) // a set
	lines := strings.Split(printedEvent.ReplaceAllString(text, ""), "\n")
	for _, event := range printedEvent.FindAllStringSubmatch(text, -1) {
		if strings.Contains(event[1], "path:/") {
			lines = append(lines, event[1])
		}
	}
	return lines
}
