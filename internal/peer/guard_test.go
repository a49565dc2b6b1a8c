package peer

import (
	"bytes"
	"io"
	"testing"

	"github.com/gozk/gozk/internal/sasl"
	"github.com/gozk/gozk/quorum/membership"
)

func TestPrincipalsMustNameAMembersHost(t *testing.T) {
	n := New(Options{Sockets: Guarded{Guard: Guard{HostPrincipals: true}}}, nil)
	defer n.Close()
	n.SetServers([]membership.Server{{ID: 2, Addresses: []membership.Address{{Host: "zk2"}}}})
	for name, want := range map[string]bool{"zk/zk2@R": true, "zk/ZK2@R": true, "zk/zk3@R": false, "zk2@R": false, "zk/@R": false, "a/zk2/b@R": false} {
		if err := n.admitPrincipal(name); (err == nil) != want {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

// No recorded answers convince a dialler, since its nonce is new.
func FuzzProve(f *testing.F) {
	for _, statuses := range [][]int32{{saslSucceeded}, {saslInProgress, saslSucceeded}, {saslFailed}} {
		var answers bytes.Buffer
		for _, status := range statuses {
			_ = writeSASL(&answers, status, []byte(`nonce="n",rspauth=00`))
		}
		f.Add(answers.Bytes())
	}
	f.Fuzz(func(t *testing.T, answers []byte) {
		conn := struct {
			io.Reader
			io.Writer
		}{bytes.NewReader(answers), io.Discard}
		if prove(conn, sasl.DigestClient{User: "peer", Password: "secret"}.Initiate("")) == nil {
			t.Error("the dialler was convinced")
		}
	})
}
