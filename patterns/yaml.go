package patterns

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// maxNodes bounds a file's values once its aliases are expanded.
const maxNodes = 500_000

// parsedFile is a file that nodes point back to.
type parsedFile struct {
	path   string
	lines  []string
	source int    // its source's place among those loaded
	beside []File // its source's, which its lists may be read from
}

// node is a YAML value in a file. The zero node is an absent value.
type node struct {
	*yaml.Node
	file *parsedFile
}

func (n node) absent() bool { return n.Node == nil || n.ShortTag() == "!!null" }

// child looks through an alias.
func (n node) child(i int) node {
	child := n.Content[i]
	if child.Kind == yaml.AliasNode {
		child = child.Alias
	}
	return node{child, n.file}
}

// restOfLine returns the source from the node's start.
func (n node) restOfLine() string {
	column := 0
	if n.Line <= len(n.file.lines) {
		for i := range n.file.lines[n.Line-1] {
			if column++; column == n.Column {
				return n.file.lines[n.Line-1][i:]
			}
		}
	}
	return ""
}

func (n node) place() string { return fmt.Sprintf("%s:%d", n.file.path, n.Line) }

// report collects diagnostics.
type report struct{ errors, warnings Diagnostics }

func (f *parsedFile) diagnostic(line, column int, message string) Diagnostic {
	d := Diagnostic{File: f.path, Line: line, Column: column, Message: message}
	if line > 0 && line <= len(f.lines) {
		d.Text = f.lines[line-1]
	}
	return d
}

func (r *report) fail(at node, format string, args ...any) {
	r.errors = append(r.errors, at.file.diagnostic(at.Line, at.Column, fmt.Sprintf(format, args...)))
}

func (r *report) warn(at node, format string, args ...any) {
	d := at.file.diagnostic(at.Line, at.Column, fmt.Sprintf(format, args...))
	d.Warning = true
	r.warnings = append(r.warnings, d)
}

// inside returns the place of a scalar's character. Quoting and folding only add to
// the source or change its white space, so the other characters are found in order.
func (n node) inside(offset int) node {
	line, column := n.Line, n.Column
	if n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
		line, column = line+1, 1
	} else if n.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0 {
		column++
	}
	value := []rune(n.Value)
	wanted := []rune(strings.Join(strings.Fields(string(value[:min(offset+1, len(value))])), ""))
	past := 0
	if offset >= len(value) || unicode.IsSpace(value[offset]) {
		past = 1
	}
	for ; line <= len(n.file.lines) && len(wanted) > 0; line, column = line+1, 1 {
		for text := []rune(n.file.lines[line-1]); column <= len(text); column++ {
			if text[column-1] != wanted[0] {
				continue
			}
			if wanted = wanted[1:]; len(wanted) == 0 {
				return node{&yaml.Node{Line: line, Column: column + past}, n.file}
			}
		}
	}
	return n
}

var lineBreak = regexp.MustCompile("\r\n|\r|\n")

// parse returns a file's documents.
func (r *report) parse(file File, source int) []node {
	f := &parsedFile{path: file.Path, source: source}
	if len(file.Text) > maxFileBytes {
		r.errors = append(r.errors, f.diagnostic(0, 0, errFileTooLarge.Error()))
		return nil
	}
	f.lines = lineBreak.Split(strings.TrimPrefix(file.Text, "\ufeff"), -1)
	for i, line := range f.lines {
		if !utf8.ValidString(line) {
			r.errors = append(r.errors, f.diagnostic(i+1, 1, "this line is not UTF-8; save the file as UTF-8"))
			return nil
		}
	}
	var documents []node
	sizes, total, from, faults := map[*yaml.Node]int{}, 0, 0, 0
	for decoder := f.decoder(0, len(f.lines)); ; {
		root := node{new(yaml.Node), f}
		if err := decoder.Decode(root.Node); errors.Is(err, io.EOF) {
			return documents
		} else if err != nil {
			fault := f.syntaxError(from, err)
			r.errors, faults = append(r.errors, fault), faults+1
			if from = f.nextDocument(fault.Line); from < 0 || faults == maxSyntaxErrors {
				return documents
			}
			decoder = f.decoder(from, len(f.lines))
			continue
		}
		if total += expandedSize(root.Node, sizes); total > maxNodes {
			r.fail(root, "with its aliases expanded, the file has more than the limit of %d values", maxNodes)
			return nil
		}
		if len(root.Content) > 0 && !root.child(0).absent() {
			documents = append(documents, root.child(0))
		}
	}
}

// expandedSize counts a value as often as aliases repeat it, without repeating the work.
func expandedSize(n *yaml.Node, sizes map[*yaml.Node]int) int {
	if n.Kind == yaml.AliasNode {
		return sizes[n.Alias]
	}
	if n.Anchor != "" {
		sizes[n] = maxNodes + 1 // what an alias inside it would come to
	}
	const bytesPerNode = 64
	size := 1 + len(n.Value)/bytesPerNode
	for _, child := range n.Content {
		size = min(size+expandedSize(child, sizes), maxNodes+1)
	}
	if n.Anchor != "" {
		sizes[n] = size
	}
	return size
}
