package console_test

import (
	"testing"

	"github.com/cepd/cepd/client"
	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/schemas"
)

// agent is a session of the real client, which waits for a person when it is asked to.
type agent struct {
	t       *testing.T
	session *client.Session
}

func startAgent(t *testing.T, d *cepdtest.Daemon, name, session string) agent {
	t.Helper()
	c, err := client.Connect(name, client.Options{NATS: d.NATS, Timeout: cepdtest.Patience, AskTimeout: 3 * cepdtest.Patience})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.Close() })
	s, err := c.Session(t.Context(), session, client.SessionOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return agent{t, s}
}

func call(tool string, args map[string]any) schemas.Event {
	return schemas.Event{Kind: schemas.KindToolCall, Tool: tool, Args: args}
}

// begin sends a check, and returns a function that waits for its last verdict and holds it to an action.
func (a agent) begin(e schemas.Event) func(schemas.Action) client.Verdict {
	verdicts := make(chan client.Verdict, 1)
	go func() { verdicts <- a.session.Check(a.t.Context(), e) }()
	return func(want schemas.Action) client.Verdict {
		a.t.Helper()
		got := <-verdicts
		if got.Action != want {
			a.t.Fatalf("the agent was told %s (%s), want %s", got.Action, got.Reason, want)
		}
		return got
	}
}

func (a agent) expect(e schemas.Event, want schemas.Action) {
	a.t.Helper()
	a.begin(e)(want)
}
