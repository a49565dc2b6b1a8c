package kerberos

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
	"github.com/jcmturner/gokrb5/v8/iana/nametype"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/types"

	"github.com/gozk/gozk/internal/sasl"
)

const aes = etypeID.AES256_CTS_HMAC_SHA1_96

// A realm plays the KDC, and holds the server for zookeeper/host@R.
type realm struct {
	testing.TB
	keys   *keytab.Keytab
	login  sasl.KerberosLogin
	server sasl.Server
}

func newRealm(t testing.TB) *realm {
	dir := t.TempDir()
	r := &realm{TB: t, keys: keytab.New()}
	r.login = sasl.KerberosLogin{Principal: "zookeeper/host", Keytab: filepath.Join(dir, "keytab"), Krb5Conf: filepath.Join(dir, "krb5.conf")}
	for _, service := range []string{"zookeeper/host", "other/host"} {
		r.check(r.keys.AddEntry(service, "R", "secret", time.Now(), 1, aes))
	}
	data, err := r.keys.Marshal()
	r.check(cmp.Or(err, os.WriteFile(r.login.Keytab, data, 0o600), os.WriteFile(r.login.Krb5Conf, []byte("[libdefaults]\ndefault_realm = R\n"), 0o600)))
	r.server, _, err = Mechanism{}.Server(r.login)
	r.check(err)
	return r
}

func (r *realm) check(err error) {
	if err != nil {
		r.Helper()
		r.Fatal(err)
	}
}

// present returns the first token of bob@R, who claims to be of another realm.
func (r *realm) present(service string, lasts time.Duration) ([]byte, stage) {
	principal := func(name string) types.PrincipalName { return types.NewPrincipalName(nametype.KRB_NT_PRINCIPAL, name) }
	start, end := time.Now().UTC().Add(-2*time.Hour), time.Now().UTC().Add(lasts)
	ticket, key, err := messages.NewTicket(principal("bob"), "R", principal(service), "R", types.NewKrbFlags(), r.keys, aes, 1, start, start, end, end)
	r.check(err)
	token, next, err := initiate("bob", "CLAIMED", ticket, key)
	r.check(err)
	return token, next
}

func (r *realm) wantRefusal(token []byte, cause string) {
	r.Helper()
	if _, _, err := r.server.Accept(netip.Addr{}, nil)(token); err == nil || !strings.Contains(err.Error(), cause) {
		r.Errorf("got %v, want %q", err, cause)
	}
}

func TestExchange(t *testing.T) {
	r := newRealm(t)
	for _, tamper := range []bool{false, true} {
		var admitted string
		accept := r.server.Accept(netip.Addr{}, func(name string) error { admitted = name; return nil })
		first, next := r.present("zookeeper/host", time.Hour)
		token, initiate := first, next.steps()
		for range 2 {
			reply, _, err := accept(token)
			r.check(err)
			token, _, err = initiate(reply)
			r.check(err)
		}
		want := "bob@R"
		if tamper {
			token[17], want = 1, ""
		}
		if _, done, err := accept(token); done == tamper || admitted != want {
			t.Errorf("admitted %q with %v, want %q", admitted, err, want)
		}
		r.wantRefusal(first, "replayed Kerberos ticket")
	}
}

func TestBadTickets(t *testing.T) {
	r := newRealm(t)
	expired, _ := r.present("zookeeper/host", -time.Hour)
	r.wantRefusal(expired, "expired")
	other, _ := r.present("other/host", time.Hour)
	r.wantRefusal(other, "matching key not found")
	r.wantRefusal(nil, "expected a Kerberos token")
}

func TestBadKeytabs(t *testing.T) {
	r := newRealm(t)
	stranger := r.login
	stranger.Principal = "nobody"
	if _, _, err := (Mechanism{}).Server(stranger); err == nil || !strings.Contains(err.Error(), "no key for nobody@R") {
		t.Errorf("got %v", err)
	}
	r.check(os.WriteFile(r.login.Keytab, []byte("\x05\x02\x00\x00\x01\x00hunter2"), 0o600))
	if _, _, err := (Mechanism{}).Server(r.login); err == nil || err.Error() != r.login.Keytab+" is not a keytab, or is damaged" {
		t.Errorf("got %v", err)
	}
}

func FuzzAccept(f *testing.F) {
	r := newRealm(f)
	token, _ := r.present("zookeeper/host", time.Hour)
	f.Add(token)
	f.Fuzz(func(t *testing.T, token []byte) {
		if _, done, _ := r.server.Accept(netip.Addr{}, nil)(token); done {
			t.Error("one token was enough")
		}
	})
}

const fullConf = `[libdefaults]
  dns_canonicalize_hostname = fallback
  R = {
    default_realm = OTHER
  }
  default_realm = R
[realms]
  R = {
    auth_to_local_names = { # a comment
      kdc = nobody
    }
    auth_to_local = RULE:[1:$1](^.{3}$)s/a/b/
    kdc = one
  }
  S = {
    kdc = two:89
  }
`

func TestKrb5Conf(t *testing.T) {
	r := newRealm(t)
	r.check(os.WriteFile(r.login.Krb5Conf, []byte(fullConf), 0o600))
	conf, err := loadConf(r.login.Krb5Conf)
	r.check(err)
	if got := fmt.Sprint(conf.LibDefaults.DefaultRealm, conf.Realms[0].KDC, conf.Realms[1].KDC); got != "R[one:88] [two:89]" {
		t.Errorf("got %s", got)
	}
	r.check(os.WriteFile(r.login.Krb5Conf, []byte("[realms]\nR = { }\n"), 0o600))
	if _, err := loadConf(r.login.Krb5Conf); err == nil || !strings.HasPrefix(err.Error(), r.login.Krb5Conf) {
		t.Errorf("got %v, want an error that names the file", err)
	}
}

func FuzzSimplified(f *testing.F) {
	f.Add(fullConf)
	f.Fuzz(func(t *testing.T, text string) {
		if got := simplified(text); len(got) > len(text) {
			t.Errorf("%q grew to %q", text, got)
		}
	})
}

func TestSilentKDCHoldsUpOnlyItsCaller(t *testing.T) {
	r := newRealm(t)
	kdc, err := net.Listen("tcp", "127.0.0.1:0")
	r.check(err)
	r.check(os.WriteFile(r.login.Krb5Conf,
		fmt.Appendf(nil, "[libdefaults]\ndefault_realm = R\nudp_preference_limit = 1\n[realms]\nR = {\nkdc = %s\n}\n", kdc.Addr()), 0o600))
	prover, err := Mechanism{}.Client(r.login, "other/_HOST")
	r.check(err)
	failed := make(chan error)
	go func() {
		_, _, err := prover.Initiate("host")(nil)
		failed <- err
	}()
	call, err := kdc.Accept()
	r.check(err)
	if mu := &prover.(*client).mu; mu.TryLock() {
		mu.Unlock()
	} else {
		t.Error("the lock is held during a call to the KDC")
	}
	prover.Close()
	r.check(cmp.Or(kdc.Close(), call.Close()))
	if err := <-failed; err == nil || !strings.Contains(err.Error(), "no Kerberos ticket for other/host") {
		t.Errorf("got %v", err)
	}
}
