package node_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	krb "github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/gssapi"
	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
	"github.com/jcmturner/gokrb5/v8/iana/flags"
	"github.com/jcmturner/gokrb5/v8/iana/nametype"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/spnego"
	"github.com/jcmturner/gokrb5/v8/types"

	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

func TestReplayedTicketIsRefused(t *testing.T) {
	const aes = etypeID.AES256_CTS_HMAC_SHA1_96
	dir, keys, now := filepath.ToSlash(t.TempDir()), keytab.New(), time.Now().UTC()
	check(t, keys.AddEntry("zookeeper/host", "R", secret, now, 1, aes))
	data, err := keys.Marshal()
	check(t, errors.Join(err, os.WriteFile(dir+"/keytab", data, 0o600), os.WriteFile(dir+"/krb5.conf", nil, 0o600)))
	s := standalone(t, saslProvider, "-Djava.security.krb5.conf="+dir+"/krb5.conf",
		jaasFlag(t, fmt.Sprintf(`Server { Krb5LoginModule required useKeyTab=true keyTab="%s/keytab" principal="zookeeper/host@R"; };`, dir)))

	bob, end := krb.NewWithPassword("bob", "R", "unused", config.New()), now.Add(time.Hour)
	service := types.NewPrincipalName(nametype.KRB_NT_PRINCIPAL, "zookeeper/host")
	ticket, key, err := messages.NewTicket(bob.Credentials.CName(), "R", service, "R", types.NewKrbFlags(), keys, aes, 1, now, now, end, end)
	check(t, err)
	request, err := spnego.NewKRB5TokenAPREQ(bob, ticket, key, []int{gssapi.ContextFlagMutual}, []int{flags.APOptionMutualRequired})
	check(t, err)
	token, err := request.Marshal()
	check(t, err)

	wantCode(t, s.open(), protocol.OpSASL, jute.AppendBuffer(nil, token), protocol.OK)
	replayer := s.open()
	wantCode(t, replayer, protocol.OpSASL, jute.AppendBuffer(nil, token), protocol.ErrAuthFailed)
	wantClosed(t, replayer)
	s.wantLog("replayed Kerberos ticket")
}
