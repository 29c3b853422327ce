// Package batch reads the language of Windows's cmd without running it.
package batch

import (
	"regexp"
	"strings"

	"github.com/cepd/cepd/internal/inspect/windows"
)

// Read tells r the commands of a line or a batch file. It takes every branch, and each loop once.
func Read(script string, r windows.Reader) {
	s := &scanner{Reader: r, variables: map[string]windows.Word{}}
	s.text = strings.NewReplacer("\r", "", "\t", " ", "\x00", " ", "\ufeff", " ").Replace(script)
	for s.text != "" {
		s.commands(windows.Stream{})
		s.take(")") // cmd passes over one that closes nothing
	}
}

const maxDepth = 32

// scanner reads and judges in one pass, since cmd expands a variable before it looks for operators.
type scanner struct {
	windows.Reader
	text      string // what is left
	variables map[string]windows.Word
	blocks    int // how many brackets are open
	depth     int
}

func (s *scanner) take(prefix string) (found bool) {
	s.text, found = strings.CutPrefix(s.text, prefix)
	return found
}

// takeMatch gives the groups of a pattern that is anchored at the start, or nil.
func (s *scanner) takeMatch(pattern *regexp.Regexp) []string {
	match := pattern.FindStringSubmatch(s.text)
	if match != nil {
		s.text = s.text[len(match[0]):]
	}
	return match
}

func (s *scanner) giveUp(why string) {
	s.Unreadable(why)
	s.text = ""
}

// commands reads up to a closing bracket or the end.
func (s *scanner) commands(input windows.Stream) (out windows.Stream) {
	download := false
	for {
		if s.text = strings.TrimLeft(s.text, " \n&"); s.text == "" || s.text[0] == ')' {
			return windows.Stream{Word: windows.Word{Download: download}}
		}
		out = s.command(input)
		for s.text = strings.TrimLeft(s.text, " "); !s.take("||") && s.take("|"); s.text = strings.TrimLeft(s.text, " ") {
			out.Open = true
			out = s.command(out)
		}
		s.Show(out.Word)
		download = download || out.Download
	}
}

const operand = `(?:"[^"\n]*"|[^\s"=&|<>])+`

var (
	comment     = regexp.MustCompile(`(?i)^(?:rem(?: |\n|$)|:)[^\n&]*`)
	elseKeyword = regexp.MustCompile(`(?i)^else\b`)
	condition   = regexp.MustCompile(`(?i)^if +(?:/i +)?(?:not +)?(?:(?:exist|defined|errorlevel|cmdextversion) +` + operand +
		`|` + operand + `(?: *== *| +(?:equ|neq|lss|leq|gtr|geq) +)` + operand + `)`)
	loop  = regexp.MustCompile(`(?is)^for +([^\n&|]*?)%%?([^\s%]) +in *\((.*?)\) *do\b`)
	stray = regexp.MustCompile(`(?i)^(?:if|for) `)
)

func (s *scanner) command(input windows.Stream) windows.Stream {
	s.depth++
	defer func() { s.depth-- }()
	if s.depth > maxDepth {
		s.giveUp("it is nested too deeply")
	} else if !s.Spend(0) {
		s.text = ""
	}
	s.text = strings.TrimLeft(s.text, " @,;=")
	if s.takeMatch(comment) != nil {
		return windows.Stream{}
	}
	if s.takeMatch(condition) != nil || s.takeMatch(elseKeyword) != nil {
		return s.command(input)
	}
	if match := s.takeMatch(loop); match != nil {
		return s.loop(match[1], match[2], match[3])
	}
	if stray.MatchString(s.text) {
		s.giveUp("an if or a for is not valid cmd")
	}
	if s.take("(") {
		s.blocks++
		out := s.commands(input)
		s.blocks--
		s.take(")")
		return out
	}
	return s.simple(input)
}

// loop reads the body once, with a value that stands for all the items.
func (s *scanner) loop(options, variable, items string) windows.Stream {
	items = strings.TrimSpace(items)
	value := windows.Unknown()
	switch options = strings.ToLower(options); {
	case strings.Contains(options, "/l"):
	case !strings.Contains(options, "/f"):
		list := s.inner(items).line(&windows.Call{})
		if names := windows.SplitPlainly(list); len(names) == 1 {
			list = names[0]
		}
		value, value.Guessed = list, true
	case len(items) > 1 && (items[0] == '\'' || items[0] == '`'):
		script := s.inner(items[1 : len(items)-1]).line(&windows.Call{}) // which takes off one layer of carets
		value.Download = s.inner(script.Text).commands(windows.Stream{}).Download
	case !strings.HasPrefix(items, `"`) || strings.Contains(options, "usebackq"):
		files := windows.SplitPlainly(s.inner(items).line(&windows.Call{}))
		value.Download = s.Run(windows.Call{Words: windows.Command("for", files...), Meaning: &windows.Meaning{Like: windows.Command("cat", files...)}}).Download
	}
	s.variables["%"+variable] = value
	return s.command(windows.Stream{})
}

