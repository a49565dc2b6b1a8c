package datatree

// A page is a bounded piece of a list, so that a reader can let writes in
// between pieces. A removal moves the last entry into the gap.
func page[T any](list []T, from, limit int) []T {
	list = list[min(from, len(list)):]
	return list[:min(limit, len(list))]
}

// ChildPage returns up to limit of the children's names, in no special order.
func (n Node) ChildPage(from, limit int) (names []string) {
	for _, id := range page(n.tree.store.Children(n.id), from, limit) {
		names = append(names, string(n.tree.store.Name(id)))
	}
	return names
}

// EphemeralPage returns up to limit of the paths of a session's znodes.
func (t *Tree) EphemeralPage(session int64, from, limit int) (paths []string) {
	if owned := t.ephemerals[session]; owned != nil {
		for _, id := range page(*owned, from, limit) {
			paths = append(paths, string(t.store.AppendPath(nil, id)))
		}
	}
	return paths
}
