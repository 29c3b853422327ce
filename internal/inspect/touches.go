package inspect

import (
	"fmt"
	"slices"
	"strings"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"

	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/expr"
	"github.com/cepd/cepd/internal/inspect/code"
	"github.com/cepd/cepd/internal/inspect/filepaths"
	"github.com/cepd/cepd/internal/inspect/hosts"
	"github.com/cepd/cepd/internal/inspect/shell"
	"github.com/cepd/cepd/internal/inspect/windows"
)

// touches is what a call runs, opens and contacts, as its labels say to read its arguments.
type touches struct {
	shell.Line
	code code.Findings

	pathParts int
}

// What one call may touch. A path counts once for each name in it, and for each pathPartBytes of its length.
const (
	maxEndpoints  = 1000
	maxPathParts  = 10_000
	pathPartBytes = 64
)

var errTooManyTouches = &expr.LimitError{Limit: "touches_per_call", Message: fmt.Sprintf(
	"the call touches too much to judge: the limits are %d addresses, and %d names in all its paths", maxEndpoints, maxPathParts)}

func (t *touches) overLimit() bool {
	return t.pathParts > maxPathParts || len(t.Endpoints) > maxEndpoints
}

// touchField declares a field that fails for a call past the limits.
func touchField(l *expr.Library, name string, kind *types.Type, get func(*touches) ref.Val) {
	l.EventField(name, kind, touchFields, func(v *expr.View) ref.Val {
		if touchesOf(v).overLimit() {
			return types.WrapErr(errTooManyTouches)
		}
		return get(touchesOf(v))
	})
}

func (t *touches) addPath(p shell.Path) {
	t.Paths = append(t.Paths, p)
	t.pathParts += 1 + strings.Count(p.Name, "/") + len(p.Name)/pathPartBytes
}

// touchFields are the parts of an event that touchesOf reads.
const touchFields = event.CallFields | event.FieldAttrs

// The arguments that are looked at, beside a tool's targets.
var (
	commandArgs = []string{"command", "cmd"}
	folderArgs  = []string{"workdir", "cwd", "dir_path", "directory"}
	codeArgs    = []string{"code", "script", "source"}
	// These stand in when a tool declares no targets.
	defaultTargets = []string{"path", "paths", "file_path", "file", "filename", "url", "urls", "uri"}
)

func touchesOf(v *expr.View) *touches { return expr.Derive(v, readTouches) }

func readTouches(v *expr.View) *touches {
	e, t := v.Event, &touches{}
	is := func(label string) bool { return slices.Contains(e.Labels, label) }
	dir := e.Attrs.Get("cwd").Text()
	if is("shell") || is("code") {
		v.Spend(parseWork * len(e.Args))
	}
	if is("shell") {
		t.addShell(e.Args, dir, languageOf(e))
	}
	if is("code") {
		var sources []string
		for _, name := range codeArgs {
			sources = append(sources, textsOf(e.Args.Get(name))...)
		}
		t.code = code.Inspect(strings.Join(sources, "\n"))
		t.add(shell.ParseFindings(t.code, dir))
	}
	if file, network := is("file"), is("network"); file || network {
		for _, target := range declaredOrUsualTargets(v) {
			if t.overLimit() {
				break
			}
			if network && (!file || hosts.HasScheme(target)) {
				t.addURL(target)
			} else {
				t.addFile(target, filepaths.Normal(dir), is("write") || is("destructive"))
			}
		}
	}
	return t
}

func declaredOrUsualTargets(v *expr.View) []string {
	if len(v.Event.TargetArgs) > 0 {
		return expr.Targets(v)
	}
	usual := event.Event{Args: v.Event.Args, Labels: v.Event.Labels, TargetArgs: defaultTargets}
	return usual.Targets()
}

func (t *touches) add(line *shell.Line) {
	t.Commands = append(t.Commands, line.Commands...)
	for _, p := range line.Paths {
		t.addPath(p)
	}
	t.Endpoints = append(t.Endpoints, line.Endpoints...)
}

// languageOf gives the language that a shell tool's labels or name declare, or "".
func languageOf(e *event.Event) windows.Language {
	for _, language := range []windows.Language{windows.PowerShell, windows.Cmd} {
		name := strings.ToLower(string(language))
		if slices.Contains(e.Labels, name) || language == windows.PowerShell && strings.EqualFold(e.Tool, name) {
			return language
		}
	}
	return ""
}

func (t *touches) addShell(args event.Object, dir string, language windows.Language) {
	var commands []event.Value
	var extra []string
	hasText := false
	for name, value := range args.Members() {
		switch {
		case value.Type() == 'n':
		case slices.Contains(commandArgs, name):
			commands = append(commands, value)
		case slices.Contains(folderArgs, name) && value.Type() == '"':
			dir = filepaths.Join(filepaths.Normal(dir), value.Text())
			t.addFile(dir, "", false)
		case name == "args":
			extra, hasText = textsOf(value), true
		default:
			hasText = hasText || value.Type() == '"' || value.Type() == '[' || value.Type() == '{'
		}
	}
	if len(commands) == 0 && hasText {
		t.add(shell.Unreadable("the call has no args.command"))
	}
	for _, command := range commands {
		argv := textsOf(command)
		switch {
		case command.Type() != '"' && command.Type() != '[':
			t.add(shell.Unreadable("args.command is neither text nor a list"))
		case len(argv) == 1: // hosts hand a list of one to a shell, too
			t.add(shell.ParseIn(language, argv[0]+quoteAll(extra), dir))
		default:
			t.add(shell.ParseArgv(append(argv, extra...), dir))
		}
	}
}

func quoteAll(args []string) string {
	var quoted strings.Builder
	for _, arg := range args {
		quoted.WriteString(" '" + strings.ReplaceAll(arg, "'", `'\''`) + "'")
	}
	return quoted.String()
}

// textsOf gives a string, or the items of a list.
func textsOf(value event.Value) []string {
	if value.Type() == '"' {
		return []string{value.Text()}
	}
	var texts []string
	if value.Type() == '[' {
		for item := range value.Items() {
			texts = append(texts, item.Text())
		}
	}
	return texts
}

func (t *touches) addFile(name, dir string, writes bool) {
	if name = filepaths.Join(dir, name); name != "" {
		t.addPath(shell.Path{Name: name, Read: !writes, Write: writes})
	}
}

func (t *touches) addURL(link string) {
	endpoint := hosts.Parse(link)
	if endpoint.Scheme == "file" {
		t.addFile(link, "", false)
	}
	t.Endpoints = append(t.Endpoints, endpoint)
}

// distinctTexts gives each text that pick accepts once, in order.
func distinctTexts[T any](items []T, pick func(T) (string, bool)) []string {
	var texts []string
	seen := map[string]bool{}
	for _, item := range items {
		if text, ok := pick(item); ok && !seen[text] {
			seen[text] = true
			texts = append(texts, text)
		}
	}
	return texts
}
