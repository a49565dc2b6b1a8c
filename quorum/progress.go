package quorum

// Progress is how one learner stands with this server.
type Progress struct {
	ID       int64
	Observer bool
	// Synced is set once it has the history on disk.
	Synced bool
}

// Progress reports on the learners that have said who they are.
func (n *Node) Progress() (list []Progress) {
	for _, l := range n.learners {
		if l.phase >= greeted {
			list = append(list, Progress{ID: l.ID, Observer: l.Observer, Synced: l.phase >= synced})
		}
	}
	return list
}
