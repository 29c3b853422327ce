package syntax

import (
	"slices"
	"strings"
)

// statements reads up to a closing bracket or the end.
func (p *parser) statements() *Block {
	defer func(outer bool) { p.commaEnds = outer }(p.commaEnds)
	p.commaEnds = false
	block := &Block{}
	for {
		for p.skipLines(); p.take(";"); {
			p.skipLines()
		}
		if p.seesOneOf(")}\x00") {
			return block
		}
		block.Statements = append(block.Statements, p.statement())
	}
}

// enclosed reads statements between two brackets.
func (p *parser) enclosed(opener, closer string) *Block {
	p.expect(opener)
	block := p.statements()
	p.expect(closer)
	return block
}

func (p *parser) braces() *Block      { return p.enclosed("{", "}") }
func (p *parser) parentheses() *Block { return p.enclosed("(", ")") }

// keyword takes one of the keywords if it comes next, perhaps on a later line.
func (p *parser) keyword(keywords ...string) string {
	start := p.at
	p.skipLines()
	word := strings.ToLower(p.takeWhile(isLetter))
	if slices.Contains(keywords, word) && p.seesOneOf(wordEnds+"[") {
		return word
	}
	if p.err == nil {
		p.at = start
	}
	return ""
}

var keywords = strings.Fields(`if foreach for while do switch try trap function filter param begin process end clean
	dynamicparam return throw exit break continue class enum`)

func (p *parser) statement() Node {
	p.enter()
	defer p.leave()
	if p.sees(":") && isLetter(p.peek(1)) { // a loop's label
		p.takeWhile(inWord)
	}
	switch p.keyword(keywords...) {
	case "if":
		return p.conditional()
	case "foreach":
		return p.forEach()
	case "for", "while":
		return &Control{Conditions: []Node{p.parentheses()}, Bodies: []Node{p.braces()}}
	case "do":
		body := p.braces()
		p.keyword("while", "until")
		return &Control{Conditions: []Node{p.parentheses()}, Bodies: []Node{body}}
	case "switch":
		return p.selection()
	case "try", "trap":
		return p.handlers()
	case "function", "filter":
		return p.function()
	case "param":
		return p.parameters()
	case "begin", "process", "end", "clean", "dynamicparam":
		return p.braces()
	case "return", "throw", "exit":
		if p.skipSpace(); p.seesOneOf(statementEnds) {
			return &Block{}
		}
	case "break", "continue":
		p.skipSpace()
		p.takeWhile(inWord)
		return &Block{}
	case "class", "enum":
		return p.class()
	}
	return p.chain()
}

const statementEnds = "\n;)}\x00"

func (p *parser) conditional() Node {
	control := &Control{}
	for more := true; more; more = p.keyword("elseif") != "" {
		control.Conditions = append(control.Conditions, p.parentheses())
		control.Bodies = append(control.Bodies, p.braces())
	}
	if p.keyword("else") != "" {
		control.Bodies = append(control.Bodies, p.braces())
	}
	return control
}

func (p *parser) forEach() Node {
	p.expect("(")
	p.expect("$")
	name := p.variableName()
	p.skipLines()
	if !strings.EqualFold(p.takeWhile(isLetter), "in") {
		p.fail(`foreach lacks its "in"`)
	}
	items := p.statements()
	p.expect(")")
	return &Control{Variable: name, Conditions: []Node{items}, Bodies: []Node{p.braces()}}
}

func (p *parser) selection() Node {
	control := &Control{Variable: "_"}
	for p.skipLines(); p.take("-"); p.skipLines() {
		if option := strings.ToLower(p.takeWhile(isLetter)); option != "" && strings.HasPrefix("file", option) {
			p.skipSpace()
			read := &Command{Words: []Node{&Text{"Get-Content"}, p.word()}}
			control.Conditions = append(control.Conditions, &Pipeline{[]Stage{{Node: read}}})
		}
	}
	if len(control.Conditions) == 0 {
		control.Conditions = append(control.Conditions, p.parentheses())
	}
	p.expect("{")
	for p.skipLines(); !p.seesOneOf("}\x00"); p.skipLines() {
		if !p.take(";") {
			control.Conditions = append(control.Conditions, p.word())
			control.Bodies = append(control.Bodies, p.braces())
		}
	}
	p.expect("}")
	return control
}

func (p *parser) handlers() Node {
	control := &Control{}
	for more := true; more; more = p.keyword("catch", "finally") != "" {
		for p.skipLines(); p.sees("["); p.skipLines() {
			p.typeName()
			p.skipSpace()
			p.take(",")
		}
		control.Bodies = append(control.Bodies, p.braces())
	}
	return control
}

