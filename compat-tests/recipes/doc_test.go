// Package recipes tests the pytest and Node recipes of docs/dev.md.
package recipes

import (
	"os"
	"strings"
	"testing"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestDocsShowTheTestedFiles(t *testing.T) {
	page, err := os.ReadFile("../../docs/dev.md")
	check(t, err)
	for _, name := range []string{"pytest/conftest.py", "pytest/test_expiry.py", "node/gozk.mjs", "node/expiry.test.mjs"} {
		recipe, err := os.ReadFile(name)
		if check(t, err); !strings.Contains(string(page), "\n"+string(recipe)+"```") {
			t.Errorf("docs/dev.md does not show %s as it is", name)
		}
	}
}
