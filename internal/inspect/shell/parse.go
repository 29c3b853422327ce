package shell

import (
	"errors"
	"io"
	"runtime"
	"strconv"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

var (
	parsers    = sync.Pool{New: func() any { return syntax.NewParser() }}
	errTooDeep = errors.New("nested too deeply")
)

// parse gives the statements up to any error.
func parse(text string) ([]*syntax.Stmt, error) {
	statements, err := parseStrictly(text)
	// Bash lets the end of the input close a here-document, and the parser does not.
	if failure, ok := errors.AsType[syntax.ParseError](err); ok {
		if quoted, found := strings.CutPrefix(failure.Text, "unclosed here-document "); found {
			delimiter, _ := strconv.Unquote(quoted)
			return parseStrictly(text + "\n" + delimiter + "\n")
		}
	}
	return statements, err
}

func parseStrictly(text string) ([]*syntax.Stmt, error) {
	var source io.Reader = strings.NewReader(text)
	if len(text) > unguardedBytes {
		source = &depthGuard{source, runtime.Callers(0, make([]uintptr, maxFrames)) + maxFrames}
	}
	parser := parsers.Get().(*syntax.Parser)
	defer parsers.Put(parser)
	file, err := parser.Parse(source, "")
	return file.Stmts, err
}

const (
	unguardedBytes = 2048 // so short a text cannot nest far
	maxFrames      = 2048 // far more than MaxDepth levels need
)

// depthGuard stops the parser, which recurses without limit and reads a kilobyte at a time,
// before a line of nothing but "(" has cost it 500 MB of stack.
type depthGuard struct {
	source io.Reader
	limit  int // in stack frames, counted from the caller's so that every caller gets the same result
}

func (g *depthGuard) Read(buffer []byte) (int, error) {
	var frame [1]uintptr
	if runtime.Callers(g.limit, frame[:]) > 0 {
		return 0, errTooDeep
	}
	return g.source.Read(buffer)
}
