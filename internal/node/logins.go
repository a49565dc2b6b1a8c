package node

import (
	"fmt"
	"strings"

	"github.com/gozk/gozk/internal/config"
	"github.com/gozk/gozk/internal/jaas"
	"github.com/gozk/gozk/internal/peer"
	"github.com/gozk/gozk/internal/sasl"
)

// logins makes SASL mechanisms from the sections of a JAAS file.
type logins struct {
	cfg      *config.Config
	file     jaas.File
	kerberos sasl.Kerberos
}

func (l logins) guardPeers(guard *peer.Guard) (err error) {
	quorum := l.cfg.QuorumSASL
	if guard.Checker, _, err = l.server(quorum.ServerSection, sasl.ForPeers(), ""); err != nil {
		return err
	}
	_, byPassword := guard.Checker.(sasl.DigestServer)
	guard.RequireSASL, guard.HostPrincipals = quorum.ServerRequires, !byPassword
	if quorum.LearnerRequires {
		guard.Prover, err = l.client(quorum.LearnerSection)
	}
	return err
}

func (l logins) server(section string, service sasl.DigestService, superPassword string) (server sasl.Server, realm string, err error) {
	modules, login, err := l.section(section)
	if err != nil {
		return nil, "", err
	}
	if login != nil {
		return l.kerberos.Server(*login)
	}
	passwords := map[string]string{}
	for _, module := range modules {
		for option, password := range module.Options {
			if user, ok := strings.CutPrefix(option, "user_"); ok {
				passwords[user] = password
			}
		}
	}
	if len(passwords) == 0 {
		return nil, "", fmt.Errorf(`%s: expected Krb5LoginModule or user_NAME="password" options in %s`, modules[0].Source, section)
	}
	if _, listed := passwords["super"]; listed && superPassword != "" {
		passwords["super"] = superPassword
	}
	return sasl.DigestServer{DigestService: service, Passwords: passwords}, "", nil
}

func (l logins) client(section string) (sasl.Client, error) {
	modules, login, err := l.section(section)
	if err != nil {
		return nil, err
	}
	if login != nil {
		return l.kerberos.Client(*login, l.cfg.QuorumSASL.ServicePrincipal)
	}
	options := modules[0].Options
	if options["username"] == "" || options["password"] == "" {
		return nil, fmt.Errorf("%s: expected Krb5LoginModule, or username and password options, in %s", modules[0].Source, section)
	}
	return sasl.DigestClient{DigestService: sasl.ForPeers(), User: options["username"], Password: options["password"]}, nil
}

// section returns at least one module, and a login if the section asks for Kerberos.
func (l logins) section(name string) ([]jaas.Module, *sasl.KerberosLogin, error) {
	modules := l.file[name]
	switch {
	case l.cfg.JAASFile == "":
		return nil, nil, fmt.Errorf("expected -Djava.security.auth.login.config to name a JAAS file with a %s section", name)
	case modules == nil:
		return nil, nil, fmt.Errorf("%s: expected a %s section", l.cfg.JAASFile, name)
	}
	var login *sasl.KerberosLogin
	for _, module := range modules {
		switch class := module.Class[strings.LastIndex(module.Class, ".")+1:]; class {
		case "DigestLoginModule", "PlainLoginModule": // Kafka's guides use the second
		case "Krb5LoginModule":
			options := module.Options
			login = &sasl.KerberosLogin{Principal: options["principal"], Keytab: strings.TrimPrefix(options["keyTab"], "file:"), Krb5Conf: l.cfg.Krb5Conf}
			if login.Principal == "" || login.Keytab == "" || !strings.EqualFold(options["useKeyTab"], "true") {
				return nil, nil, fmt.Errorf("%s: expected useKeyTab=true, keyTab and principal; gozk reads no ticket cache", module.Source)
			}
			if l.kerberos == nil {
				return nil, nil, fmt.Errorf("%s: only the gozk command has Kerberos", module.Source)
			}
		default:
			return nil, nil, fmt.Errorf("%s: expected DigestLoginModule or Krb5LoginModule; gozk runs no Java classes", module.Source)
		}
	}
	if login == nil && l.cfg.NoDigestMD5 {
		return nil, nil, fmt.Errorf("%s: %s asks for DIGEST-MD5, which fips-mode=true forbids", modules[0].Source, name)
	}
	return modules, login, nil
}
