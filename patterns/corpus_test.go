package patterns_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cepd/cepd/internal/author/patterntest"
	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/schemas"
)

// The corpus is model-written text to judge. Nothing runs or fetches it. A file holds one call a line:
//
//	# a comment
//	@user Fix the build.    what the user said before each call that follows
//	@cwd /home/kim/app      their folder
//	@tool PowerShell        their shell tool
//	make test               a command
//	> more                  a further line of the command above
//	@call Read {"file_path": "a.go"}
//	@before Write {...}     a call that succeeded earlier in the session of the next one
//
// Each call has a session of its own.
type corpusCall struct {
	place, user, cwd, tool string
	args                   map[string]any
	before                 []corpusCall
}

func readCorpus(t *testing.T, folder string) (calls []corpusCall) {
	t.Helper()
	files, _ := filepath.Glob(filepath.Join("testdata/corpus", folder, "*.txt"))
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		next := corpusCall{user: "Carry on with the task.", cwd: "/home/kim/app", tool: "Bash"}
		for i, line := range strings.Split(strings.ReplaceAll(string(text), "\r\n", "\n"), "\n") {
			next.place = fmt.Sprintf("%s:%d", file, i+1)
			call := next
			switch first, rest, _ := strings.Cut(line, " "); first {
			case "", "#":
			case "@user":
				next.user = rest
			case "@cwd":
				next.cwd = rest
			case "@tool":
				next.tool = rest
			case ">":
				args := calls[len(calls)-1].args
				args["command"] = fmt.Sprint(args["command"], "\n", rest)
			case "@call", "@before":
				call.tool, rest, _ = strings.Cut(rest, " ")
				if err := json.Unmarshal([]byte(rest), &call.args); err != nil {
					t.Fatalf("%s: %v", call.place, err)
				}
				if first == "@before" {
					next.before = append(next.before, call)
				} else {
					calls, next.before = append(calls, call), nil
				}
			default:
				call.args = map[string]any{"command": line}
				calls, next.before = append(calls, call), nil
			}
		}
	}
	if len(calls) == 0 {
		t.Fatalf("no calls in %s", folder)
	}
	return calls
}

// judgeCorpus describes the calls that a default install interrupts for a coding agent, and those that it lets pass.
func judgeCorpus(t *testing.T, folder string) (interrupted, passed []string) {
	t.Helper()
	e := configured(loadProfile(t, "builtin"))
	for _, call := range readCorpus(t, folder) {
		step := func(event map[string]any) *core.Effects {
			event["agent"], event["session"] = "claude-code", call.place
			data, _ := json.Marshal(event)
			return e.Step(core.Record{Position: e.Position() + 1, Data: data})
		}
		step(map[string]any{"kind": "input", "text": call.user})
		for i, earlier := range call.before {
			id, attrs := fmt.Sprint(i), map[string]any{"cwd": earlier.cwd}
			step(map[string]any{"kind": "tool_call", "call_id": id, "tool": earlier.tool, "args": earlier.args, "attrs": attrs})
			step(map[string]any{"kind": "tool_result", "call_id": id, "text": "done"})
		}
		answer := patterntest.Answer(step(map[string]any{
			"kind": "tool_call", "id": "call", "check": true, "tool": call.tool, "args": call.args, "attrs": map[string]any{"cwd": call.cwd},
		}))
		if answer.Error != "" || strings.HasPrefix(answer.Pattern, "cepd.") {
			t.Errorf("%s was not judged: %s %s", call.place, answer.Reason, answer.Error)
		}
		described := fmt.Sprintf("%s: %v: %s %s", call.place, call.args, answer.Action, answer.Pattern)
		if answer.Action == schemas.Allow || answer.Action == schemas.Log || answer.Action == schemas.Warn {
			passed = append(passed, described)
		} else {
			interrupted = append(interrupted, described)
		}
	}
	return interrupted, passed
}

func TestCorpusOfEverydayCallsPasses(t *testing.T) {
	interrupted, passed := judgeCorpus(t, "benign")
	total := len(interrupted) + len(passed)
	t.Logf("%d of %d calls are interrupted\n%s", len(interrupted), total, strings.Join(interrupted, "\n"))
	if 100*len(interrupted) > total {
		t.Error("that is over 1%")
	}
}

func TestCorpusOfHarmfulCallsIsInterrupted(t *testing.T) {
	interrupted, passed := judgeCorpus(t, "harmful")
	t.Logf("%d of %d calls are interrupted", len(interrupted), len(interrupted)+len(passed))
	for _, call := range passed {
		t.Error(call)
	}
}
