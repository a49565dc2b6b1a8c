package datatree

import "github.com/gozk/gozk/protocol"

// These record in the pending view what Apply will do to the tree.

func (p *Pending) recordCreate(parent, d *draft, s *protocol.Step) {
	p.digest.subtract(parent.path, &parent.Meta)
	childCreated(&parent.Meta, s, &p.header)
	parent.NumChildren++
	p.digest.add(parent.path, &parent.Meta)

	created(&d.Meta, s, &p.header)
	d.exists, d.acl = true, p.tree.acls.decode(s.ACL)
	p.digest.noteData(&d.Meta, d.path, s.Data)
	p.digest.add(d.path, &d.Meta)
	if p.options.kindOf(d.Owner) == ephemeral {
		p.overlay.noteBirth(d)
	}
}

func (p *Pending) recordDelete(parent, d *draft) {
	p.digest.subtract(parent.path, &parent.Meta)
	childDeleted(&parent.Meta, &p.header)
	parent.NumChildren--
	p.digest.add(parent.path, &parent.Meta)

	p.digest.subtract(d.path, &d.Meta)
	d.exists = false
}

func (p *Pending) recordData(d *draft, s *protocol.Step) {
	p.digest.subtract(d.path, &d.Meta)
	dataSet(&d.Meta, s, &p.header)
	p.digest.noteData(&d.Meta, d.path, s.Data)
	p.digest.add(d.path, &d.Meta)
}

func (p *Pending) recordACL(d *draft, s *protocol.Step) {
	p.digest.subtract(d.path, &d.Meta)
	aclSet(&d.Meta, s)
	d.acl = p.tree.acls.decode(s.ACL)
	p.digest.add(d.path, &d.Meta)
}
