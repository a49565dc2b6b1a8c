//go:build interop

package secure

import (
	"crypto/tls"
	"os"
	"strings"
	"testing"

	"github.com/gozk/gozk/compat-tests/launch"
	"github.com/gozk/gozk/internal/keystore"
	"github.com/gozk/gozk/protocol"
)

func TestPermissionsAgreeWithApache(t *testing.T) { testPermissions(t, apache(t)) }

func TestStoresFromKeytoolAndOpenSSL(t *testing.T) {
	w := workshop{t, t.TempDir()}
	keytool := "keytool -J" + strings.Join(launch.FrugalJVM(), " -J") + " -noprompt "
	const request = "openssl req -x509 -days 2 -newkey rsa:2048 "
	const signed = "-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:false "
	w.run(request + "-nodes -keyout ca.key -out ca.pem -subj /CN=authority")
	w.run(request + signed + "-passout pass:hunter2 -keyout server.key -out server.crt -subj /CN=server -addext subjectAltName=IP:127.0.0.1,DNS:localhost")
	w.run(request+signed+"-nodes -keyout client.key -out client.crt -utf8 -multivalue-rdn -subj",
		`/DC=org/O=Müller, "Söhne" <a=b>#;/OU=x+OU=y/emailAddress=a@example.com/serialNumber=7/CN=bob`)
	w.run("openssl pkcs12 -export -in client.crt -inkey client.key -out client.p12 -passout pass:hunter2")
	w.run("openssl pkcs12 -export -in server.crt -inkey server.key -passin pass:hunter2 -certfile ca.pem -out server.p12 -passout pass:hunter2")
	w.run(keytool + "-importcert -file ca.pem -keystore trust.p12 -storepass hunter2")
	w.run(keytool + "-importcert -file ca.pem -keystore trust.jks -storetype JKS -storepass hunter2")
	convert := keytool + "-importkeystore -srckeystore server.p12 -srcstorepass hunter2 -deststorepass hunter2 "
	w.run(convert + "-destkeystore server.jks -deststoretype JKS")
	w.run(convert + "-destkeystore both.jks") // PKCS12, whatever its name
	w.run(keytool + "-importcert -alias ca -file ca.pem -keystore both.jks -storepass hunter2")
	key, _ := os.ReadFile(w.file("server.key"))
	certificate, _ := os.ReadFile(w.file("server.crt"))
	check(t, os.WriteFile(w.file("server.pem"), append(key, certificate...), 0o600))

	stores := func(prefix, key, trust string) []string {
		return []string{
			prefix + "keyStore.location=" + w.file(key), prefix + "keyStore.password=hunter2",
			prefix + "trustStore.location=" + w.file(trust), prefix + "trustStore.password=hunter2",
		}
	}
	own, err := keystore.Store{Path: w.file("client.p12"), Password: "hunter2"}.Key()
	check(t, err)
	trusted, err := keystore.Store{Path: w.file("ca.pem")}.Trusted()
	check(t, err)
	whoAmI := func(program *launch.Program, key, trust string) (subject, addr string) {
		_, addr = standalone(t, program, launch.Config{Lines: stores("ssl.", key, trust)}, true)
		conn := dial(t, addr, &tls.Config{Certificates: []tls.Certificate{*own}, RootCAs: trusted.Pool, ServerName: "127.0.0.1"})
		_, subject, _ = strings.Cut(string(call(t, conn, protocol.OpWhoAmI, nil).Body), "x509")
		subject, _, _ = strings.Cut(subject, "DC=org")
		return subject, addr
	}
	want, _ := whoAmI(apache(t), "server.jks", "trust.jks")
	wantTexts(t, want, "CN=bob,")
	var got, addr string
	for key, trust := range map[string]string{"server.pem": "ca.pem", "server.p12": "trust.p12", "server.jks": "trust.jks", "both.jks": "both.jks"} {
		if got, addr = whoAmI(gozk(t), key, trust); got != want {
			t.Errorf("with %s the client is %q, and to Apache %q", key, got, want)
		}
	}

	for _, version := range []string{"TLSv1.2", "TLSv1.3"} {
		flags := append(stores("-Dzookeeper.ssl.", "client.p12", "trust.jks"), "-Dzookeeper.ssl.enabledProtocols="+version,
			"-Dzookeeper.client.secure=true", "-Dzookeeper.clientCnxnSocket=org.apache.zookeeper.ClientCnxnSocketNetty")
		wantTexts(t, zkCli(t, addr, flags, "create /"+version+" mine auth::r", "getAcl /"+version), "Created /"+version, "'x509,'CN=bob")
	}
}

func TestZkCliWithDigestMD5(t *testing.T) {
	m, _ := standalone(t, gozk(t), launch.Config{
		Lines:    []string{saslProvider, "sessionRequireClientSASLAuth=true", "enforceQuota=true", "audit.enable=true"},
		JVMFlags: []string{jaasFlag(t, `Server { `+digestModule+` user_bob="hünter\"2"; };`)},
	}, false)
	as := func(password string) []string {
		return []string{allowsMD5, jaasFlag(t, `Client { `+digestModule+` username=bob password="`+password+`"; };`)}
	}
	wantTexts(t, zkCli(t, m.Addr, as(`hünter\"2`), "whoami", "create /hard x sasl:bob:cdrwa", "create /soft",
		"setquota -N 1 /hard", "create /hard/over", "setquota -b 2 /soft", "create /soft/over abc"),
		"sasl: bob", "Quota has exceeded : /hard/over", "Created /soft/over")
	if out := zkCli(t, m.Addr, as("guess"), "create /guessed"); strings.Contains(out, "Created") {
		t.Errorf("a wrong password got in:\n%s", out)
	}
	wantTexts(t, m.Log(), `wrong password for \"bob\"`, `"path":"/soft"`, `"znode":"/hard"`)
}

func TestZkCliWithKerberos(t *testing.T) {
	kdc := startKDC(t, "zookeeper/localhost", "other/localhost", "kafka/broker1")
	m, _ := standalone(t, gozk(t), launch.Config{
		Lines:    []string{saslProvider, "sessionRequireClientSASLAuth=true", "kerberos.removeHostFromPrincipal=true"},
		JVMFlags: kdc.kerberosFlags(kdc.login("Server", "zookeeper/localhost")),
	}, false)
	to := func(service string) []string {
		return append(kdc.kerberosFlags(kdc.login("Client", "kafka/broker1")), "-Dzookeeper.server.principal="+service+"@"+realm)
	}
	wantTexts(t, zkCli(t, m.Addr, to("zookeeper/localhost"), "whoami", "create /mine x auth::r", "getAcl /mine"),
		"sasl: kafka@"+realm, "'sasl,'kafka@"+realm)
	if out := zkCli(t, m.Addr, to("other/localhost"), "create /other"); strings.Contains(out, "Created") {
		t.Errorf("a ticket for another service got in:\n%s", out)
	}
	wantTexts(t, m.Log(), "bad Kerberos ticket")
}
