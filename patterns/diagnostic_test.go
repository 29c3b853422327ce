package patterns

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func compileText(texts ...string) (*Set, error) {
	var sources []Source
	for _, text := range texts {
		sources = append(sources, Source{Name: "p.yaml", Files: []File{{"p.yaml", text}}})
	}
	return Compile(sources...)
}

func heads(diagnostics Diagnostics) string {
	var lines []string
	for _, d := range diagnostics {
		lines = append(lines, fmt.Sprintf("%d:%d %s", d.Line, d.Column, d.Message))
	}
	return strings.Join(lines, "\n")
}

func TestErrorsSayWhereAndWhat(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{"id: a\nwithn: 3s\nsequence: [{when: 'true'}]", `2:1 a pattern has no key "withn"; did you mean "within"?`},
		{"id: a\nwhen: event.tol == 'x'", `2:13 no field "tol"; did you mean "tool"?`},
		{"id: a\nwhen: event.kind == \"toolcall\"", `2:21 unknown kind "toolcall"; did you mean "tool_call"?`},
		{"id: a\nwhen: >-\n  event.check &&\n    \"é\" == event.tol", `4:18 no field "tol"; did you mean "tool"?`},
		{"id: a\nwhen: \"event.tool == \\\"x\\\" && evnt.check\"", `2:31 unknown name "evnt"; did you mean "event"?`},
		{"id: a\nwhen: tool == 'x'", `2:7 unknown name "tool"; did you mean "event.tool"?`},
		{"lists: {staff: [a]}\n---\nid: a\nwhen: event.tool in lists.staf", `4:27 no list is named "staf"; did you mean "staff"?`},
		{"id: a\nwhen: event.tool = 'x'", `2:18 syntax error: "=" is no operator; did you mean "=="?`},
		{"id: a\nwhen: event.check and true", `2:19 syntax error: mismatched input 'and'; did you mean "&&"?`},
		{"id: a\nwhen: event.tool", `2:7 this must give bool, but gives string`},
		{"id: a\nwhen: event.tool > 3", `2:18 ">" does not apply to (string, int)`},
		{"id: a\nwhen: event.text.matches('(')", `2:26 invalid matches argument`},
		{"id: a\nwhen: !event.check", `2:7 put the whole expression in single quotes, since it starts with "!"`},
		{"id: a\nwhen: ! event.check", `2:7 put the whole expression in single quotes, since it starts with "!"`},
		{"id: a\nwhen: \"x\" in event.labels", `2:7 not valid YAML: put the whole value in single quotes, since it starts with a quote or "!"`},
		{"id: a\nthen:\n\taction: deny", `3:1 not valid YAML: indent with spaces, not tabs`},
		{"id: a\nsequence:\n  - when: x\n    name: a\n   - when: y\n", `5:4 not valid YAML: did not find expected '-' indicator`},
		{"id: a\nwhen: x\nthen: {reason: a ${b}}\n", `3:1 not valid YAML: did not find expected ',' or '}'; inside { } or [ ], put a value that holds ${...} in single quotes`},
		{"id: a\nwhen: *nope\ntitle: x\n", `2:1 not valid YAML: unknown anchor 'nope' referenced`},
		{"id: a\nwhen:\u00a0x\n", `2:1 not valid YAML: this line has a no-break space; type a plain one`},
		{"id: a\nwhen: {a\n---\nid: b\nwhen: event.tol == ''\n", "2:1 not valid YAML: did not find expected ',' or '}'\n" + `5:13 no field "tol"; did you mean "tool"?`},
		{"id: a\nwhen: 'true'\naction: deny", `3:1 a pattern has no key "action"; indent it under "then"`},
		{"id: a\nwhen: 'true'\nthen: {action: modify, tool: '${event.tool}'}", `3:30 "tool" is a plain name, and takes no ${...}`},
		{"id: a\nwithin: 1s\nsequence: [{when: 'true'}, {not: 'true', times: 2}]", `3:28 a step with "not" takes no "when", "times" or "next"`},
		{"id: a\nwithin: 1s\nsequence: [{name: gone, not: 'true'}, {when: gone.check}]", `3:46 unknown name "gone"`},
		{"id: a\nwhen: 'true'\nwhen: 'false'", `3:1 "when" is already given on line 2`},
		{"id: a\nwhen: 'true'\n---\nid: a\nwhen: 'true'", `4:5 the pattern "a" is already defined at p.yaml:1`},
		{"id: a b\nwhen: 'true'", `1:5 an id is up to 128 letters, digits, - and _, with single dots between its parts`},
		{"when: 'true'", `1:1 a pattern needs "id"`},
		{"id: a\nwindow: {when: 'true', having: count > 1}", `1:1 a pattern with window needs "within"`},
		{"id: a\nwithin: 30\nall: [{when: 'true'}]", `2:9 "30" needs one of the units ms, s, m, h or d, as in 30s`},
		{"id: a\nwithin: 1s\nwindow: {when: 'true', having: sum > 1}", `3:32 unknown name "sum"; give the window a "sum" expression`},
		{"id: a\nwithin: 1s\nsequence:\n- {name: read, when: 'true'}\n- when: raed.check", `5:9 unknown name "raed"; did you mean "read"?`},
		{"id: a\nwithin: 1s\nall:\n- {name: first, when: 'true'}\n- when: first.check", `5:9 unknown name "first"`},
		{"id: a\nwithin: 1s\nsequence: [{not: 'true'}]", `3:11 a sequence needs a step with "when"`},
		{"id: a\nwhen: 'true'\nthen: {action: denny}", `3:16 unknown action "denny"; did you mean "deny"?`},
		{"id: a\nwhen: 'true'\nthen: {action: modify}", `3:7 the action modify needs "tool", "args" or "text"`},
		{"id: a\nwhen: 'true'\nthen:\n  reason: a ${event.tool} b ${event.tol}", `4:37 no field "tol"; did you mean "tool"?`},
		{"macros: {a: b, b: a}", `1:13 a macro cannot use itself: a uses b uses a`},
		{"lists: {more+: [a]}", `1:9 no source before this one has a list "more" to extend`},
		{"id: abc\nwhen: 'true'\n---\noverride: abd\nmode: shadow", `4:11 no pattern "abd" is loaded to override; did you mean "abc"?`},
		{"tests: [{events: [{tool: a, expct: deny}]}]", `1:29 a test's event has no key "expct"; did you mean "expect"?`},
		{"id: caf\xe9", `1:1 this line is not UTF-8; save the file as UTF-8`},
		{"lists: &a {x: [*a]}", `1:1 with its aliases expanded, the file has more than the limit of 500000 values`},
		{strings.Repeat("#", maxFileBytes+1), `0:0 the file is larger than the limit of 2 MiB; split it`},
	} {
		_, err := compileText(c.text)
		if diagnostics, _ := errors.AsType[Diagnostics](err); heads(diagnostics) != c.want {
			t.Errorf("%.200s\n got: %s\nwant: %s", c.text, heads(diagnostics), c.want)
		}
	}
}

