//go:build interop

package main

import (
	"strings"
	"testing"
)

// These units neither sleep and hope nor race for a port.
var quickUnits = []string{
	"curator/framework.TestCreateReturningStat",
	"curator/framework.TestEnsureContainers",
	"curator/framework.TestTransactionsNew",
	"curator/ours.Adapter",
	"curator/ours.Discovery",
	"curator/recipes.TestCachedAtomicCounter",
	"curator/recipes.TestLockACLs",
	"go-zookeeper/TestIntegration_Auth",
	"go-zookeeper/TestIntegration_Create",
	"go-zookeeper/TestIntegration_GetSetACL",
	"go-zookeeper/TestIntegration_Multi",
	"go-zookeeper/TestIntegration_MultiFailures",
}

func TestQuickUnitsPassOnGozk(t *testing.T) {
	var out strings.Builder
	err := run(t.Context(), []string{"--gozk-only", "--parallel=2", "--run=^(" + strings.Join(quickUnits, "|") + ")$"}, &out)
	t.Log(&out)
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range quickUnits {
		if !strings.Contains(out.String(), name+" on gozk") {
			t.Errorf("%s did not run", name)
		}
	}
	if strings.Contains(out.String(), ": 0 passed") {
		t.Error("a unit ran no test")
	}
}
