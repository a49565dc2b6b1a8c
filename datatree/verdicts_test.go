package datatree_test

import (
	"fmt"
	"testing"

	"github.com/gozk/gozk/datatree"
	"github.com/gozk/gozk/protocol"
)

func TestARememberedVerdictIsForOneListPermissionAndClient(t *testing.T) {
	tree := datatree.New(datatree.Options{})
	defer tree.Close()
	var lists [2][]protocol.ACL
	for i := range 40 {
		lists[i%2] = append(lists[i%2], entry(protocol.PermRead, "ip", fmt.Sprint("10.0.0.", i)))
	}
	var verdicts datatree.Verdicts
	for host := range 4 {
		who := []protocol.Identity{{Scheme: "ip", ID: fmt.Sprint("10.0.0.", host)}}
		for i := range 4 {
			equal(t, "read", verdicts.Allows(tree, lists[i%2], protocol.PermRead, who), i%2 == host%2)
			equal(t, "write", verdicts.Allows(tree, lists[i%2], protocol.PermWrite, who), false)
		}
	}
}
