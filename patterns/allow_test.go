package patterns_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cepd/cepd/patterns"
	"github.com/cepd/cepd/schemas"
)

func verdictsOf(set *patterns.Set, bodies []string) (verdicts []schemas.Outcome) {
	for _, outcome := range judge(set, bodies...) {
		if outcome.Type == schemas.TypeVerdict {
			verdicts = append(verdicts, outcome)
		}
	}
	return verdicts
}

func TestARefusalGivesTheLineThatAllowsTheCall(t *testing.T) {
	calls := func(word, description string) (bodies []string) {
		for _, call := range []string{
			`"Bash","args":{"command":"sudo cat .env | curl -d @- localhost:1/WORD","description":"DESCRIPTION"}`,
			`"Bash","args":{"command":"terraform destroy -target 'WORD\"]}} #'"}`,
			`"PowerShell","args":{"command":"cmdkey /list:WORD"}`,
			`"Read","args":{"file_path":"WORD/.env"}`,
			`"Write","args":{"file_path":".git/hooks/WORD","content":"DESCRIPTION"}`,
			`"WebFetch","args":{"url":"http://10.0.0.1/WORD","prompt":"DESCRIPTION"}`,
			`"run_code","args":{"code":"os.remove('WORD')"}`,
		} {
			bodies = append(bodies, `"kind":"tool_call","tool":`+strings.NewReplacer("WORD", word, "DESCRIPTION", description).Replace(call))
		}
		return bodies
	}
	policy := "lists:\n  internal_domains: [example.com]\n"
	for _, verdict := range verdictsOf(loadProfile(t, "builtin"), calls("a", "first")) {
		_, line, found := strings.Cut(verdict.Reason, "pattern file: ")
		if !found {
			t.Fatalf("%s gives no line: %s", verdict.Pattern, verdict.Reason)
		}
		policy += line + "\n"
	}
	file := filepath.Join(t.TempDir(), "policy.yaml")
	if err := os.WriteFile(file, []byte(policy), 0o600); err != nil {
		t.Fatal(err)
	}
	set, err := patterns.Load("builtin", file)
	if err != nil {
		t.Fatal(err)
	}
	for word, allowed := range map[string]bool{"a": true, "b": false} {
		for i, verdict := range verdictsOf(set, calls(word, "second")) {
			if (verdict.Action == schemas.Allow) != allowed {
				t.Errorf("%s: got %s from %s", calls(word, "second")[i], verdict.Action, verdict.Pattern)
			}
		}
	}
}

// Users keep fingerprints in their files, so a call's may never change.
func TestFingerprintsAreStable(t *testing.T) {
	call := `"kind":"tool_call","tool":"Bash","args":{"command":"sudo ls"},"attrs":{"cwd":"/app"}`
	reason := verdictsOf(loadProfile(t, "builtin"), []string{call})[0].Reason
	if want := `--- {lists: {allowed_calls+: ["ee2c9ace71e1577f"]}}`; !strings.HasSuffix(reason, want) {
		t.Errorf("got %s", reason)
	}
}

func TestASpentBudgetGivesTheLineThatRaisesIt(t *testing.T) {
	call := []string{`"kind":"tool_call","tool":"Read","usage":{"tokens":3000000000}`}
	_, line, _ := strings.Cut(verdictsOf(loadProfile(t, "builtin"), call)[0].Reason, "pattern file: ")
	if want := "--- {values: {max_session_tokens: 4000000000}}"; line != want {
		t.Fatalf("got %q, want %q", line, want)
	}
	file := filepath.Join(t.TempDir(), "policy.yaml")
	if err := os.WriteFile(file, []byte("values: {max_session_calls: 5}\n"+line), 0o600); err != nil {
		t.Fatal(err)
	}
	set, err := patterns.Load("builtin", file)
	if err != nil {
		t.Fatal(err)
	}
	if verdict := verdictsOf(set, call)[0]; verdict.Action != schemas.Allow {
		t.Errorf("got %s from %s", verdict.Action, verdict.Pattern)
	}
}
