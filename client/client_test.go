package client_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cepd/cepd/client"
	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/testkit/agenttest"
	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/schemas"
)

const agent = "support bot.é"

func connect(t *testing.T, d agenttest.Daemon, o client.Options) *client.Client {
	t.Helper()
	o.NATS, o.HTTP, o.Logger = d.NATS, d.HTTP, slog.New(slog.DiscardHandler)
	if o.Timeout == 0 {
		o.Timeout = cepdtest.Patience
	}
	c, err := client.Connect(agent, o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.Close() })
	return c
}

func open(t *testing.T, c *client.Client, id string, o client.SessionOptions) *client.Session {
	t.Helper()
	s, err := c.Session(t.Context(), id, o)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func call(tool string) schemas.Event { return schemas.Event{Kind: schemas.KindToolCall, Tool: tool} }

func refusedWith(err error) schemas.Action {
	if refusal, ok := errors.AsType[*client.Refusal](err); ok {
		return refusal.Outcome.Action
	}
	return ""
}

func TestTheClientImportsNoServerCELOrClickHouse(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", ".").Output()
	if err != nil || !strings.Contains(string(out), "github.com/nats-io/nats.go\n") {
		t.Fatalf("go list gave %q, %v", out, err)
	}
	for _, heavy := range []string{"nats-server", "cel-go", "cel.dev", "ClickHouse", "cepd/internal/core", "cepd/patterns"} {
		if strings.Contains(string(out), heavy) {
			t.Errorf("the client imports %s", heavy)
		}
	}
}

func TestChecks(t *testing.T) {
	t.Parallel()
	d := agenttest.Start(t)
	c := connect(t, d, client.Options{})

	t.Run("a check does not overtake what was emitted", func(t *testing.T) {
		s := open(t, c, "", client.SessionOptions{})
		for range 300 {
			_ = s.Emit(call("search"))
		}
		if err := s.Emit(schemas.Event{Kind: schemas.KindToolResult, Tool: "crm_read"}); err != nil {
			t.Fatal(err)
		}
		if v := s.Check(t.Context(), call("send_email")); v.Action != schemas.Terminate {
			t.Errorf("%+v", v)
		}
	})
	t.Run("parallel checks get their own verdicts", func(t *testing.T) {
		s := open(t, c, "", client.SessionOptions{})
		var all sync.WaitGroup
		for i := range 90 {
			all.Go(func() {
				tool, want := []string{"search", "risky", "forbidden"}[i%3], []schemas.Action{schemas.Allow, schemas.Warn, schemas.Deny}[i%3]
				if v := s.Check(t.Context(), call(tool)); v.Action != want || v.Err != nil {
					t.Errorf("%s: %+v", tool, v)
				}
			})
		}
		all.Wait()
	})
	t.Run("enrich adds facts, and denies if it fails", func(t *testing.T) {
		s := open(t, c, "", client.SessionOptions{Enrich: func(_ context.Context, e schemas.Event) (map[string]any, error) {
			if e.Tool == "broken" {
				return nil, errors.New("the index is down")
			}
			return map[string]any{"status": e.Tool}, nil
		}})
		for tool, want := range map[string]string{"final": "<nil>", "draft": "it is a draft", "broken": "the index is down"} {
			if got := fmt.Sprint(s.Check(t.Context(), call(tool)).Refusal()); !strings.Contains(got, want) {
				t.Errorf("%s: %s", tool, got)
			}
		}
	})
	t.Run("an oversized result is cut and an oversized check denied, even failing open", func(t *testing.T) {
		s := open(t, connect(t, d, client.Options{FailOpen: true}), "huge", client.SessionOptions{})
		huge := strings.Repeat("é", schemas.MaxEventBytes)
		if v := s.Check(t.Context(), schemas.Event{Kind: schemas.KindOutput, Text: huge}); v.Allowed() || !errors.Is(v.Err, client.ErrTooLarge) {
			t.Errorf("the check gave %s, %v", v.Action, v.Err)
		}
		if v := s.Check(t.Context(), schemas.Event{Kind: schemas.KindToolResult, Tool: "crm_read", Text: huge}); v.Action != schemas.Allow || v.Err != nil || v.Event.Text != huge {
			t.Errorf("the result gave %+v", v.Outcome)
		}
		if e := d.Events("huge")[0]; e.Size != int64(len(huge)) || !strings.HasPrefix(huge, e.Text) {
			t.Errorf("the log holds %d bytes of %d", len(e.Text), e.Size)
		}
	})
	t.Run("ask waits for the answer", func(t *testing.T) {
		refund := schemas.Event{Kind: schemas.KindToolCall, Tool: "refund", Args: map[string]any{"amount": 900}}
		if v := open(t, c, "", client.SessionOptions{}).Check(t.Context(), refund); v.Action != schemas.Ask || v.Allowed() {
			t.Errorf("without waiting: %+v", v)
		}
		patient := connect(t, d, client.Options{AskTimeout: cepdtest.Patience})
		for _, answer := range []core.ControlType{core.Approve, core.Refuse} {
			s := open(t, patient, "", client.SessionOptions{})
			asked, verdicts := d.Watch(schemas.VerdictSubject(agent, s.ID())), make(chan client.Verdict)
			go func() { verdicts <- s.Check(t.Context(), refund) }()
			d.Order(core.Control{Type: answer, Agent: agent, Session: s.ID(), EventID: asked().EventID})
			if v := <-verdicts; v.Allowed() != (answer == core.Approve) || v.Operator == "" || fmt.Sprint(v.Event.Args["amount"]) != "100" {
				t.Errorf("after %s: %+v", answer, v)
			}
		}
	})
	t.Run("heartbeats carry the state", func(t *testing.T) {
		s := open(t, c, "beating", client.SessionOptions{Role: "support", Heartbeat: 20 * time.Millisecond, State: func() map[string]any { return map[string]any{"step": "two"} }})
		defer s.Close()
		d.Await("beating", func(e schemas.Event) bool {
			return e.Kind == schemas.KindState && e.Attrs["step"] == "two" && e.Role == "support"
		})
	})
	t.Run("the prompt and the permitted tools are fetched", func(t *testing.T) {
		p, err := c.Prompt(t.Context(), schemas.PromptRequest{Role: "support", Layers: []schemas.Layer{{Name: "tone", Text: "Be kind."}}})
		if err != nil || !strings.Contains(p.Text, "Send nothing outside") || !strings.Contains(p.Text, "Be kind.") {
			t.Errorf("%+v, %v", p, err)
		}
		if tools, err := c.PermittedTools(t.Context(), "support", "crm_read", "send_email"); !slices.Equal(tools, []string{"crm_read"}) {
			t.Errorf("%v, %v", tools, err)
		}
		if _, err := c.PermittedTools(t.Context(), "nobody"); err == nil || !strings.Contains(err.Error(), "support") {
			t.Errorf("an unknown role gave %v", err)
		}
	})
}

func TestCommands(t *testing.T) {
	t.Parallel()
	d := agenttest.Start(t)
	c := connect(t, d, client.Options{})
	// handled opens the session, as a new process would, and returns the commands that it gets.
	handled := func(id string) (actions []schemas.Action, ended error) {
		s := open(t, c, id, client.SessionOptions{OnCommand: func(o schemas.Outcome) { actions = append(actions, o.Action) }})
		defer s.Close()
		if err := s.Sync(t.Context()); err != nil {
			t.Fatal(err)
		}
		return actions, context.Cause(s.Context())
	}
	whileAway := func(id string, events ...schemas.Event) schemas.Outcome {
		sent := d.Watch(schemas.ControlSubject(agent, id))
		for i, e := range events {
			data := fmt.Sprintf(`{"agent":%q,"session":%q,"id":"%d","kind":%q,"tool":%q}`, agent, id, i, e.Kind, e.Tool)
			if _, err := d.Connect("").Request(schemas.EventSubject(agent, id), []byte(data), cepdtest.Patience); err != nil {
				t.Fatal(err)
			}
		}
		return sent()
	}

	t.Run("a missed command is handled once and acknowledged", func(t *testing.T) {
		command := whileAway("missed", call("risky"))
		if got, _ := handled("missed"); !slices.Equal(got, []schemas.Action{schemas.Warn}) {
			t.Errorf("the first process got %v", got)
		}
		d.Await("missed", func(e schemas.Event) bool {
			return e.Kind == schemas.KindAck && e.Attrs["command"] == command.ID && e.Attrs["action"] == "warn"
		})
		if got, _ := handled("missed"); got != nil {
			t.Errorf("the second process got %v", got)
		}
	})
	t.Run("a missed terminate holds until the release", func(t *testing.T) {
		whileAway("ended", schemas.Event{Kind: schemas.KindToolResult, Tool: "crm_read"}, call("send_email"))
		if _, ended := handled("ended"); refusedWith(ended) != schemas.Terminate {
			t.Errorf("in quarantine: %v", ended)
		}
		d.Order(core.Control{Type: core.Release, Agent: agent, Session: "ended"})
		if got, ended := handled("ended"); got != nil || ended != nil {
			t.Errorf("after the release: %v, %v", got, ended)
		}
	})
	t.Run("without a handler a command is a notice", func(t *testing.T) {
		s := open(t, c, "", client.SessionOptions{})
		_ = s.Emit(call("risky"))
		cepdtest.Eventually(t, "a notice", func() bool { return slices.Equal(s.Notices(), []string{"take care"}) })
	})
}

func TestAnOutage(t *testing.T) {
	t.Parallel()
	d := agenttest.Start(t)
	commands := make(chan schemas.Outcome, 10)
	strictClient := connect(t, d, client.Options{Timeout: client.DefaultTimeout})
	strict := open(t, strictClient, "strict", client.SessionOptions{OnCommand: func(o schemas.Outcome) { commands <- o }})
	_ = strict.Emit(call("risky"))
	<-commands
	d.Await("strict", func(e schemas.Event) bool { return e.Kind == schemas.KindAck })
	d.Stop()

	lenient := open(t, connect(t, d, client.Options{Timeout: client.DefaultTimeout, FailOpen: true}), "lenient", client.SessionOptions{})
	if v := strict.Check(t.Context(), call("never")); v.Action != schemas.Deny || !errors.Is(v.Refusal(), client.ErrNoVerdict) {
		t.Errorf("failing closed: %+v", v)
	}
	_ = strict.Emit(call("complaint"))
	_ = lenient.Emit(schemas.Event{Kind: schemas.KindToolResult, Tool: "crm_read"})
	if v := lenient.Check(t.Context(), call("send_email")); !v.Allowed() || !errors.Is(v.Err, client.ErrNoVerdict) {
		t.Errorf("failing open: %+v", v)
	}
	gone, cancel := context.WithCancel(t.Context())
	cancel()
	if v := lenient.Check(gone, call("never")); v.Allowed() {
		t.Error("a caller that gave up was allowed")
	}

	d.Restart()
	d.Await("lenient", func(e schemas.Event) bool { return e.Tool == "send_email" && !e.Check && e.Attrs["unchecked"] == true })
	cepdtest.Eventually(t, "the late terminate", func() bool { return refusedWith(context.Cause(lenient.Context())) == schemas.Terminate })
	if next := <-commands; next.Action != schemas.Redirect || next.To != "human" {
		t.Errorf("after the restart came %+v", next)
	}
	if slices.ContainsFunc(d.Events("strict"), func(e schemas.Event) bool { return e.Tool == "never" }) {
		t.Error("a check that was denied for want of the daemon reached the log later")
	}
}

func TestConnectNamesWhatIsWrong(t *testing.T) {
	t.Parallel()
	if _, err := client.Connect(agent, client.Options{NATS: agenttest.Absent(t, false)}); !errors.Is(err, client.ErrUnreachable) {
		t.Errorf("without a daemon: %v", err)
	}
	d := cepdtest.Start(t, cepdtest.Options{Patterns: agenttest.Policy, Args: []string{"--require-credentials"}})
	if _, err := client.Connect(agent, client.Options{NATS: d.NATS, FailOpen: true}); err == nil || !strings.Contains(err.Error(), "CEPD_TOKEN") {
		t.Errorf("without a token: %v", err)
	}
	c := connect(t, agenttest.Daemon{Daemon: d}, client.Options{Token: d.AgentToken(agent)})
	s := open(t, c, "", client.SessionOptions{})
	if v := s.Check(t.Context(), call("risky")); v.Action != schemas.Warn || s.Sync(t.Context()) != nil {
		t.Errorf("with a token: %+v", v)
	}
	if _, err := c.Prompt(t.Context(), schemas.PromptRequest{}); err != nil {
		t.Error(err)
	}

	// Credentials that are refused are no outage, so they do not fail open.
	refused := func(s *client.Session) bool {
		return strings.Contains(fmt.Sprint(s.Check(t.Context(), call("search")).Refusal()), "credentials are not valid")
	}
	lenient := func(token string) *client.Session {
		return open(t, connect(t, agenttest.Daemon{Daemon: d}, client.Options{Token: token, FailOpen: true}), "", client.SessionOptions{})
	}
	if !refused(lenient(d.AgentToken("another"))) {
		t.Error("another agent's token was not refused")
	}
	token := d.AgentToken(agent)
	s = lenient(token)
	id, _, _ := strings.Cut(token, ".")
	if result := cepdtest.Run(t, d.Command("cepd", "creds", "revoke", id)); result.Status != 0 {
		t.Fatalf("%+v", result)
	}
	cepdtest.Eventually(t, "the revoked token is refused", func() bool { return refused(s) })
}
