package syntax

import (
	"regexp"
	"strings"
)

var number = regexp.MustCompile(`^(?i:0x[0-9a-f]+|0b[01]+|(\d+(\.\d+)?|\.\d+)(e[+-]?\d+)?)(?i:u?[lsy]|[udn])?(?i:[kmgtp]b)?`)

// numberLength gives 0 for a word that only starts like a number, as 7z does.
func (p *parser) numberLength() int {
	if !isDigit(p.peek(0)) && (!p.sees(".") || !isDigit(p.peek(1))) {
		return 0
	}
	length := len(number.FindString(p.rest()))
	if next := p.peek(length); isName(next) || next == '\\' || next == '.' && p.peek(length+1) != '.' {
		return 0
	}
	return length
}

func (p *parser) startsExpression() bool {
	return p.seesOneOf(`$(@[{"'!,+-`) || p.numberLength() > 0
}

// How tightly binary operators bind.
const (
	choice = iota + 1
	logical
	comparison
	sum
	product
	formatting
	numberRange
)

var namedOperator = regexp.MustCompile(`^-(?i:(and|or|xor|band|bor|bxor)|(f)|[ci]?(eq|ne|[gl][te]|(not)?(like|match|contains|in)|replace|split)|` +
	`join|is|isnot|as|sh[lr])$`)

// operator gives the binary operator that comes next, without taking it.
func (p *parser) operator() (text string, binding int) {
	switch c := p.peek(0); {
	case c == '-' && isLetter(p.peek(1)):
		length := 2
		for isLetter(p.peek(length)) {
			length++
		}
		switch match := namedOperator.FindStringSubmatch(p.rest()[:length]); {
		case match == nil:
			return "", 0
		case match[1] != "":
			return match[0], logical
		case match[2] != "":
			return match[0], formatting
		default:
			return match[0], comparison
		}
	case p.sees(".."):
		return "..", numberRange
	case p.sees("??="), p.peek(1) == '=', p.sees("*>"):
		return "", 0
	case p.sees("??"):
		return "??", choice
	case c == '?':
		return "?", choice
	case c == '+' || c == '-':
		return string(c), sum
	case c == '*' || c == '/' || c == '%':
		return string(c), product
	}
	return "", 0
}

func (p *parser) expression() Node { return p.binary(choice) }

func (p *parser) binary(least int) Node {
	left := p.array()
	for links := 0; ; links++ {
		p.limit(links, maxChain)
		p.skipSpace()
		operator, binding := p.operator()
		if binding < least {
			return left
		}
		p.at += len(operator)
		p.skipLines()
		if operator == "?" {
			left = p.ternary(left)
		} else {
			left = &Operation{strings.ToLower(operator), left, p.binary(binding + 1)}
		}
	}
}

func (p *parser) ternary(condition Node) Node {
	p.enter()
	defer p.leave()
	then := p.expression()
	p.expect(":")
	p.skipLines()
	return &Control{Conditions: []Node{condition}, Bodies: []Node{then, p.expression()}}
}

func (p *parser) array() Node {
	items := []Node{p.unary()}
	for p.skipSpace(); !p.commaEnds && p.take(","); p.skipSpace() {
		p.skipLines()
		items = append(items, p.unary())
	}
	if len(items) == 1 {
		return items[0]
	}
	return &List{items}
}

func (p *parser) unary() Node {
	p.enter()
	defer p.leave()
	if p.sees("[") {
		return p.cast()
	}
	operator := p.takeAny("++", "--", "!", ",", "+", "-")
	if operator == "" {
		value := p.postfix(p.primary())
		p.skipSpace()
		p.takeAny("++", "--")
		return value
	}
	if operator == "-" {
		operator += strings.ToLower(p.takeWhile(isLetter))
	}
	p.skipLines()
	return &Operation{Operator: operator, Right: p.unary()}
}

