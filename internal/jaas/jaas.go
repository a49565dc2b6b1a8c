// Package jaas reads a Java login configuration file.
package jaas

import (
	"fmt"
	"os"
	"slices"
	"strings"
)

// A File holds each section's modules, by the section's name.
type File map[string][]Module

// A Module is one entry of a section.
type Module struct {
	Class   string
	Options map[string]string
	Source  string // file:line
}

// Load reads the file at path.
func Load(path string) (File, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("JAAS file: %w", err)
	}
	return Parse(path, string(text))
}

// Parse names the path and line of an error. It never repeats the text, which
// holds passwords.
func Parse(path, text string) (File, error) {
	s := &scanner{path: path, rest: strings.TrimPrefix(text, "\ufeff"), line: 1}
	file := File{}
	for s.advance(); s.kind != end; {
		name := s.text
		if _, repeated := file[name]; repeated {
			s.fail("a section name that is not yet used")
		}
		s.take(word, "a section name")
		s.take('{', "{")
		file[name] = nil
		for s.kind == word {
			file[name] = append(file[name], s.module())
		}
		s.take('}', "a login module or }")
		s.take(';', "; after }")
	}
	if s.err != nil {
		return nil, s.err
	}
	return file, nil
}

func (s *scanner) module() Module {
	m := Module{Source: s.place(), Options: map[string]string{}}
	m.Class = s.take(word, "a login module")
	if !slices.Contains([]string{"required", "requisite", "sufficient", "optional"}, strings.ToLower(s.text)) {
		s.fail("required, requisite, sufficient or optional")
	}
	for s.advance(); s.kind == word; {
		name := s.take(word, "an option")
		s.take('=', "= after an option's name")
		if strings.Contains(s.text, "${") {
			s.fail("a plain value: gozk does not expand ${...}")
		}
		m.Options[name] = s.take(word, "an option's value, in quotes unless it is one word")
	}
	s.take(';', "an option, or ; after the last one")
	return m
}
