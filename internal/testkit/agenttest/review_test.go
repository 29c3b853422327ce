package agenttest

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/cepd/cepd/client"
	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/schemas"
)

func TestClientsWaitForTheReviewer(t *testing.T) {
	t.Parallel()
	const thinking = 1500 * time.Millisecond
	d := StartReviewed(t, thinking)
	run := func(name string, test func(*testing.T)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t)
		})
	}
	for name := range hookEvents {
		run(name, func(t *testing.T) {
			h := newHost(t, name, d.NATS, patient, "--review-wait=90s")
			sameJSON(t, h.before("echo", `{"text":"please-allow"}`), `{}`)
		})
	}
	run("the host's user reads the reason", func(t *testing.T) {
		h := newHost(t, "claude-code", d.NATS, patient, "--review-wait=90s")
		const reason = "cepd (doubt): It is doubtful. The reviewer says: I would ask"
		sameJSON(t, h.before("echo", `{"text":"please-ask"}`),
			preToolUse(`"permissionDecision":"ask","permissionDecisionReason":"`+reason+`"`))
	})
	run("a hook that stops waiting does not fail open", func(t *testing.T) {
		h := newHost(t, "codex", d.NATS, patient, "--review-wait=10ms", "--fail-open")
		sameJSON(t, h.before("echo", `{"text":"please-hang"}`),
			denial("Not done, as it needs a person's approval (doubt): It is doubtful."))
	})
	run("the MCP proxy", func(t *testing.T) {
		if got := startProxy(t, d.NATS).call("echo", note{Text: "please-allow"}); !strings.HasPrefix(got, "ok") {
			t.Error(got)
		}
	})
	run("Go, past its timeout", func(t *testing.T) {
		c, err := client.Connect("go", client.Options{NATS: d.NATS, Timeout: thinking / 3})
		if err != nil {
			t.Fatal(err)
		}
		defer c.Close()
		session, err := c.Session(t.Context(), "s", client.SessionOptions{})
		if err != nil {
			t.Fatal(err)
		}
		var v client.Verdict
		cepdtest.Eventually(t, "a first verdict comes in time", func() bool {
			v = session.Check(t.Context(), schemas.Event{
				Kind: schemas.KindToolCall, Tool: "echo", Args: map[string]any{"text": "please-allow", "amount": 500},
			})
			return !errors.Is(v.Err, client.ErrNoVerdict)
		})
		if v.Action != schemas.Modify || string(v.Args) == "" || v.Review.State != schemas.ReviewCleared {
			t.Errorf("%+v", v)
		}
	})
	run("emit, past its timeout", func(t *testing.T) {
		var got cepdtest.Result
		cepdtest.Eventually(t, "a first verdict comes in time", func() bool {
			got = cepdtest.Run(t, d.Command("emit", "--agent", "emit", "--session", "s", "--tool", "echo",
				"--arg", "text=please-allow", "--check", "--timeout", "1s"))
			return got.Stdout != ""
		})
		if got.Status != 0 || strings.Count(got.Stdout, "\n") != 1 || !strings.Contains(got.Stdout, `"cleared"`) {
			t.Errorf("%+v", got)
		}
	})
}