func TestAllErrorsComeAtOnceWithCarets(t *testing.T) {
	_, err := compileText("id: a\nseverity: hihg\nwhen: event.text == '日本\x1b' && event.tol == 'x'\n")
	if err == nil || !strings.Contains(err.Error(), "not valid YAML") || strings.Contains(err.Error(), "\x1b") {
		t.Errorf("a control character gave %q", err)
	}
	_, err = compileText("id: a\nseverity: hihg\nwhen: event.text == '日本' && event.tol == 'x'\n")
	want := `p.yaml:2:11: error: unknown severity "hihg"; did you mean "high"?
    severity: hihg
              ^
p.yaml:3:35: error: no field "tol"; did you mean "tool"?
    when: event.text == '日本' && event.tol == 'x'
                                        ^`
	if err == nil || err.Error() != want {
		t.Errorf("got\n%v\nwant\n%s", err, want)
	}
}

func TestWarnings(t *testing.T) {
	const tested = "\ntests: [{events: [{tool: a}]}]"
	for _, c := range []struct{ text, want string }{
		{"id: a\nwhen: event.check", `1:5 the pattern "a" has no tests`},
		{"id: a\nwhen: event.args.n > 1" + tested, `2:18 a call without the argument "n" makes this fail; test it with has(), or read it with ?n.orValue()`},
		{"id: a\nwhen: has(event.args.n) && event.args.n > 1 && event.args.?m.orValue(0) > 1" + tested, ""},
		{"id: a\nwhen: event.tool == 'x'" + tested, `2:7 this holds for a call and again for its result; add event.kind == "tool_call"`},
		{
			"id: a\nscope: event.kind == 'match'\nwhen: has(event.attrs.id)" + tested,
			`2:8 the pattern sees nothing: a condition sees matches only if it says event.kind == "match" itself`,
		},
		{"id: a\nscope: event.kind == 'tool_call'\nwhen: event.tool == 'x'" + tested, ""},
		{
			"tools: [{match: a, labels: private}]\n---\nid: a\nwhen: '\"privat\" in event.labels'" + tested,
			`4:8 no tool has the label "privat", so only an event that brings it can match; did you mean "private"?`,
		},
		{
			"id: a\nwhen: event.check\nthen: {action: modify, tool: x}" + tested + "\n---\nid: b\nwhen: event.check\nthen: {action: modify, tool: y}" + tested,
			`8:7 "a" also modifies tool, and goes first by its id; give one of them a priority`,
		},
	} {
		set, err := compileText(c.text)
		if err != nil {
			t.Fatal(err)
		}
		if got := heads(set.Warnings()); got != c.want {
			t.Errorf("%s\n got: %s\nwant: %s", c.text, got, c.want)
		}
	}
}