// inner gives a scanner for a part of the text, with the same variables.
func (s *scanner) inner(text string) *scanner {
	return &scanner{Reader: s.Reader, text: text, variables: s.variables, depth: s.depth}
}

// ownName finds a command of cmd's own, which needs no space after it: "rd/s", "cd..", "echo.".
var ownName = regexp.MustCompile(`(?i)^(?:(cd|chdir)[.\\/]|(echo)[.(:/]|([a-z]+)[/,;=]|[a-z]+\b)`)

func (s *scanner) simple(input windows.Stream) windows.Stream {
	call := windows.Call{Input: input}
	line := s.line(&call)
	line.Text = strings.TrimLeft(line.Text, " @,;=")
	for len(line.Text) > len("call ") && strings.EqualFold(line.Text[:len("call ")], "call ") {
		line.Text = strings.TrimLeft(line.Text[len("call "):], " ")
	}
	if match := ownName.FindStringSubmatch(line.Text); match != nil {
		if name := strings.ToLower(match[1] + match[2] + match[3]); windows.IsBuiltIn(name) || name == "echo" || name == "cmd" || name == "set" {
			line.Text = name + " " + strings.TrimLeft(line.Text[len(name):], ",;=")
		}
	}
	call.Words = windows.SplitPlainly(line)
	if len(call.Words) == 0 || strings.HasPrefix(line.Text, ":") {
		if len(call.Writes) == 0 {
			return windows.Stream{}
		}
		call.Words = windows.Command(":")
	}
	_, rest, _ := strings.Cut(line.Text, " ")
	s.explain(&call, line, line.With(strings.TrimLeft(rest, " ")))
	return s.Run(call)
}

var (
	drive       = regexp.MustCompile(`^[A-Za-z]:$`)
	windowTitle = regexp.MustCompile(`^((?:/\w+ +)*)"[^"]*"`)
)

// explain settles the call's words and meaning, given its whole text and what follows its name.
func (s *scanner) explain(call *windows.Call, line, rest windows.Word) {
	program := call.Words[0]
	switch name := windows.ProgramName(program.Text); {
	case name == "echo":
		call.Meaning = &windows.Meaning{Like: windows.Command("echo --", rest)}
	case name == "set":
		call.Meaning = s.set(rest)
	case name == "cmd" && windows.RunSwitch.MatchString(rest.Text):
		script := rest.Text[len(windows.RunSwitch.FindString(rest.Text)):]
		call.Words = []windows.Word{program, {Text: "/c"}, rest.With(strings.TrimSpace(script))}
	case name == "start":
		call.Meaning = windows.ExplainBuiltIn(windows.Command(name, windows.SplitPlainly(rest.With(windowTitle.ReplaceAllString(rest.Text, "$1")))...))
	case drive.MatchString(program.Text):
		call.Meaning = &windows.Meaning{Like: windows.Command("cd", program)}
	default:
		if call.Meaning = windows.ExplainBuiltIn(call.Words); call.Meaning == nil {
			call.Words = windows.Split(line)
		}
	}
}

func (s *scanner) set(rest windows.Word) *windows.Meaning {
	text := strings.TrimSpace(rest.Text)
	computed := len(text) > 2 && text[0] == '/' // by /a or /p
	if computed {
		text = strings.TrimSpace(text[2:])
	}
	if last := strings.LastIndexByte(text, '"'); last > 0 && text[0] == '"' {
		text = text[1:last]
	}
	name, text, assigns := strings.Cut(text, "=")
	name = strings.ToUpper(name)
	if !assigns { // it shows every variable whose name starts so
		return &windows.Meaning{ReadOnly: true, DumpsEnv: !computed && !s.IsPlainSetting(name)}
	}
	value := rest.With(text)
	if value.Guessed = true; computed {
		value = windows.Unknown()
	}
	s.variables[name] = value
	s.SetVariable(name, value)
	return &windows.Meaning{ReadOnly: true}
}
