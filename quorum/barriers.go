package quorum

// Barriers returns how many tokens of [Node.Barrier] wait on this leader.
func (n *Node) Barriers() int {
	if n.leader == nil {
		return 0
	}
	return len(n.leader.barriers)
}
