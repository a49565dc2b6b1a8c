//go:build interop

package monitoring

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gozk/gozk/compat-tests/launch"
	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/protocol"
)

// These are the differences that docs/monitoring.md lists.
var (
	onlyApaches = []string{
		`(/environment \.|envi: ")(java\.|user\.|os\.memory|os\.version)`, `/system_properties \.`,
		`/initial_configuration .*<nil>`,
		`/observers \.observers\[\]\.`,
		`/(server_)?stats .*(client_response|auth_failed_count|fsync_threshold_exceed_count|non_mtls)`,
		`/zabstate .*(reachable|wildcard)`,
		`cons: .*sent=N\)`,
		`dump: "(Connections Sets|Session Sets|N expire at|\\t0xN)`,
		`(mntr: "zk_|/monitor \.)`, // but see coreMetrics
	}
	onlyGozks = []string{
		`(/environment \.|envi: ")go\.version`, `/system_properties \.`,
		`/initial_configuration .*string`,
		`/stats \.connections\[\]\.`,
		`/?hash`,
		`dump: "(Global Sessions|0xN\\tNms)`,
	}
)

// coreMetrics are those that gozk must have wherever Apache does.
const coreMetrics = `version server_state peer_state avg_latency min_latency max_latency packets_received packets_sent
	num_alive_connections outstanding_requests znode_count watch_count ephemerals_count approximate_data_size
	open_file_descriptor_count max_file_descriptor_count uptime global_sessions local_sessions connection_rejected
	quorum_size learners synced_followers synced_non_voting_followers pending_syncs leader_uptime
	last_proposal_size min_proposal_size max_proposal_size digest_mismatches_count
	avg_readlatency avg_updatelatency sum_fsynctime sum_snapshottime cnt_election_time`

// A survey holds facts such as "leader /dirs .logdir_size: number" and "leader wchs: Total watches:N".
type survey map[string]bool

// TestAnswersHaveApachesShapes asks a server in each role for every command and
// word, and compares the keys and types of the JSON and the patterns of the lines.
func TestAnswersHaveApachesShapes(t *testing.T) {
	t.Parallel()
	apache, err := launch.ApacheWithAdminServer()
	check(t, err)
	gozk, err := launch.Gozk()
	check(t, err)
	var snapshot []byte // Apache's, which both restore
	theirs, ours := takeSurvey(t, apache, &snapshot), takeSurvey(t, gozk, &snapshot)
	for _, line := range differences(theirs, ours, onlyApaches) {
		t.Errorf("only Apache has %s", line)
	}
	for _, line := range differences(ours, theirs, onlyGozks) {
		t.Errorf("only gozk has %s", line)
	}
	delete(ours, "leader /dirs .logdir_size: integer")
	if len(differences(theirs, ours, onlyApaches)) == 0 {
		t.Error("a missing key went unnoticed")
	}
}

func differences(has, lacks survey, documented []string) (facts []string) {
	excused := regexp.MustCompile(`^\w+ (` + strings.Join(documented, "|") + `)`)
	core := regexp.MustCompile(`(zk_|/monitor \.)(` + strings.Join(strings.Fields(coreMetrics), "|") + `)\b`)
	for _, fact := range slices.Sorted(maps.Keys(has)) {
		if !lacks[fact] && (!excused.MatchString(fact) || core.MatchString(fact)) {
			facts = append(facts, fact)
		}
	}
	return facts
}

func takeSurvey(t *testing.T, program *launch.Program, snapshot *[]byte) survey {
	s := survey{}
	for _, shape := range []launch.Config{{}, {Voters: 2, Observers: 1}} {
		shape.JVMFlags = append(launch.FrugalJVM(), "-Xmx256m")
		e, _ := start(t, program, shape, func(*launch.Member) []string { return []string{"initLimit=60", "syncLimit=60"} })
		for _, m := range e.Members {
			conn, err := m.WaitSession(t.Context())
			check(t, err)
			role, path := m.Mode(), fmt.Sprint("/e", m.ID)
			do(t, conn, create(path, "", protocol.Ephemeral))
			do(t, conn, protocol.Op{Code: protocol.OpGetData, Path: []byte(path), Watch: true})
			s.addWords(t, m, role)
			s.addCommands(t, m, role)
			check(t, conn.CloseSession())
		}
		if m := e.Members[0]; shape.Voters == 0 {
			s.addRestore(t, m, snapshot)
		}
		e.Close()
	}
	return s
}

