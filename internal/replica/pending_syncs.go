package replica

// PendingSyncs returns how many syncs and session moves wait on this leader.
func (r *Replica) PendingSyncs() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.core.node.Barriers()
}
