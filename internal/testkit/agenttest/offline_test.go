package agenttest

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/schemas"
)

func TestAHookJudgesByTheLastPolicyWhileTheDaemonIsAway(t *testing.T) {
	t.Parallel()
	d := StartWith(t, cepdtest.Options{Patterns: Policy, Args: []string{"--share-policy"}})
	h := newHost(t, "claude-code", d.NATS, patient, "--policy-from", d.HTTP)
	sameJSON(t, h.before("Grep", `{}`), `{}`)
	d.Stop()

	if got := h.before("Read", `{}`); !strings.Contains(got, "judges by its last policy") || strings.Contains(got, "ecision") {
		t.Error(got)
	}
	sameJSON(t, h.before("forbidden", `{}`), denial("Denied by policy (forbidden): that is forbidden"))
	sameJSON(t, h.before("pay", `{"amount":900}`), preToolUse(`"updatedInput":{"amount":100},"additionalContext":"Policy notice: the amount is capped"`))
	sameJSON(t, h.after("Read", `"Ada"`), `{}`)
	for _, tool := range []string{"WebFetch", "Grep"} {
		if got := h.before(tool, `{}`); !strings.Contains(got, "Read was followed by WebFetch") {
			t.Errorf("%s: %s", tool, got)
		}
	}

	d.Restart()
	other := h
	other.session = "later"
	sameJSON(t, other.before("Grep", `{}`), `{}`)
	var story []string
	for _, e := range d.Events(h.session)[1:] {
		if refused, _ := e.Attrs["refused"].(map[string]any); e.Kind == schemas.KindState {
			e.Tool = "refused " + refused["tool"].(string)
		}
		story = append(story, e.Tool)
	}
	if want := []string{"Read", "refused forbidden", "pay", "Read", "refused WebFetch", "refused Grep"}; !slices.Equal(story, want) {
		t.Errorf("the daemon heard %q, want %q", story, want)
	}
}

func TestAnOutageDoesNotClearASessionsHistory(t *testing.T) {
	t.Parallel()
	d := StartWith(t, cepdtest.Options{Patterns: Policy, Args: []string{"--share-policy"}})
	h := newHost(t, "claude-code", d.NATS, patient, "--policy-from", d.HTTP)
	h.before("Grep", `{}`)
	d.Stop()
	log := filepath.Join(t.TempDir(), "s.jsonl")
	const lines = `{"type":"assistant","sessionId":"s","uuid":"1","message":{"role":"assistant","content":[{"type":"tool_use","id":"t","name":"Read","input":{}}]}}
{"type":"user","sessionId":"s","uuid":"2","message":{"role":"user","content":[{"type":"tool_result","tool_use_id":"t","content":"Ada"}]}}
`
	if err := os.WriteFile(log, []byte(lines), 0o600); err != nil {
		t.Fatal(err)
	}
	if got := h.fire("PreToolUse", `"tool_name":"WebFetch","transcript_path":"`+log+`"`); !strings.Contains(got, "Read was followed by WebFetch") {
		t.Error(got)
	}
}

func TestAHookSaysWhenItGetsNoPolicy(t *testing.T) {
	t.Parallel()
	d := Start(t)
	h := newHost(t, "claude-code", d.NATS, patient, "--policy-from", d.HTTP)
	if got := h.before("Grep", `{}`); !strings.Contains(got, "--share-policy") {
		t.Error(got)
	}
	d.Stop()
	if got := h.before("Grep", `{}`); !strings.Contains(got, `"deny"`) || !strings.Contains(got, "has not had the daemon's policy") {
		t.Error(got)
	}
}
