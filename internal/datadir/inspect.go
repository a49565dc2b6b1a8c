package datadir

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"github.com/gozk/gozk/datatree"
	"github.com/gozk/gozk/internal/storage"
)

// A Report is what Inspect found.
type Report struct {
	Files []FileReport `json:"files"`
	Tree  *TreeReport  `json:"tree"` // nil if none could be built
	Error string       `json:"error,omitempty"`
}

// A FileReport describes a log or a snapshot.
type FileReport struct {
	Name    string `json:"name"`
	Bytes   int64  `json:"bytes"`
	Problem string `json:"problem,omitempty"`
}

// A TreeReport describes the state that a server would start with.
type TreeReport struct {
	Zxid       string `json:"zxid"`
	Epoch      int64  `json:"epoch"`
	Snapshot   string `json:"snapshot"`
	Replayed   int64  `json:"replayed"`
	Znodes     int    `json:"znodes"`
	Bytes      int64  `json:"bytes"`
	Sessions   int    `json:"sessions"`
	Ephemerals int    `json:"ephemerals"`
	Digest     string `json:"digest"`
	// DigestCheck is "matches", "differs" or "not recorded".
	DigestCheck string    `json:"digestCheck"`
	Largest     []Subtree `json:"largest"`
}

// Inspect verifies every file and the tree that they make, and finds its largest
// subtrees. It reports all that it could learn, and returns the gravest problem.
func (s *Source) Inspect(top, maxDepth int) (*Report, error) {
	report := &Report{}
	// The files that the newest state does not need are verified while it loads.
	s.bar.Bytes("inspecting", totalSize(s.Files))
	newest := s.Needed(s.newestSnapshot(End))
	problems := map[string]error{}
	var older sync.WaitGroup
	older.Go(func() { s.checkFiles(without(s.Files, newest), problems) })
	onePhase := &Source{View: s.View, manifest: s.manifest}
	state, problem := onePhase.load(End, datatree.Options{TTLEnabled: true})
	unread := newest
	if problem == nil {
		defer state.Tree.Close()
		report.Tree, problem = describeTree(state), state.DigestError()
		report.Tree.Largest = largest(state.Tree, top, maxDepth)
		unread = without(newest, s.Needed(state.snapshot))
	}
	older.Wait()
	s.checkFiles(unread, problems)
	for _, f := range s.Files {
		file := FileReport{Name: filepath.Base(f.Path), Bytes: f.Content.Size()}
		if err := problems[f.Path]; err != nil {
			problem, file.Problem = cmp.Or(problem, err), err.Error()
		}
		report.Files = append(report.Files, file)
	}
	_, err := s.Epoch()
	if problem = cmp.Or(problem, explain(err)); problem != nil {
		report.Error = problem.Error()
	}
	return report, problem
}

func (s *Source) checkFiles(files []storage.ViewFile, problems map[string]error) {
	for _, f := range files {
		_, err := s.Check(f, nil)
		problems[f.Path] = explain(err)
	}
}

func without(files, others []storage.ViewFile) []storage.ViewFile {
	return slices.DeleteFunc(slices.Clone(files), func(f storage.ViewFile) bool { return slices.Contains(others, f) })
}

func describeTree(state *State) *TreeReport {
	tree := state.Tree
	report := &TreeReport{
		Zxid: tree.Zxid().String(), Epoch: state.Epoch, Snapshot: state.snapshot.String(), Replayed: state.replayed,
		Znodes: tree.NodeCount(), Bytes: tree.DataSize(), Sessions: tree.SessionCount(), Ephemerals: tree.EphemeralCount(),
		Digest: fmt.Sprintf("%#x", tree.Digest()), DigestCheck: "matches",
	}
	if state.diverged != 0 {
		report.DigestCheck = "differs"
	} else if state.checked == 0 {
		report.DigestCheck = "not recorded"
	}
	return report
}
