package datatree

import "github.com/gozk/gozk/protocol"

// These record in the pending view what Apply will do to the tree.

func (p *Pending) recordCreate(parent, d *draft, s *protocol.Step) {
	before := parent.Meta
	childCreated(&parent.Meta, s, &p.header)
	parent.NumChildren++
	p.digest.noteMeta(&parent.Meta, &before, parent.path)

	created(&d.Meta, s, &p.header)
	d.exists, d.acl = true, p.tree.acls.decode(s.ACL)
	p.digest.noteData(&d.Meta, d.path, s.Data)
	if p.options.kindOf(d.Owner) == ephemeral {
		p.overlay.noteBirth(d)
	}
}

func (p *Pending) recordDelete(parent, d *draft) {
	before := parent.Meta
	childDeleted(&parent.Meta, &p.header)
	parent.NumChildren--
	p.digest.noteMeta(&parent.Meta, &before, parent.path)

	p.digest.noteRemoval(&d.Meta)
	d.exists = false
}

func (p *Pending) recordData(d *draft, s *protocol.Step) {
	dataSet(&d.Meta, s, &p.header)
	p.digest.noteData(&d.Meta, d.path, s.Data)
}

func (p *Pending) recordACL(d *draft, s *protocol.Step) {
	before := d.Meta
	aclSet(&d.Meta, s)
	d.acl = p.tree.acls.decode(s.ACL)
	p.digest.noteMeta(&d.Meta, &before, d.path)
}
