package shell

import (
	"errors"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const maxMends = 32

// parseMended reads past stray brackets and backquotes, as in code that was quoted badly or put in an unquoted here-document.
// An open quote or block is not mended: in a shell that stays open, the next call would complete it.
func (r *reader) parseMended(text string, err error, s scope) ([]*syntax.Stmt, bool) {
	s.quiet = true
	for range maxMends {
		at, message := faultOf(err)
		if r.mended += len(text); at < 0 || at >= len(text) || r.mended > MaxBytes {
			break
		}
		if stray := strayAt(text, at, message); stray >= 0 {
			blank := " "
			if text[stray] == '(' {
				blank = "\n" // what follows may be a command
			}
			text = text[:stray] + blank + text[stray+1:]
		} else if start, end := backquotesAround(text, at); end > 0 {
			r.script(text[start+1:end], s)
			text = text[:start] + "$_" + text[end+1:]
		} else {
			break
		}
		var statements []*syntax.Stmt
		if statements, err = parse(text); err == nil {
			return statements, true
		}
	}
	return nil, false
}

func faultOf(err error) (at int, message string) {
	if failure, ok := errors.AsType[syntax.ParseError](err); ok {
		return int(failure.Pos.Offset()), failure.Text
	}
	if failure, ok := errors.AsType[syntax.LangError](err); ok {
		return int(failure.Pos.Offset()), ""
	}
	return -1, ""
}

// strayAt gives the place of the one character that caused a syntax error, or -1.
func strayAt(text string, at int, message string) int {
	start := strings.LastIndexByte(text[:at], '\n') + 1
	upTo := text[start:min(len(text), at+2)]
	opener := max(strings.LastIndex(upTo, "${"), strings.LastIndex(upTo, "(("))
	switch parenthesis := strings.IndexByte(text[at:], '('); {
	case text[at] == '"' || text[at] == '\'':
		return -1
	case strings.IndexByte("()`", text[at]) >= 0 || strings.Contains(message, "can only be used"):
		return at
	case parenthesis >= 0 && (strings.Contains(message, "foo(") || strings.HasPrefix(text[at:], "$(")):
		return at + parenthesis
	case opener >= 0:
		return start + opener + 1
	}
	return -1
}

// backquotesAround gives the places of the pair on one line that encloses at, or zeros. Bash parses what they hold on its own.
func backquotesAround(text string, at int) (start, end int) {
	line := strings.LastIndexByte(text[:at], '\n') + 1
	length := strings.IndexAny(text[at:], "`\n")
	if strings.Count(text[line:at], "`")%2 == 0 || length < 0 || text[at+length] != '`' {
		return 0, 0
	}
	return strings.LastIndexByte(text[:at], '`'), at + length
}
