package operator_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cepd/cepd/internal/operator/ledger"
	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/internal/testkit/daemontest"
	"github.com/cepd/cepd/schemas"
)

var must = daemontest.Must

type object = map[string]any

const guard = `
macros: {is_call: event.kind == "tool_call"}
---
id: pay
severity: high
when: is_call && event.tool == "pay"
then: {action: ask, reason: a payment}
---
id: pay-after-leak
within: 1h
sequence: [{when: is_call && event.tool == "leak"}, {when: is_call && event.tool == "pay"}]
then: {action: deny}
---
id: wipe
when: is_call && event.tool == "wipe"
then: {action: deny}
`

// denying is a draft that denies the tool of its own name.
func denying(name string) string {
	return fmt.Sprintf("id: %[1]s\nwhen: is_call && event.tool == '%[1]s'\nthen: {action: deny}\ntests: [{events: [{tool: %[1]s, expect: deny}]}]\n", name)
}

// client is a real daemon, as the holder of one token sees it.
type client struct {
	*cepdtest.Daemon
	t     *testing.T
	token string
}

func start(t *testing.T, options cepdtest.Options) client {
	d := cepdtest.Start(t, options)
	return client{d, t, d.OperatorToken("alice")}
}

func (c client) as(token string) client { return client{c.Daemon, c.t, token} }

// call decodes the answer into the last argument, if there is one.
func (c client) call(status int, route string, body any, answer ...any) string {
	c.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	var data []byte
	if body != nil {
		data, _ = json.Marshal(body)
	}
	var headers []string
	if c.token != "" {
		headers = []string{"Authorization", "Bearer " + c.token}
	}
	got, text := daemontest.Request(c.t, method, c.HTTP+path, string(data), headers...)
	if got != status {
		c.t.Fatalf("%s: %d, want %d: %s", route, got, status, text)
	}
	for _, into := range answer {
		must(c.t, json.Unmarshal([]byte(text), into))
	}
	return text
}

func (c client) get(path string, answer ...any) string {
	c.t.Helper()
	return c.call(http.StatusOK, "GET "+path, nil, answer...)
}

// run returns all that a command printed.
func (c client) run(status int, args ...string) string {
	c.t.Helper()
	cmd := c.Command("cepd", args...)
	cmd.Env = append(cmd.Env, "CEPD_TOKEN="+c.token)
	result := cepdtest.Run(c.t, cmd)
	if result.Status != status {
		c.t.Fatalf("cepd %q: %+v", args, result)
	}
	return result.Stdout + result.Stderr
}

var eventIDs atomic.Int64

// check sends a call by the agent "bot". Further fields come in pairs.
func (c client) check(session, tool string, fields ...any) (verdict schemas.Outcome) {
	c.t.Helper()
	e := object{"agent": "bot", "session": session, "kind": "tool_call", "tool": tool, "id": fmt.Sprint("e", eventIDs.Add(1))}
	for i := 0; i < len(fields); i += 2 {
		e[fields[i].(string)] = fields[i+1]
	}
	c.as("").call(http.StatusOK, "POST /v1/check", e, &verdict)
	return verdict
}

func (c client) want(action schemas.Action, session, tool string, fields ...any) schemas.Outcome {
	c.t.Helper()
	verdict := c.check(session, tool, fields...)
	if verdict.Action != action {
		c.t.Fatalf("%s in %s: want %s, got %+v", tool, session, action, verdict)
	}
	return verdict
}

func (c client) ledger(subject string) []ledger.Entry {
	c.t.Helper()
	var page struct{ Entries []ledger.Entry }
	c.get("/v1/ledger?subject="+subject, &page)
	return page.Entries
}

func (c client) writePatterns(text string) {
	must(c.t, os.WriteFile(c.PatternsFile, []byte(text), 0o600))
}

func (c client) await(what, path, text string) {
	c.t.Helper()
	cepdtest.Eventually(c.t, what, func() bool { return strings.Contains(c.get(path), text) })
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q is in:\n%s", part, text)
		}
	}
}
