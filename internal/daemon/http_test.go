package daemon_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/cepd/cepd/internal/access/creds"
	"github.com/cepd/cepd/internal/testkit/daemontest"
	"github.com/cepd/cepd/schemas"
)

func TestPostingEvents(t *testing.T) {
	t.Parallel()
	d := start(t, guard)
	one := call("s", "x")
	huge := call("s", "x", `"text":"`+strings.Repeat("x", schemas.MaxEventBytes)+`"`)
	for name, c := range map[string]struct {
		body   string
		status int
		want   string
	}{
		"one":            {one, 202, `{"accepted":1}`},
		"indented":       {strings.ReplaceAll(one, ",", ",\n  "), 202, `{"accepted":1}`},
		"as saved":       {"\ufeff" + one + "\r\n\r\n" + one + "\r\n", 202, `{"accepted":2}`},
		"an array":       {"[" + one + "," + one + "]", 202, `{"accepted":2}`},
		"many":           {strings.Repeat(one+"\n", 1000), 202, `{"accepted":1000}`},
		"odd names":      {call("a.b *>", "x"), 202, `{"accepted":1}`},
		"a bad line":     {one + "\nnonsense\n" + one, 400, `"accepted":2,"invalid":1,"errors":[{"line":2`},
		"an event large": {huge + "\n" + one, 400, `"accepted":1,"invalid":1,"errors":[{"line":1,"error":"the event is over the limit`},
		"nothing":        {"\n", 400, "no event"},
		"gzip":           {"\x1f\x8b...", 415, "gzip"},
		"too many":       {strings.Repeat("{}\n", 100_001), 413, "in parts"},
	} {
		if status, body := daemontest.Request(t, http.MethodPost, d.URL()+"/v1/events", c.body); status != c.status || !strings.Contains(body, c.want) {
			t.Errorf("%s: %d %.300s", name, status, body)
		}
	}
	wantVerdict(t, d.URL(), one, schemas.Allow)
	d.AwaitMetric(`cepd_events_total{status="accepted"}`, 1011)
	if invalid := d.Metric(`cepd_events_total{status="invalid"}`); invalid != 2 {
		t.Errorf("the log has %v invalid events, want 2", invalid)
	}
}

func TestPostingChecks(t *testing.T) {
	t.Parallel()
	d := start(t, guard)
	for _, c := range []struct {
		name, body string
		status     int
		action     schemas.Action
	}{
		{"with an id", call("s", "x", `"id":"1"`, `"check":true`), 200, schemas.Allow},
		{"retried", call("s", "x", `"id":"1"`, `"check":true`), 200, schemas.Allow},
		{"retried, check implied", call("s", "x", `"id":"1"`), 200, schemas.Allow},
		{"its id reused", call("s", "y", `"id":"1"`), 200, schemas.Deny},
		{"said to be none", call("s", "deploy", `"check":false`), 200, schemas.Ask},
		{"as saved", "\ufeff " + call("s", "list") + "\r\n", 200, schemas.Modify},
		{"a wrong type", call("s", "x", `"args":3`), 200, schemas.Deny},
		{"two events", call("s", "x") + "\n" + call("s", "x"), 200, schemas.Deny},
		{"too large", call("s", "x", `"text":"`+strings.Repeat("x", 2*schemas.MaxEventBytes)+`"`), 200, schemas.Deny},
		{"no session", `{"agent":"a","kind":"input"}`, 400, schemas.Deny},
		{"no JSON", "nonsense", 400, schemas.Deny},
		{"nothing", "", 400, schemas.Deny},
	} {
		status, body := daemontest.Request(t, http.MethodPost, d.URL()+"/v1/check", c.body)
		verdict := decode[schemas.Outcome](t, body)
		if status != c.status || verdict.Action != c.action || (verdict.Error != "") != (c.action == schemas.Deny) {
			t.Errorf("%s: %d %.300s", c.name, status, body)
		}
	}
}

func TestATokenSendsOnlyItsAgentsEvents(t *testing.T) {
	t.Parallel()
	d := start(t, guard, "--require-credentials")
	token, err := d.Gate.Store.Issue(creds.Identity{Kind: creds.Agent, Name: "a"})
	must(t, err)
	own, other := call("s", "x"), strings.Replace(call("s", "x"), `"a"`, `"b"`, 1)
	for _, c := range []struct {
		path, token, body string
		status            int
	}{
		{"events", "", own, 401}, {"check", "", own, 401},
		{"events", token, own + "\n" + other, 403}, {"check", token, other, 403},
		{"events", token, own, 202}, {"check", token, own, 200},
	} {
		if status, body := daemontest.Request(t, http.MethodPost, d.URL()+"/v1/"+c.path, c.body, "Authorization", "Bearer "+c.token); status != c.status {
			t.Errorf("%s of %s: %d %s, want %d", c.path, c.body, status, body, c.status)
		}
	}
	d.AwaitMetric("cepd_events_total", 2)
	if stored := d.Metric("cepd_events_total"); stored != 2 {
		t.Errorf("%v events were stored, want 2", stored)
	}
}
