package syntax

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
)

const (
	maxDepth = 128  // of the parser's recursion; one level of brackets takes two
	maxChain = 1000 // operators or members in a row, each of which deepens the tree
)

// ErrTooDeep is the error for a script that is nested past all reason.
var ErrTooDeep = errors.New("it is nested too deeply")

// Parse gives the statements of a script, as far as it could read them.
func Parse(script string) (*Block, error) {
	p := &parser{text: strings.Map(plain, strings.ReplaceAll(script, "\r\n", "\n"))}
	block := p.statements()
	if !p.done() {
		p.unexpected()
	}
	return block, p.err
}

// plain gives the ASCII character that PowerShell takes a typographic one for.
func plain(c rune) rune {
	switch c {
	case '‘', '’', '‚', '‛':
		return '\''
	case '“', '”', '„':
		return '"'
	case '–', '—', '―':
		return '-'
	case '\r', '\n':
		return '\n'
	}
	if c == 0 || c == '\ufeff' || unicode.IsSpace(c) {
		return ' '
	}
	return c
}

// parser reads straight from the text, since what a character means depends on where it stands.
type parser struct {
	text  string
	at    int
	depth int
	err   error

	commaEnds bool // in a method's arguments, a comma does not build an array
}

// fail keeps the first error, and skips to the end so that every loop stops.
func (p *parser) fail(format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf("line %d: %s", 1+strings.Count(p.text[:p.at], "\n"), fmt.Sprintf(format, args...))
	}
	p.at = len(p.text)
}

func (p *parser) unexpected() {
	if p.done() {
		p.fail("it ends too early")
	} else {
		p.fail("unexpected %.1q", p.rest())
	}
}

// enter goes one level deeper. The caller defers leave.
func (p *parser) enter() {
	p.depth++
	p.limit(p.depth, maxDepth)
}

func (p *parser) limit(levels, most int) {
	if levels > most && p.err == nil {
		p.err, p.at = ErrTooDeep, len(p.text)
	}
}

func (p *parser) leave() { p.depth-- }

func (p *parser) done() bool   { return p.at >= len(p.text) }
func (p *parser) rest() string { return p.text[p.at:] }

// peek gives the byte so far ahead, or 0 past the end.
func (p *parser) peek(ahead int) byte {
	if p.at+ahead < len(p.text) {
		return p.text[p.at+ahead]
	}
	return 0
}

func (p *parser) sees(prefix string) bool { return strings.HasPrefix(p.rest(), prefix) }

// seesOneOf also holds at the end if the characters include 0.
func (p *parser) seesOneOf(characters string) bool { return isOneOf(p.peek(0), characters) }

func isOneOf(c byte, characters string) bool { return strings.IndexByte(characters, c) >= 0 }

func (p *parser) take(prefix string) bool {
	found := p.sees(prefix)
	if found {
		p.at += len(prefix)
	}
	return found
}

// takeAny takes the first of the prefixes that comes next, and gives it.
func (p *parser) takeAny(prefixes ...string) string {
	for _, prefix := range prefixes {
		if p.take(prefix) {
			return prefix
		}
	}
	return ""
}

func (p *parser) takeWhile(fits func(byte) bool) string {
	start := p.at
	for !p.done() && fits(p.text[p.at]) {
		p.at++
	}
	return p.text[start:p.at]
}

func (p *parser) expect(closer string) {
	if p.skipLines(); !p.take(closer) {
		p.unexpected()
	}
}

// skipSpace passes blanks, comments and continued lines.
func (p *parser) skipSpace() {
	for {
		switch {
		case p.take(" "), p.take("`\n"), p.take("` "):
		case p.sees("#"):
			p.takeWhile(func(c byte) bool { return c != '\n' })
		case p.take("<#"):
			end := strings.Index(p.rest(), "#>")
			if end < 0 {
				p.fail("a comment is not closed")
				return
			}
			p.at += end + len("#>")
		default:
			return
		}
	}
}

func (p *parser) skipLines() {
	for p.skipSpace(); p.take("\n"); {
		p.skipSpace()
	}
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isName(c byte) bool   { return isLetter(c) || isDigit(c) || c == '_' || c >= 0x80 }

// wordEnds holds the characters that end a bare word, the end of the text among them.
const wordEnds = " \n;|&(){},\x00"

func inWord(c byte) bool { return !isOneOf(c, wordEnds) }
