package syntax

import (
	"strconv"
	"strings"
)

// argument reads what follows a command's name: a parameter, a word, or words between commas.
func (p *parser) argument() Node {
	if p.sees("-") && isLetter(p.peek(1)) {
		length := 2
		for isName(p.peek(length)) {
			length++
		}
		parameter := &Parameter{Name: p.rest()[:length]}
		if p.peek(length) == ':' {
			p.at += length + 1
			p.skipSpace()
			parameter.Value = p.words()
			return parameter
		}
		if !inWord(p.peek(length)) && p.peek(length) != ',' {
			p.at += length
			return parameter
		}
	}
	if p.sees("@") && isName(p.peek(1)) {
		start := p.at
		p.at++
		if name := p.takeWhile(isName); !inWord(p.peek(0)) {
			return &Variable{Name: name, Splat: true}
		}
		p.at = start // a package such as @types/node
	}
	return p.words()
}

func (p *parser) words() Node {
	p.take(",")
	items := []Node{p.word()}
	for p.skipSpace(); p.take(","); p.skipSpace() {
		p.skipLines()
		items = append(items, p.word())
	}
	if len(items) == 1 {
		return items[0]
	}
	return &List{items}
}

// word reads one value as a command's arguments have it, where bare text is a string.
func (p *parser) word() Node {
	p.enter()
	defer p.leave()
	var t template
	switch {
	case p.seesOneOf(`({'"`), p.sees("@") && isOneOf(p.peek(1), `({'"`):
		return p.memberOf(p.primary()) // a closing quote ends the word, whatever follows
	case p.seesExpansion():
		first := p.memberOf(p.expansion())
		if !inWord(p.peek(0)) || p.sees(">") || p.sees("`\n") {
			return first
		}
		t.add(first)
	case !inWord(p.peek(0)), p.seesOneOf("<>"):
		p.unexpected()
	}
	for inWord(p.peek(0)) && !p.sees("`\n") {
		if p.seesOneOf(`'"`) {
			t.add(p.primary())
		} else {
			p.character(&t)
		}
	}
	return t.node()
}

// unparsed reads what follows --%, which goes to the program as it stands.
func (p *parser) unparsed() (words []Node) {
	var text []byte
	for quoted := false; ; p.at++ {
		ended := p.seesOneOf("\n\x00") || !quoted && (p.sees("|") || p.sees("&&"))
		switch {
		case p.sees(`"`):
			quoted = !quoted
		case !ended && (quoted || !p.sees(" ")):
			text = append(text, p.peek(0))
		case len(text) > 0:
			words, text = append(words, &Text{string(text)}), nil
		}
		if ended {
			return words
		}
	}
}

func (p *parser) memberOf(value Node) Node {
	if p.seesOneOf(".[:") {
		return p.postfix(value)
	}
	return value
}

// template gathers literal text and expansions.
type template struct {
	parts []Node
	text  []byte
}

func (t *template) flush() {
	if len(t.text) > 0 {
		t.parts, t.text = append(t.parts, &Text{string(t.text)}), nil
	}
}

func (t *template) add(part Node) {
	if text, ok := part.(*Text); ok {
		t.text = append(t.text, text.Value...)
		return
	}
	t.flush()
	t.parts = append(t.parts, part)
}

func (t *template) node() Node {
	if len(t.parts) == 0 {
		return &Text{string(t.text)}
	}
	t.flush()
	return &Template{t.parts}
}

// escapes leaves out `e, which is a plain letter to Windows PowerShell 5.1 and so can stand in a command's name.
var escapes = map[byte]byte{'0': 0, 'a': '\a', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t', 'v': '\v'}

// character reads one character, escape or expansion.
func (p *parser) character(t *template) {
	switch c := p.peek(0); {
	case p.seesExpansion():
		t.add(p.expansion())
	case p.take("`u{"):
		code, _ := strconv.ParseInt(p.takeWhile(isName), 16, 32)
		t.text = append(t.text, string(rune(code))...)
		p.expect("}")
	case c == '`' && p.peek(1) != 0:
		escaped, special := escapes[p.peek(1)]
		if !special {
			escaped = p.peek(1)
		}
		t.text = append(t.text, escaped)
		p.at += 2
	default:
		t.text = append(t.text, c)
		p.at++
	}
}

func (p *parser) seesExpansion() bool {
	return p.sees("$") && (isName(p.peek(1)) || isOneOf(p.peek(1), "({?^$"))
}

func (p *parser) expansion() Node {
	if p.sees("$(") {
		return p.enclosed("$(", ")")
	}
	p.at++
	return &Variable{Name: p.variableName()}
}

// variableName reads what follows a dollar sign.
func (p *parser) variableName() string {
	if p.take("{") {
		var name []byte
		for !p.seesOneOf("}\x00") {
			if p.sees("`") && p.peek(1) != 0 {
				p.at++
			}
			name = append(name, p.peek(0))
			p.at++
		}
		p.expect("}")
		return string(name)
	}
	if special := p.takeAny("?", "^", "$"); special != "" {
		return special
	}
	name := p.takeWhile(isName)
	if p.sees(":") && isName(p.peek(1)) {
		p.at++
		name += ":" + p.takeWhile(isName)
	}
	return name
}

// verbatim reads the rest of a string in single quotes.
func (p *parser) verbatim() Node {
	var text strings.Builder
	for {
		text.WriteString(p.takeWhile(func(c byte) bool { return c != '\'' }))
		if !p.take("'") {
			p.fail("a quote is not closed")
		}
		if !p.take("'") {
			return &Text{text.String()}
		}
		text.WriteByte('\'')
	}
}

// quoted reads the rest of a string in double quotes.
func (p *parser) quoted() Node {
	var t template
	for {
		switch {
		case p.done():
			p.fail("a quote is not closed")
			return t.node()
		case p.take(`""`):
			t.text = append(t.text, '"')
		case p.take(`"`):
			return t.node()
		default:
			p.character(&t)
		}
	}
}

func (p *parser) hereString() Node {
	quote := p.peek(1)
	p.at += 2
	if p.takeWhile(func(c byte) bool { return c == ' ' }); !p.sees("\n") {
		p.fail("text follows the start of a here-string")
	}
	var t template
	end := "\n" + string(quote) + "@"
	for start := p.at; !p.take(end); {
		switch {
		case p.done():
			p.fail("a here-string is not closed")
			return t.node()
		case p.at == start:
			p.at++
		case quote == '"':
			p.character(&t)
		default:
			t.text = append(t.text, p.peek(0))
			p.at++
		}
	}
	return t.node()
}
