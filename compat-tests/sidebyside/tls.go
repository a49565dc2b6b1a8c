package main

import (
	"path/filepath"

	"github.com/gozk/gozk/internal/remote"
)

// useTLS makes one self-signed certificate everyone's identity and authority.
// The client port is unified, so that four-letter words still reach it.
func (o *options) useTLS(pemFile string) error {
	if pemFile == "" {
		return nil
	}
	path, err := filepath.Abs(pemFile)
	if err != nil {
		return err
	}
	o.configLines = append(o.configLines, "serverCnxnFactory=org.apache.zookeeper.server.NettyServerCnxnFactory",
		"authProvider.x509=org.apache.zookeeper.server.auth.X509AuthenticationProvider", "client.portUnification=true", "sslQuorum=true")
	for _, store := range []string{"ssl.keyStore", "ssl.trustStore", "ssl.quorum.keyStore", "ssl.quorum.trustStore"} {
		o.configLines = append(o.configLines, store+".location="+filepath.ToSlash(path), store+".type=PEM")
	}
	o.dialer.TLS, err = remote.LoadTLS(path, path, "")
	return err
}