var number = regexp.MustCompile(`0x[0-9a-f]+|-?\b\d+\.\d+\b|-?\d+`)

func (s survey) addWords(t *testing.T, m *launch.Member, role string) {
	for word := range strings.FieldsSeq("conf cons dirs dump envi gtmk hash isro mntr ruok srvr stat wchc wchp wchs crst srst") {
		answer, err := client.FourLetterWord(m.Addr, word)
		check(t, err)
		answer = strings.NewReplacer(m.Dir, "DIR", "127.0.0.1", "IP").Replace(answer)
		answer = regexp.MustCompile(`(version[:=\s] ?)\d\.\d.*, built on .*|((?:host|os)\.(?:name|arch)=).*`).ReplaceAllString(answer, "$1${2}TEXT")
		for line := range strings.Lines(answer) {
			s[fmt.Sprintf("%s %s: %q", role, word, number.ReplaceAllStringFunc(line, kindOfNumber))] = true
		}
	}
}

func kindOfNumber(text string) string {
	switch {
	case strings.HasPrefix(text, "0x"):
		return "0xN"
	case strings.Contains(text, "."):
		return "N.N"
	}
	return "N"
}

func (s survey) addCommands(t *testing.T, m *launch.Member, role string) {
	var resets []string
	for _, link := range regexp.MustCompile(`href="/commands/(\w+)"`).FindAllSubmatch(s.ask(t, m, role, "", nil), -1) {
		if name := string(link[1]); strings.HasSuffix(name, "_reset") {
			resets = append(resets, name)
		} else if name != "restore" {
			s.ask(t, m, role, name+"?traceMask=306&streaming=false", nil)
		}
	}
	for _, name := range append(resets, "unknown") {
		s.ask(t, m, role, name, nil)
	}
}

func (s survey) addRestore(t *testing.T, m *launch.Member, snapshot *[]byte) {
	if *snapshot == nil {
		do(t, dial(t, m), create("/kept", "", protocol.Persistent))
		*snapshot = survey{}.ask(t, m, "", "snapshot", nil)
	}
	s.ask(t, m, launch.Standalone, "restore", *snapshot)
	if m.Program.Binary != "" {
		do(t, dial(t, m), protocol.Op{Code: protocol.OpExists, Path: []byte("/kept")})
	}
}

// ask posts the content, if there is any.
func (s survey) ask(t *testing.T, m *launch.Member, role, command string, content []byte) []byte {
	method := http.MethodGet
	if content != nil {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(t.Context(), method, "http://"+spare(m, adminPort)+"/commands/"+command, bytes.NewReader(content))
	check(t, err)
	request.Header.Set("Authorization", "digest "+superuser)
	reply, err := http.DefaultClient.Do(request)
	check(t, err)
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	check(t, err)
	name, _, _ := strings.Cut(command, "?")
	fact := role + " /" + name + " "
	s[fact+reply.Status] = true
	for _, header := range []string{"last_zxid", "snapshot_size"} {
		s[fact+header+": "+number.ReplaceAllStringFunc(reply.Header.Get(header), kindOfNumber)] = true
	}
	if strings.HasPrefix(reply.Header.Get("Content-Type"), "application/json") {
		var value any
		decoder := json.NewDecoder(bytes.NewReader(body))
		decoder.UseNumber()
		check(t, decoder.Decode(&value))
		s.addValue(fact, value)
	}
	return body
}

func (s survey) addValue(at string, value any) {
	kind := fmt.Sprintf("%T", value)
	switch value := value.(type) {
	case map[string]any:
		kind = "object"
		for key, inner := range value {
			s.addValue(at+"."+regexp.MustCompile(`^(-?\d+|/.*)$`).ReplaceAllString(key, "*"), inner)
		}
	case []any:
		kind = "array"
		for _, inner := range value {
			s.addValue(at+"[]", inner)
		}
	case json.Number:
		if kind = "integer"; strings.Contains(string(value), ".") {
			kind = "fraction"
		}
	}
	s[at+": "+kind] = true
}
