package patterns

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// Diagnostic is an error or a warning at a place in a file.
type Diagnostic struct {
	File    string `json:"file"`
	Line    int    `json:"line"`   // from 1; 0 for the whole file
	Column  int    `json:"column"` // from 1, in characters
	Warning bool   `json:"warning,omitempty"`
	Message string `json:"message"`
	Text    string `json:"text,omitempty"` // the line
}

// shownAround is how many characters of a long line are shown on each side of the caret.
const shownAround = 100

// String gives file:line:column and the message, then the line with a caret.
func (d Diagnostic) String() string {
	place, level := d.File, "error"
	if d.Line > 0 {
		place = fmt.Sprintf("%s:%d:%d", d.File, d.Line, d.Column)
	}
	if d.Warning {
		level = "warning"
	}
	head := printable(fmt.Sprintf("%s: %s: %s", place, level, d.Message))
	if d.Text == "" {
		return head
	}
	line := []rune(printable(d.Text))
	at := min(max(d.Column-1, 0), len(line))
	from, indent := max(0, at-shownAround), 0
	for _, r := range line[from:at] {
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			indent++
		}
		indent++
	}
	return fmt.Sprintf("%s\n    %s\n    %s^", head, string(line[from:min(len(line), at+shownAround)]), strings.Repeat(" ", indent))
}

// printable keeps a file's text from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case !unicode.IsGraphic(r):
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// Diagnostics is the error that loading returns: everything that is wrong, at once.
type Diagnostics []Diagnostic

func (ds Diagnostics) Error() string {
	lines := make([]string, len(ds))
	for i, d := range ds {
		lines[i] = d.String()
	}
	return strings.Join(lines, "\n")
}

func (ds Diagnostics) sorted() Diagnostics {
	slices.SortFunc(ds, func(a, b Diagnostic) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column, cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(ds)
}