func (p *parser) function() Node {
	p.skipSpace()
	name := p.takeWhile(inWord)
	var head []Node
	if p.skipLines(); p.sees("(") {
		head = append(head, p.parameters())
	}
	body := p.braces()
	body.Statements = append(head, body.Statements...)
	return &Function{Name: name, Body: &ScriptBlock{body}}
}

func (p *parser) parameters() Node {
	p.expect("(")
	return &Parameters{p.expressions(")")}
}

// class keeps the bodies of methods and the values of properties.
func (p *parser) class() Node {
	control := &Control{}
	p.takeWhile(func(c byte) bool { return isName(c) || isOneOf(c, " \n:,.[]") })
	p.expect("{")
	for p.skipLines(); !p.seesOneOf("}\x00"); p.skipLines() {
		switch {
		case p.sees("["):
			control.Conditions = append(control.Conditions, p.typeName())
		case p.sees("("):
			control.Conditions = append(control.Conditions, p.parameters())
		case p.sees("{"):
			control.Bodies = append(control.Bodies, p.braces())
		case p.take("="):
			p.skipLines()
			control.Conditions = append(control.Conditions, p.expression())
		case p.takeAny("$", ";", ":") == "" && p.takeWhile(isName) == "":
			p.unexpected()
		}
	}
	p.expect("}")
	return control
}

// chain reads pipelines that && and || join.
func (p *parser) chain() Node {
	first := p.pipeline()
	var later []Node
	for p.skipSpace(); p.takeAny("&&", "||") != ""; p.skipSpace() {
		p.skipLines()
		later = append(later, p.pipeline())
	}
	if !p.take("&") && !p.seesOneOf(statementEnds) && !p.afterBlock(first) {
		p.unexpected()
	}
	if len(later) == 0 {
		return first
	}
	return &Block{[]Node{first, &Control{Bodies: later}}}
}

// afterBlock holds after "$a = if (b) { c }" and "[CmdletBinding()] param()", which need no separator.
func (p *parser) afterBlock(statement Node) bool {
	switch s := statement.(type) {
	case *Assignment:
		return true // its value was a statement, which has been checked
	case *Pipeline:
		_, isAttribute := s.Stages[0].Node.(*Cast)
		return isAttribute && len(s.Stages) == 1
	}
	return false
}

func (p *parser) pipeline() Node {
	var stage Stage
	if p.startsExpression() {
		stage.Node = p.expression()
		if operator := p.assignmentOperator(); operator != "" {
			return &Assignment{stage.Node, operator, p.statement()}
		}
		for p.skipSpace(); p.redirection(&stage); {
			p.skipSpace()
		}
	} else {
		stage = p.command()
	}
	pipeline := &Pipeline{[]Stage{stage}}
	for p.takePipe() {
		pipeline.Stages = append(pipeline.Stages, p.command())
	}
	return pipeline
}

func (p *parser) assignmentOperator() string {
	p.skipSpace()
	operator := p.takeAny("=", "+=", "-=", "*=", "/=", "%=", "??=")
	if operator != "" {
		p.skipLines()
	}
	return operator
}

// takePipe also finds a pipe that starts the next line.
func (p *parser) takePipe() bool {
	start := p.at
	if p.skipLines(); !p.sees("||") && p.take("|") {
		p.skipLines()
		return true
	}
	if p.err == nil {
		p.at = start
	}
	return false
}

func (p *parser) command() Stage {
	if p.sees(".") && isOneOf(p.peek(1), ` $"'({`) || p.sees("&") {
		p.at++
		p.skipSpace()
	}
	command := &Command{Words: []Node{p.word()}}
	stage := Stage{Node: command}
	for p.skipSpace(); !p.seesOneOf(statementEnds + "|&"); p.skipSpace() {
		switch {
		case p.redirection(&stage):
		case p.take("--% "):
			command.Words = append(command.Words, p.unparsed()...)
		default:
			command.Words = append(command.Words, p.argument())
		}
	}
	return stage
}

// redirection reads one such as "> file", "2>> file" or "2>&1", if it comes next.
func (p *parser) redirection(stage *Stage) bool {
	stream := byte('1')
	if p.seesOneOf("123456*") && p.peek(1) == '>' {
		stream = p.peek(0)
		p.at++
	}
	if p.takeAny(">>", ">") == "" {
		return false
	}
	if p.takeAny("&1", "&2") == "" {
		p.skipSpace()
		stage.Outputs = append(stage.Outputs, p.word())
		stage.Diverts = stage.Diverts || stream == '1' || stream == '*'
	}
	return true
}
