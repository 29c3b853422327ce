package inspect_test

import (
	"fmt"
	"testing"

	"github.com/cepd/cepd/internal/author/patterntest"
	"github.com/cepd/cepd/patterns"
)

func TestWhatACallTouches(t *testing.T) {
	const file = `
tools:
  - {match: [sh], labels: [shell]}
  - {match: [save], labels: [file, write], targets: [to]}
  - {match: [open], labels: [file, network]}
---
id: p
when: %q
tests: [{events: [{%s, expect: warn}]}]
`
	const line = `tool: sh, attrs: {cwd: /w}, args: {command: "nice git -C a log; cp -r b ../c; curl HTTP://A.test:81/d a.test"}`
	for _, c := range [][2]string{
		{line, `event.commands.map(c, c.name) == ["nice", "git", "cp", "curl"]`},
		{line, `event.commands[1].subcommand == "log" && event.commands[1].args == ["-C", "a", "log"] && event.commands[1].read_only`},
		{line, `event.paths == ["/w/a", "/w/b", "/c/b", "/c"] && event.read_paths == ["/w/b"] && event.written_paths == ["/c/b", "/c"] && event.trees == ["/w/b/**"]`},
		{line, `event.hosts == ["a.test"] && event.endpoints.map(e, [e.scheme, string(e.port)]) == [["http", "81"], ["", "0"]]`},
		{line, `listed(event.commands, ["cp"] + [event.tool]).map(c, c.text) == ["cp -r b ../c"]`},
		{`tool: save, args: {to: ["a/../b", 'C:\D'], path: e}`, `event.written_paths == ["b", "C:/d"] && event.commands == []`},
		{`tool: open, args: {path: a, url: "https://b.test"}`, `event.paths == ["a"] && event.hosts == ["b.test"]`},
		{`tool: other, args: {command: ls, path: a, url: b.test}`, `size(event.commands) + size(event.paths) + size(event.hosts) == 0`},
		{`kind: plan, calls: [{tool: sh, args: {command: rm a}}]`, `event.paths == [] && event.calls[0].paths == ["a"] && event.calls[0].commands[0].name == "rm"`},
		{`kind: output, text: "See https://a.test/b, or é."`, `urls(event.text) == ["https://a.test/b"] && event.text_bytes == 28`},
		{`tool: other`, `in_domains("Ann <ann@b.a.test>", ["a.test"]) && !in_domains("ba.test", ["a.test"]) && !in_domains("a.test", [])`},
	} {
		set, err := patterns.Compile(patterns.Source{Name: "t", Files: []patterns.File{{Path: "t.yaml", Text: fmt.Sprintf(file, c[1], c[0])}}})
		if err != nil {
			t.Fatal(err)
		}
		if report := patterntest.Run(set, patterntest.Options{}); len(report.Results) != 1 || report.Failed() > 0 {
			t.Errorf("%s: %+v", c[1], report.Results)
		}
	}
}
