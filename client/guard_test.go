package client_test

import (
	"context"
	"errors"
	"io"
	"slices"
	"testing"

	"github.com/cepd/cepd/client"
	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/testkit/agenttest"
	"github.com/cepd/cepd/schemas"
)

type payment struct {
	Account int64 `json:"account"`
	Amount  int   `json:"amount"`
	Force   bool  `json:"force,omitempty"`
}

func echo[T any](_ context.Context, in T) (T, error) { return in, nil }

func TestGuard(t *testing.T) {
	t.Parallel()
	d := agenttest.Start(t)
	c := connect(t, d, client.Options{})
	never := func(context.Context, string) (string, error) {
		t.Error("a refused tool ran")
		return "", nil
	}

	t.Run("a private read and then a send is stopped before the send runs", func(t *testing.T) {
		s := open(t, c, "exfil", client.SessionOptions{})
		if got, err := client.Guard(s, "lookup", echo[string], "private")(t.Context(), "Ada"); got != "Ada" || err != nil {
			t.Fatalf("the read gave %q, %v", got, err)
		}
		if _, err := client.Guard(s, "send_email", never)(t.Context(), "Ada"); refusedWith(err) != schemas.Terminate {
			t.Errorf("the send gave %v", err)
		}
		if cause := context.Cause(s.Context()); refusedWith(cause) != schemas.Terminate {
			t.Errorf("the session's context ended with %v", cause)
		}
		if _, err := client.Guard(s, "search", never)(t.Context(), ""); refusedWith(err) != schemas.Terminate {
			t.Errorf("a later call gave %v", err)
		}
		d.Await("exfil", func(e schemas.Event) bool { return e.Kind == schemas.KindAck && e.Attrs["action"] == "terminate" })
	})
	t.Run("refused calls do not run", func(t *testing.T) {
		s := open(t, c, "", client.SessionOptions{})
		// Nothing is guarded as trash, so a delete cannot be swapped for it.
		for tool, want := range map[string]schemas.Action{"forbidden": schemas.Deny, "refund": schemas.Ask, "complaint": schemas.Redirect, "delete": schemas.Deny} {
			if _, err := client.Guard(s, tool, never)(t.Context(), ""); refusedWith(err) != want {
				t.Errorf("%s: %v", tool, err)
			}
		}
	})
	t.Run("arguments are modified, and the rest keep every digit", func(t *testing.T) {
		s := open(t, c, "", client.SessionOptions{})
		got, err := client.Guard(s, "pay", echo[payment])(t.Context(), payment{Account: 1<<53 + 1, Amount: 900, Force: true})
		if got != (payment{Account: 1<<53 + 1, Amount: 100}) || err != nil || len(s.Notices()) != 1 {
			t.Errorf("%+v, %v", got, err)
		}
	})
	t.Run("a tool is swapped", func(t *testing.T) {
		s := open(t, c, "", client.SessionOptions{})
		client.Guard(s, "trash", func(_ context.Context, path string) (string, error) { return "trashed " + path, nil })
		if got, err := client.Guard(s, "delete", never)(t.Context(), "a.txt"); got != "trashed a.txt" || err != nil {
			t.Errorf("%q, %v", got, err)
		}
	})
	t.Run("results are redacted or withheld", func(t *testing.T) {
		s := open(t, c, "", client.SessionOptions{})
		if got, err := client.Guard(s, "list", echo[[]string])(t.Context(), []string{"a", "hunter2"}); !slices.Equal(got, []string{"a", "***"}) {
			t.Errorf("%q, %v", got, err)
		}
		if got, err := client.Guard(s, "cat", echo[string])(t.Context(), "FORBIDDEN"); got != "" || refusedWith(err) != schemas.Deny {
			t.Errorf("%q, %v", got, err)
		}
	})
	t.Run("a tool's own error is returned and reported", func(t *testing.T) {
		s := open(t, c, "failing", client.SessionOptions{})
		_, err := client.Guard(s, "cat", func(context.Context, struct{}) (int, error) { return 0, io.EOF })(t.Context(), struct{}{})
		if events := d.Events("failing"); !errors.Is(err, io.EOF) || events[1].Error != "EOF" || events[1].CallID != events[0].CallID {
			t.Errorf("%v, %+v", err, events)
		}
	})
	t.Run("a terminate cancels a running tool", func(t *testing.T) {
		s := open(t, c, "running", client.SessionOptions{})
		got, err := client.Guard(s, "wait", func(ctx context.Context, _ string) (string, error) {
			d.Order(core.Control{Type: core.Terminate, Agent: agent, Session: "running"})
			<-ctx.Done()
			return "late", nil
		})(t.Context(), "")
		if got != "" || refusedWith(err) != schemas.Terminate {
			t.Errorf("%q, %v", got, err)
		}
		d.Await("running", func(e schemas.Event) bool { return e.Text == "late" })
	})
}
