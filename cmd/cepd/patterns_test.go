package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"encoding/xml"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/cepd/cepd/internal/testkit/cepdtest"
)

// runCepd runs the program, and checks its exit status and that its output has each of the parts.
func runCepd(t *testing.T, status int, args []string, parts ...string) cepdtest.Result {
	t.Helper()
	result := cepdtest.Run(t, cepdtest.Command(t, "cepd", args...))
	if result.Status != status {
		t.Fatalf("cepd %q: %+v", args, result)
	}
	for _, part := range parts {
		if !strings.Contains(result.Stdout+result.Stderr, part) {
			t.Errorf("cepd %q does not say %q:\n%s%s", args, part, result.Stdout, result.Stderr)
		}
	}
	return result
}

const writeThenRun = `id: write-then-run
within: 10m
sequence:
  - {name: write, when: 'event.tool == "write"'}
  - not: event.tool == "review" && event.args.path == write.args.path
  - when: event.tool == "run" && event.args.path == write.args.path
then: {action: ask, reason: 'ran ${write.args.path}'}
---
id: hangs
within: 5s
sequence: [{when: 'event.tool == "wait"'}, {not: 'event.kind == "tool_result"'}]
`

func recorded(calls ...string) string {
	var text strings.Builder
	for _, call := range calls {
		parts := strings.Split(call, " ")
		text.WriteString(`{"time":` + parts[0] + `,"agent":"a","session":"s","kind":"tool_call","tool":"` + parts[1] + `","args":{"path":"` + parts[2] + `"}}` + "\n")
	}
	return text.String()
}

func TestTheStarterFolderLintsPassesAndReplays(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "my policy")
	runCepd(t, 0, []string{"init", folder}, "refunds.yaml", "patterns.schema.json")
	runCepd(t, 1, []string{"init", folder}, "exists already")
	runCepd(t, 0, []string{"lint", "--strict", "--patterns", folder}, "errors: 0, warnings: 0")
	runCepd(t, 0, []string{"test", "--patterns", "builtin", folder}, "3 passed, 0 failed")
	runCepd(t, 0, []string{"replay", "--patterns", "builtin", "--patterns", folder, filepath.Join(folder, "events.jsonl")}, "A refund of 900")
}

func TestLintExitsWithOneOnAnError(t *testing.T) {
	file := cepdtest.WriteFile(t, "p.yaml", "id: a\nwhen: event.tol == 'x'\n")
	runCepd(t, 1, []string{"lint", "--patterns", file}, file+":2:13: error")
	runCepd(t, 1, []string{"lint", "--format", "json", file}, `"line":2,"column":13`)
	untested := cepdtest.WriteFile(t, "p.yaml", writeThenRun)
	runCepd(t, 0, []string{"lint", untested}, "has no tests")
	runCepd(t, 1, []string{"lint", "--strict", untested})
}

func TestTestReportsFailuresCoverageAndJUnit(t *testing.T) {
	file := cepdtest.WriteFile(t, "p.yaml", writeThenRun+`---
tests:
  - {name: good, events: [{tool: write, args: {path: a}}, {tool: run, args: {path: a}, expect: ask}]}
  - name: <wrong>
    events:
      - {tool: write, args: {path: a}}
      - {tool: run, args: {path: a}, expect: deny}
`)
	junit := filepath.Join(t.TempDir(), "junit.xml")
	runCepd(t, 1, []string{"test", "--junit", junit, file}, "FAIL <wrong>", file+":18: event 2, at 1s: expected deny, got ask",
		"write-then-run matched (ask): ran a", "No matching test: hangs", "No non-matching test: write-then-run", "1 passed, 1 failed")
	var report struct {
		Failures []string `xml:"testsuite>testcase>failure"`
	}
	if text, err := os.ReadFile(junit); err != nil || xml.Unmarshal(text, &report) != nil || len(report.Failures) != 1 {
		t.Errorf("the JUnit file is %s, %v", text, err)
	}
	runCepd(t, 0, []string{"test", "--run", "^good", file}, "1 passed, 0 failed")
	runCepd(t, 1, []string{"test", "--run", "absent", file}, "no test to run")
}

func TestReplayReadsFilesAlike(t *testing.T) {
	source := cepdtest.WriteFile(t, "p.yaml", writeThenRun)
	replay := func(status int, text string, more ...string) cepdtest.Result {
		t.Helper()
		return runCepd(t, status, append([]string{"replay", "--format", "json", "--patterns", source, cepdtest.WriteFile(t, "events", text)}, more...))
	}
	clean := recorded("1000 write a", "1010 run a", "1020 wait -")
	want := replay(0, clean)
	if strings.Count(want.Stdout, "\n") != 1 || !strings.Contains(want.Stdout, `"evidence":["@1","@2"]`) || want.Stderr != "" {
		t.Fatalf("got %+v", want)
	}
	var zipped bytes.Buffer
	writer := gzip.NewWriter(&zipped)
	_, _ = writer.Write([]byte(clean))
	_ = writer.Close()
	for _, text := range []string{
		zipped.String(), "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n\r\n"), "[" + strings.ReplaceAll(clean, "}\n{", "},\n{") + "]",
		strings.ReplaceAll(clean, "\n", "\r"),
	} {
		if got := replay(0, text); got != want {
			t.Errorf("%q gives %+v", text, got)
		}
	}

	shuffled := recorded("1010 run a", "1000 write a")
	if got := replay(0, shuffled); got.Stdout != "" || !strings.Contains(got.Stderr, "--sort") {
		t.Errorf("out of order: %+v", got)
	}
	if got := replay(0, shuffled, "--sort"); got != want {
		t.Errorf("sorted: %+v", got)
	}
	if got := replay(0, clean+"not json\n"+`{"type":"tick","time":1026}`); !strings.Contains(got.Stdout, `"time":"1970-01-01T00:17:05Z"`) || !strings.Contains(got.Stderr, "events:4: invalid event") {
		t.Errorf("with a bad line and a tick: %+v", got)
	}
	if got := replay(1, zipped.String()[:zipped.Len()-4]); !strings.Contains(got.Stderr, "incomplete") {
		t.Errorf("cut short: %+v", got)
	}
}

