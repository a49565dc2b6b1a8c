package main

import (
	"io"
	"os"
	"strings"
	"testing"
)

func TestConfigCheckOpensTheStores(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("zoo.cfg", []byte("dataDir=.\nsecureClientPort=2281\nssl.clientAuth=none\nssl.keyStore.location=missing.p12\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	var warnings strings.Builder
	if err := checkConfig("zoo.cfg", io.Discard, &warnings); err != nil || !strings.Contains(warnings.String(), "would not start here: key store missing.p12") {
		t.Errorf("got %v and %q", err, &warnings)
	}
}
