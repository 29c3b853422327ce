package main

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/schemas"
)

const leakPattern = `
id: leak
within: 10m
sequence:
  - when: event.kind == "tool_result" && "private" in event.labels
  - when: event.kind == "tool_call" && "external" in event.labels
then: {action: terminate}
`

func outcomes(t *testing.T, printed string) (all []schemas.Outcome) {
	t.Helper()
	for line := range strings.Lines(printed) {
		var outcome schemas.Outcome
		if err := json.Unmarshal([]byte(line), &outcome); err != nil {
			t.Fatalf("%q: %v", line, err)
		}
		all = append(all, outcome)
	}
	return all
}

func TestCheckPrintsItsVerdictAndExitsByIt(t *testing.T) {
	d := cepdtest.Start(t, cepdtest.Options{Patterns: leakPattern})
	emit := func(args ...string) cepdtest.Result {
		return cepdtest.Run(t, d.Command("emit", append(args, "--agent", "a.b", "--session", "s 1")...))
	}
	check := func(status int, action schemas.Action) {
		t.Helper()
		result := emit("--tool", "mail", "--label", "external", "--check")
		if got := outcomes(t, result.Stdout); result.Status != status || len(got) != 1 || got[0].Action != action {
			t.Errorf("want %s, got %+v", action, result)
		}
	}
	check(0, schemas.Allow)
	wantResult(t, emit("--kind", "tool_result", "--tool", "crm", "--label", "private"), 0)
	check(statusRefused, schemas.Terminate)
}

func TestFollowPrintsACommandForEachGeneratedLeak(t *testing.T) {
	d := cepdtest.Start(t, cepdtest.Options{Patterns: leakPattern})
	load := cepdtest.Run(t, d.Command("emit", "--generate", "600", "--sessions", "5", "--leaks", "0.3", "--dry-run")).Stdout
	leaks := strings.Count(load, `"external"`)

	cmd := d.Command("emit", "--follow", "--wait", "0")
	var printed cepdtest.Output
	cmd.Stdin, cmd.Stdout = strings.NewReader(load), &printed
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	cepdtest.Eventually(t, "every leak has its command", func() bool { return strings.Count(printed.String(), "\n") >= leaks })
	_ = cmd.Process.Kill()
	_ = cmd.Wait()
	sessions := map[string]bool{}
	for _, outcome := range outcomes(t, printed.String()) {
		if sessions[outcome.Session] = true; outcome.Type != schemas.TypeCommand || outcome.Action != schemas.Terminate {
			t.Errorf("printed %+v", outcome)
		}
	}
	if leaks < 3 || len(sessions) != leaks {
		t.Errorf("%d leaks, and commands for %d sessions", leaks, len(sessions))
	}
}

func TestFollowEndsByItselfAfterSilence(t *testing.T) {
	d := cepdtest.Start(t, cepdtest.Options{Patterns: leakPattern})
	result := cepdtest.Run(t, d.Command("emit", "--follow", "--wait", "50ms", "--agent", "a", "--session", "s", "--tool", "t", "--check"))
	if result.Status != 0 || len(outcomes(t, result.Stdout)) != 1 {
		t.Errorf("got %+v", result)
	}
}