func TestReplayRefusesAFileOfSomethingElse(t *testing.T) {
	replay := []string{"replay", "--patterns", cepdtest.WriteFile(t, "p.yaml", writeThenRun)}
	events := recorded("1000 write a", "1010 run a")
	noise := make([]byte, 100_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	for _, text := range []string{string(noise), "time,tool\n1000,write\n", `{"name": "a package"}`} {
		other := cepdtest.WriteFile(t, "other", text)
		result := runCepd(t, 1, append(replay, other), other+" holds no event")
		if lines := strings.Count(result.Stderr, "\n"); lines > 12 {
			t.Errorf("the error is lost among %d lines", lines)
		}
		runCepd(t, 1, append(replay, cepdtest.WriteFile(t, "events", events), other), other+" holds no event", "ran a")
	}
	runCepd(t, 0, append(replay, cepdtest.WriteFile(t, "empty", "")), "empty gave nothing to judge")
	afterNoise := cepdtest.WriteFile(t, "events", strings.Repeat("starting\n", 13)+events)
	runCepd(t, 0, append(replay, afterNoise), "events:10: invalid event", "3 more lines", "ran a")
}

func TestReplaysJSONCannotActOnATerminal(t *testing.T) {
	const path = "a\u009b2J\u202e\x7f"
	events := cepdtest.WriteFile(t, "events", recorded("1000 write "+path, "1010 run "+path))
	line := runCepd(t, 0, []string{"replay", "--format", "json", "--patterns", cepdtest.WriteFile(t, "p.yaml", writeThenRun), events}).Stdout
	var match struct{ Reason string }
	if err := json.Unmarshal([]byte(line), &match); err != nil || match.Reason != "ran "+path || strings.ContainsAny(line, "\u009b\u202e\x7f") {
		t.Errorf("got %q, %v", line, err)
	}
}

func TestExplainSaysWhyAndWritesATest(t *testing.T) {
	source := cepdtest.WriteFile(t, "p.yaml", writeThenRun)
	events := cepdtest.WriteFile(t, "events", recorded("1000 write a", "1010 run b", "1020 run a", "1030 review a", "1040 run a", "2040 run a"))
	explain := []string{"explain", "--patterns", source, "write-then-run", events}
	runCepd(t, 0, explain, "fills step 1 (write)", "MATCH at @3", "@4 is forbidden by step 2 (not)", "@1 has expired",
		`event.args.path == write.args.path is false (event.args.path is "b", write.args.path is "a")`)
	test := runCepd(t, 0, append(explain, "--as-test"), "expect: ask").Stdout
	runCepd(t, 0, []string{"test", "--patterns", source, cepdtest.WriteFile(t, "t.yaml", test)}, "1 passed")
	runCepd(t, 1, append(explain, "--session", "other"), `no event of the session "other"`)
	runCepd(t, 1, []string{"explain", "--patterns", source, "hang", events}, `did you mean "hangs"?`)

	others := cepdtest.WriteFile(t, "p.yaml", `
{id: many, within: 25s, window: {when: 'event.tool == "run"', having: count > 2}}
---
{id: loop, within: 1h, repeat: {when: 'event.tool == "run"', of: event.args.path, times: 3}}
---
{id: few, within: session, sequence: [{when: 'event.tool == "write"'}, {when: 'event.tool == "run"', times: {min: 9}}]}
---
{id: total, within: 1h, sequence: [{name: r, when: 'event.tool == "run"', times: {min: 1}}], having: size(events(r)) > 9}
---
{id: once, within: 1h, consume: true, sequence: [{when: 'event.tool == "write"'}, {when: 'event.tool == "run"'}]}
---
{id: both, within: 1h, all: [{when: 'event.tool == "run"'}, {when: 'event.tool == "review"'}]}`)
	for id, why := range map[string]string{
		"many": "count > 2 is false (count is 2)", "loop": "it resembles none of the last 1", "both": "no event in the window fills step 2",
		"few": "step 2 needs 9 events, and has 4", "total": "having is false: size(events(r)) > 9", "once": "no earlier event in the window fills step 1",
	} {
		runCepd(t, 0, []string{"explain", "--patterns", others, id, events}, why)
	}
	if profile := runCepd(t, 0, []string{"replay", "--profile", "--patterns", others, events}).Stderr; !regexp.MustCompile(`\nmany +4 `).MatchString(profile) {
		t.Errorf("the profile does not count the pattern's four events:\n%s", profile)
	}
}
