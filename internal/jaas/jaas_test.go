package jaas

import (
	"reflect"
	"strings"
	"testing"
)

const sample = `/* two
   lines */ Server { // a comment
	a.b.Module REQUIRED user_bob-1="p\"w\\\101\t//" debug=true
	user_é='x;y';
	Other optional;
};
Empty {};`

func TestParse(t *testing.T) {
	got, err := Parse("f", sample)
	want := File{"Empty": nil, "Server": {
		{"a.b.Module", map[string]string{"user_bob-1": "p\"w\\A\t//", "debug": "true", "user_é": "x;y"}, "f:3"},
		{"Other", map[string]string{}, "f:5"},
	}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestErrorsNameTheLineAndNoText(t *testing.T) {
	for text, want := range map[string]string{
		"S {\nM required a=hunter2\n};":  "f:3: expected an option, or ;",
		"S { M required\na=\"hunter2;};": "f:2: expected an option's value",
		"S { M hunter2; };":              "f:1: expected required",
		"S { M required; }":              "f:1: expected ; after }",
		"S {};\nS {};":                   "f:2: expected a section name that",
		"/* hunter2":                     "f:1: expected a section name",
		`S { M required a="${hunter2}"`:  "f:1: expected a plain value",
	} {
		if _, err := Parse("f", text); err == nil || !strings.HasPrefix(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := Parse("f", text); err != nil && !strings.HasPrefix(err.Error(), "f:") {
			t.Errorf("%v names no place", err)
		}
	})
}