func (p *parser) cast() Node {
	cast := p.typeName()
	if p.seesOneOf(".:") {
		return p.postfix(cast)
	}
	if strings.HasSuffix(cast.Type, ")") || p.commaEnds { // an attribute may stand on a line of its own
		p.skipLines()
	}
	p.skipSpace()
	if p.seesOneOf(`$(@[{"'!`) || p.numberLength() > 0 || p.sees("-") && isDigit(p.peek(1)) {
		cast.Operand = p.unary()
	}
	return cast
}

// typeName reads what stands in square brackets, without "System.".
func (p *parser) typeName() *Cast {
	p.enter()
	defer p.leave()
	cast, start, inArguments := &Cast{}, p.at, false
	for open := 0; !p.done(); {
		switch {
		case p.seesOneOf(`'"{`), p.sees("(") && inArguments:
			cast.Code = append(cast.Code, p.primary())
		case p.take("("):
			inArguments = true
		case p.take("["):
			open++
		case p.take("]"):
			if open--; open == 0 {
				cast.Type = strings.TrimPrefix(strings.ToLower(strings.TrimSpace(p.text[start+1:p.at-1])), "system.")
				return cast
			}
		default:
			p.at++
		}
	}
	p.unexpected()
	return cast
}

func (p *parser) primary() Node {
	switch {
	case p.sees("("):
		return p.parentheses()
	case p.sees("@("):
		return &List{[]Node{p.enclosed("@(", ")")}}
	case p.sees("{"):
		return &ScriptBlock{p.braces()}
	case p.take("@{"):
		return p.table()
	case p.sees("@'"), p.sees(`@"`):
		return p.hereString()
	case p.take("'"):
		return p.verbatim()
	case p.take(`"`):
		return p.quoted()
	case p.seesExpansion():
		return p.expansion()
	}
	length := p.numberLength()
	if length == 0 {
		p.unexpected()
	}
	p.at += length
	return &Text{p.text[p.at-length : p.at]}
}

// postfix reads the members and indexes that follow a value.
func (p *parser) postfix(value Node) Node {
	for links := 0; ; links++ {
		p.limit(links, maxChain)
		switch {
		case p.takeAny("[", "?[") != "":
			value = &Index{value, &List{p.expressions("]")}}
		case p.takeMemberOperator():
			value = p.member(value)
		default:
			return value
		}
	}
}

func (p *parser) takeMemberOperator() bool {
	if p.sees(".") {
		next := p.peek(1)
		return (isName(next) || isOneOf(next, "$'\"(\n")) && p.take(".")
	}
	return p.takeAny("::", "?.") != ""
}

func (p *parser) member(target Node) Node {
	member := &Member{Target: target}
	if p.skipLines(); isName(p.peek(0)) {
		member.Name = &Text{p.takeWhile(isName)}
	} else {
		member.Name = p.primary()
	}
	if p.take("(") {
		member.Called, member.Args = true, p.expressions(")")
	} else if p.sees("{") {
		member.Called, member.Args = true, []Node{p.primary()}
	}
	return member
}

// expressions reads those between commas, each perhaps with a default value, and the closing bracket.
func (p *parser) expressions(closer string) (items []Node) {
	defer func(outer bool) { p.commaEnds = outer }(p.commaEnds)
	p.commaEnds = true
	for p.skipLines(); !p.done() && !p.sees(closer); p.skipLines() {
		item := p.expression()
		if operator := p.assignmentOperator(); operator != "" {
			item = &Assignment{item, operator, p.expression()}
		}
		items = append(items, item)
		if p.skipLines(); !p.take(",") {
			break
		}
	}
	p.expect(closer)
	return items
}

func (p *parser) table() Node {
	defer func(outer bool) { p.commaEnds = outer }(p.commaEnds)
	p.commaEnds = false
	table := &Table{}
	for p.skipLines(); !p.seesOneOf("}\x00"); p.skipLines() {
		if p.take(";") {
			continue
		}
		if isName(p.peek(0)) {
			table.Keys = append(table.Keys, &Text{p.takeWhile(func(c byte) bool { return isName(c) || c == '.' })})
		} else {
			table.Keys = append(table.Keys, p.unary())
		}
		p.expect("=")
		p.skipLines()
		table.Values = append(table.Values, p.statement())
	}
	p.expect("}")
	return table
}
