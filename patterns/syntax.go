package patterns

import (
	"regexp"
	"sort"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxSyntaxErrors bounds the broken documents that are reported of one file.
const maxSyntaxErrors = 8

var (
	yamlErrorPrefix = regexp.MustCompile(`^yaml: (?:line \d+: )?`)
	// quotedStart is a condition such as `when: "x" in event.labels`, which YAML ends at the second quote.
	quotedStart = regexp.MustCompile(`^[\s-]*\w+: +(?:"[^"]*"|'[^']*') *[^\s#,\]}]|^[\s-]*\w+: +!`)
)

// decoder reads lines[from:to], under their numbers in the file.
func (f *parsedFile) decoder(from, to int) *yaml.Decoder {
	text := strings.Repeat("\n", from) + strings.Join(f.lines[from:to], "\n")
	if to < len(f.lines) {
		text += "\n"
	}
	return yaml.NewDecoder(strings.NewReader(text))
}

// nextDocument returns the index of the first line from that one on that starts a document, or -1.
func (f *parsedFile) nextDocument(from int) int {
	for i := from; i < len(f.lines); i++ {
		if f.lines[i] == "---" || strings.HasPrefix(f.lines[i], "--- ") {
			return i
		}
	}
	return -1
}

// faultyLine returns the index of the line with which the error first appears.
// The library names the line where the enclosing block began, or none.
func (f *parsedFile) faultyLine(from int, fault error) int {
	return from + sort.Search(len(f.lines)-from-1, func(n int) bool {
		for decoder := f.decoder(from, from+n+1); ; {
			if err := decoder.Decode(new(yaml.Node)); err != nil {
				return err.Error() == fault.Error()
			}
		}
	})
}

// syntaxError describes the error that reading from the line with that index gave.
func (f *parsedFile) syntaxError(from int, err error) Diagnostic {
	i, message := f.faultyLine(from, err), yamlErrorPrefix.ReplaceAllString(err.Error(), "")
	text := f.lines[i]
	indent := text[:len(text)-len(strings.TrimLeft(text, " \t"))]
	column, unexpected := len(indent)+1, strings.Contains(message, "did not find expected")
	switch {
	case strings.Contains(indent, "\t"):
		column, message = 1, "indent with spaces, not tabs"
	case strings.Contains(text, ":\u00a0") || strings.HasPrefix(text[len(indent):], "\u00a0"):
		message = "this line has a no-break space; type a plain one"
	case unexpected && quotedStart.MatchString(text):
		column, message = strings.Index(text, ": ")+3, `put the whole value in single quotes, since it starts with a quote or "!"`
	case unexpected && strings.Contains(text, "${"):
		message += `; inside { } or [ ], put a value that holds ${...} in single quotes`
	case strings.Contains(message, "mapping values are not allowed"):
		message += `; put a value that holds ": " in single quotes, and check the indentation`
	}
	return f.diagnostic(i+1, column, "not valid YAML: "+message)
}
