package inspect

import (
	"slices"
	"strings"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"

	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/expr"
	"github.com/cepd/cepd/internal/inspect/effect"
	"github.com/cepd/cepd/internal/inspect/filepaths"
	"github.com/cepd/cepd/internal/inspect/hosts"
	"github.com/cepd/cepd/internal/inspect/shell"
)

// maxScriptBytes bounds the text that is read as scripts for one call. A script past it is marked as cut.
const maxScriptBytes = 2 * shell.MaxBytes

// contentArgs hold the new text in the file tools of the well-known hosts.
var contentArgs = []string{"content", "contents", "text", "file_text", "new_string", "new_str", "newText"}

// writtenFiles gives the files that a call writes, with the text that it puts there.
func writtenFiles(v *expr.View) []shell.Path {
	e := v.Event
	files := slices.DeleteFunc(slices.Clone(touchesOf(v).Paths), func(p shell.Path) bool { return !p.Write })
	if !slices.Contains(e.Labels, "file") || len(files) == 0 {
		return files
	}
	texts := newTexts(e.Args)
	if edits := e.Args.Get("edits"); edits.Type() == '[' {
		for edit := range edits.Items() {
			if edit.Type() == '{' {
				texts = append(texts, newTexts(event.Object(edit))...)
			}
		}
	}
	files[0].Text = strings.Join(texts, "\n")
	for _, name := range []string{"command", "patch", "input"} {
		for _, file := range shell.AddedText(strings.Join(textsOf(e.Args.Get(name)), "\n")) {
			file.Name = filepaths.Join(folderOf(e), file.Name)
			files = append(files, file)
		}
	}
	return files
}

func newTexts(args event.Object) (texts []string) {
	for _, name := range contentArgs {
		texts = append(texts, textsOf(args.Get(name))...)
	}
	return texts
}

func folderOf(e *event.Event) string { return filepaths.Normal(e.Attrs.Get("cwd").Text()) }

type script struct {
	shell.Script
	effects []effect.Effect
	lists   map[string]ref.Val // by field, so that a loop does not make them again
}

func (s *script) list(field string, build func() ref.Val) ref.Val {
	if s.lists == nil {
		s.lists = map[string]ref.Val{}
	}
	if s.lists[field] == nil {
		s.lists[field] = build()
	}
	return s.lists[field]
}

func scriptsOf(v *expr.View) []script { return expr.Derive(v, readScripts) }

func readScripts(v *expr.View) (scripts []script) {
	bytes := 0
	for _, file := range writtenFiles(v) {
		if file.Text == "" {
			continue
		}
		if bytes += len(file.Text); bytes > maxScriptBytes {
			scripts = append(scripts, script{Script: shell.Script{Path: file.Name, Line: &shell.Line{Cut: true}}})
			continue
		}
		v.Spend(parseWork * len(file.Text))
		for _, found := range shell.ParseScripts(file.Name, file.Text, folderOf(v.Event)) {
			scripts = append(scripts, script{Script: found, effects: effect.Of(found.Line.Commands)})
		}
	}
	return scripts
}

func declareScripts(l *expr.Library, commands *expr.Struct[shell.Command], endpoints *expr.Struct[hosts.Endpoint], effects *expr.Struct[effect.Effect]) {
	scriptType := expr.NewStruct[script](l, "cepd.Script")
	scriptType.Field("path", types.StringType, func(s *script) ref.Val { return types.String(s.Path) })
	scriptType.Field("cut", types.BoolType, func(s *script) ref.Val { return types.Bool(s.Line.Cut) })
	listField := func(name string, item *types.Type, build func(*script) ref.Val) {
		scriptType.Field(name, types.NewListType(item), func(s *script) ref.Val {
			return s.list(name, func() ref.Val { return build(s) })
		})
	}
	listField("commands", commands.Type, func(s *script) ref.Val { return commandList(commands, s.Line.Commands) })
	listField("endpoints", endpoints.Type, func(s *script) ref.Val { return endpoints.List(s.Line.Endpoints) })
	listField("effects", effects.Type, func(s *script) ref.Val { return effects.List(s.effects) })
	for name, pick := range pathFields {
		listField(name, types.StringType, func(s *script) ref.Val { return expr.Strings(distinctTexts(s.Line.Paths, pick)) })
	}
	l.EventField("scripts", types.NewListType(scriptType.Type), touchFields, func(v *expr.View) ref.Val { return scriptType.List(scriptsOf(v)) })
	scriptType.Field("run_paths", expr.StringList, func(s *script) ref.Val { return runPaths(s.Line) })
	touchField(l, "run_paths", expr.StringList, func(t *touches) ref.Val { return runPaths(&t.Line) })
}

func runPaths(line *shell.Line) ref.Val {
	var paths []string
	for _, c := range line.Commands {
		paths = append(paths, c.Runs...)
	}
	return expr.Strings(paths)
}
