package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/google/shlex"
	"golang.org/x/term"

	"github.com/gozk/gozk/internal/termtext"
)

const (
	historyLines = 100 // what the terminal keeps
	maxOffers    = 100
)

// A lineEditor reads the shell's commands from the terminal.
type lineEditor struct {
	shell       *shell
	terminal    *term.Terminal
	historyFile string
}

func newLineEditor(s *shell, historyFile string) *lineEditor {
	e := &lineEditor{shell: s, historyFile: historyFile}
	e.terminal = term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{ctrlCClears{os.Stdin}, os.Stdout}, "")
	e.terminal.AutoCompleteCallback = e.complete
	past, _ := os.ReadFile(historyFile) // The history is a convenience, never an obstacle.
	for line := range strings.Lines(string(past)) {
		e.terminal.History.Add(termtext.Line(strings.TrimSuffix(line, "\n")))
	}
	return e
}

// ctrlCClears makes Ctrl-C erase the line, where the terminal would end the shell.
type ctrlCClears struct{ io.Reader }

func (c ctrlCClears) Read(p []byte) (int, error) {
	const ctrlC, ctrlU = 3, 21
	n, err := c.Reader.Read(p)
	for i := range p[:n] {
		if p[i] == ctrlC {
			p[i] = ctrlU
		}
	}
	return n, err
}

// read leaves the terminal as it was, so that commands can be interrupted.
func (e *lineEditor) read(prompt string) (string, error) {
	fd := int(os.Stdin.Fd())
	before, err := term.MakeRaw(fd)
	if err != nil {
		return "", err
	}
	if width, height, err := term.GetSize(int(os.Stdout.Fd())); err == nil && width > 0 {
		_ = e.terminal.SetSize(width, height)
	}
	e.terminal.SetPrompt(prompt)
	line, err := e.terminal.ReadLine()
	e.saveHistory()
	return line, errors.Join(err, term.Restore(fd, before))
}

func (e *lineEditor) saveHistory() {
	var text strings.Builder
	for i := min(e.terminal.History.Len(), historyLines) - 1; i >= 0; i-- {
		if line := e.terminal.History.At(i); strings.TrimSpace(line) != "" {
			text.WriteString(line + "\n")
		}
	}
	_ = os.WriteFile(e.historyFile, []byte(text.String()), 0o600)
}

func (e *lineEditor) complete(line string, pos int, key rune) (newLine string, newPos int, ok bool) {
	if key != '\t' {
		return "", 0, false
	}
	start := lastWordStart(line[:pos])
	words, err := shlex.Split(line[start:pos])
	if err != nil {
		return line, pos, true
	}
	typed := strings.Join(words, "")
	offers, ending := e.offers(typed, strings.TrimSpace(line[:start]) == "")
	if len(offers) == 0 {
		return line, pos, true
	}
	shared := commonPrefix(offers)
	if len(offers) > 1 {
		if ending = ""; shared == typed {
			e.list(offers)
		}
	}
	word := strings.NewReplacer(" ", `\ `, `"`, `\"`, `'`, `\'`, `\`, `\\`, "#", `\#`).Replace(shared) + ending
	return line[:start] + word + line[pos:], start + len(word), true
}

// offers returns the candidates, and what follows if there is only one.
func (e *lineEditor) offers(typed string, isCommand bool) (offers []string, ending string) {
	if !isCommand {
		offers = completions(e.shell.session, e.shell.dir, typed)
		offers = slices.DeleteFunc(offers, func(p string) bool { return termtext.Line(p) != p })
		if len(offers) == 1 && len(completions(e.shell.session, e.shell.dir, offers[0]+"/")) > 0 {
			return offers, "/"
		}
		return offers, " "
	}
	for _, cmd := range e.shell.commands().Commands() {
		if strings.HasPrefix(cmd.Name(), typed) {
			offers = append(offers, cmd.Name())
		}
	}
	return offers, " "
}

func (e *lineEditor) list(offers []string) {
	if more := len(offers) - maxOffers; more > 0 {
		offers = append(offers[:maxOffers], fmt.Sprintf("(and %d more)", more))
	}
	fmt.Fprintln(e.terminal, strings.Join(offers, "  "))
}

func lastWordStart(line string) (start int) {
	for i := 0; i < len(line); i++ {
		switch line[i] {
		case '\\':
			i++
		case ' ':
			start = i + 1
		}
	}
	return start
}

func commonPrefix(words []string) string {
	prefix := words[0]
	for _, word := range words {
		for !strings.HasPrefix(word, prefix) {
			_, size := utf8.DecodeLastRuneInString(prefix)
			prefix = prefix[:len(prefix)-size]
		}
	}
	return prefix
}
