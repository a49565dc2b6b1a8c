package remote

import (
	"path"
	"slices"

	"github.com/gozk/gozk/protocol"
)

// lookahead is how many of the znodes next in line are read in one round trip.
const lookahead = 128

// A Walk visits a subtree depth first, in order of name. It is no snapshot:
// it passes over znodes that vanish, and may miss new ones.
type Walk struct {
	Parts    []Part // to read besides the children
	MaxDepth int    // 0 for no limit
	// Prune, if set, names the znodes to leave out, with all below them.
	Prune func(path string) bool
	Visit func(z *Znode, depth int) error
}

type stop struct {
	path  string
	depth int
	read  *Znode
	gone  bool
}

// Walk runs w from root.
func (s *Session) Walk(root string, w Walk) error {
	stack := []*stop{{path: root}} // the next to visit is last
	for len(stack) > 0 {
		cut := max(len(stack)-lookahead, 0)
		window := slices.Clone(stack[cut:])
		if err := s.readAll(window, w.Parts); err != nil {
			return err
		}
		stack = stack[:cut]
		for _, at := range window {
			stack = append(w.pushChildren(stack, at), at)
		}
		for len(stack) > 0 && stack[len(stack)-1].read != nil {
			at := stack[len(stack)-1]
			stack[len(stack)-1] = nil
			if stack = stack[:len(stack)-1]; at.gone {
				continue
			}
			if err := w.Visit(at.read, at.depth); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Session) readAll(window []*stop, parts []Part) error {
	parts = append(slices.Clip(parts), Children)
	for _, at := range window {
		if at.read != nil {
			continue
		}
		at.read = &Znode{Path: at.path}
		vanished := func(code protocol.Code) bool {
			at.gone = true
			return code == protocol.ErrNoNode && at.depth > 0
		}
		for _, part := range parts {
			if err := s.ask(at.path, protocol.Op{Code: part}, answer{at.read.decoder(part), vanished}); err != nil {
				return err
			}
		}
	}
	return s.Wait()
}

// pushChildren moves a znode's children onto the stack.
func (w Walk) pushChildren(stack []*stop, parent *stop) []*stop {
	names := parent.read.Children
	if parent.read.Children = nil; parent.gone || w.MaxDepth > 0 && parent.depth >= w.MaxDepth {
		return stack
	}
	for _, name := range slices.Backward(names) {
		if child := path.Join(parent.path, name); w.Prune == nil || !w.Prune(child) {
			stack = append(stack, &stop{path: child, depth: parent.depth + 1})
		}
	}
	return stack
}
