package operator_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/cepd/cepd/internal/operator"
	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/internal/testkit/daemontest"
	"github.com/cepd/cepd/schemas"
)

func TestEveryRouteNeedsATokenAndRefusesOtherSites(t *testing.T) {
	t.Parallel()
	c := start(t, cepdtest.Options{Patterns: guard})
	source, err := os.ReadFile(filepath.Join(cepdtest.Root(), "internal/operator/http.go"))
	must(t, err)
	routes, agent := regexp.MustCompile(`"((?:GET|POST|PUT) /v1/[^"]+)"`).FindAllStringSubmatch(string(source), -1), c.as(c.AgentToken("bot"))
	if len(routes) < 30 {
		t.Fatalf("found only %d routes", len(routes))
	}
	for _, found := range routes {
		route := strings.Replace(found[1], "{id}", "1", 1)
		c.as("").call(401, route, nil)
		c.as("cepd_x.wrong").call(401, route, nil)
		if !strings.HasSuffix(route, "/v1/proposals") && route != "GET /v1/proposals/1" {
			agent.call(403, route, nil)
		}
		method, path, _ := strings.Cut(route, " ")
		for _, header := range [][2]string{{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"}, {"Origin", "https://other.example"}} {
			if status, _ := daemontest.Request(t, method, c.HTTP+path, "", "Authorization", "Bearer "+c.token, header[0], header[1]); status != 403 {
				t.Errorf("%s with %v: %d", route, header, status)
			}
		}
	}
	if status, _ := daemontest.Request(t, "GET", c.HTTP+"/v1/status", "", "Authorization", "Bearer "+c.token, "Origin", c.HTTP); status != 200 {
		t.Errorf("from its own origin: %d", status)
	}
	contains(t, c.as("").run(1, "approvals"), "cepd creds operator")
}

func TestBadInputIsNamed(t *testing.T) {
	t.Parallel()
	c := start(t, cepdtest.Options{Patterns: guard})
	for _, bad := range []struct {
		status int
		route  string
		body   object
		want   string
	}{
		{400, "PUT /v1/autonomy", nil, "level"},
		{400, "PUT /v1/autonomy", object{"level": 4}, "not 4"},
		{400, "PUT /v1/autonomy", object{"level": 1, "why": strings.Repeat("x", 3000)}, "limit"},
		{400, "POST /v1/sessions/terminate", object{"agent": "bot", "sesion": "s"}, "sesion"},
		{400, "POST /v1/sessions/terminate", object{"agent": "bot"}, "whole_agent"},
		{400, "POST /v1/patterns/wipe/rollout", object{"stage": "canary"}, "percent"},
		{404, "POST /v1/patterns/wip/rollout", object{"stage": "shadow"}, "did you mean"},
		{409, "POST /v1/patterns/wipe/rollback", nil, "nothing to roll back"},
		{404, "POST /v1/proposals/9/reject", nil, "no proposal 9"},
		{400, "GET /v1/activity?since=soon", nil, "soon"},
		{400, "GET /v1/matches?limit=-1", nil, "limit"},
		{413, "POST /v1/lint", object{"yaml": strings.Repeat("#", 300<<10)}, "limit"},
		{422, "POST /v1/proposals", object{"yaml": ""}, "holds no pattern"},
		{422, "POST /v1/try", object{"yaml": "id: [", "events": "{}"}, "not valid YAML"},
		{409, "POST /v1/backtests", object{"yaml": denying("x")}, "--clickhouse none"},
	} {
		contains(t, c.call(bad.status, bad.route, bad.body), bad.want)
	}
}

func TestTheTestBench(t *testing.T) {
	t.Parallel()
	c := start(t, cepdtest.Options{Patterns: guard})
	contains(t, c.call(200, "POST /v1/lint", object{"yaml": "\ufeffid: x\r\nwhen: event.tol == 'a'\r\n"}), `"ok":false`, `"line":2,"column":13`)
	contains(t, c.call(200, "POST /v1/test", object{"yaml": strings.Replace(denying("x"), "expect: deny", "expect: ask", 1)}), `"ok":false`, "expected ask, got deny")
	for alone, want := range map[bool]string{true: "[{accepted allow} {refused deny} {invalid allow}]", false: "[{refused deny} {refused deny} {invalid allow}]"} {
		var tried struct {
			Steps []struct{ Status, Action string }
		}
		events := "{\"tool\": \"wipe\", \"check\": true}\r\n\r\n{\"tool\":\"x\",\"check\":true}\n{\"kind\":\"dance\"}"
		c.call(200, "POST /v1/try", object{"yaml": "mode: shadow\n" + denying("x"), "events": events, "alone": alone}, &tried)
		if got := fmt.Sprint(tried.Steps); got != want {
			t.Errorf("alone %t: %s", alone, got)
		}
	}
	contains(t, c.get("/v1/definitions"), `"is_call":`)
	wipe := c.get("/v1/patterns/wipe")
	contains(t, wipe, `"yaml":"id: wipe\nwhen`)
	lacks(t, wipe, "leak")
}

func TestWatchingWithoutAnArchive(t *testing.T) {
	t.Parallel()
	c := start(t, cepdtest.Options{Patterns: guard})
	var page struct {
		Matches []schemas.Outcome
		Cursor  uint64
	}
	contains(t, c.get("/v1/matches", &page), `"matches":[]`)
	c.check("s", "leak", "args", object{"key": awsKey})
	for range 3 {
		c.want(schemas.Deny, "s", "wipe")
	}
	for seen := 0; seen < 3; seen += len(page.Matches) {
		if c.get(fmt.Sprintf("/v1/matches?after=%d&limit=2&wait=30s", page.Cursor), &page); len(page.Matches) == 0 || len(page.Matches) > 2 {
			t.Fatalf("after %d matches: %+v", seen, page)
		}
	}
	contains(t, c.get(fmt.Sprintf("/v1/matches?after=%d&wait=20ms", page.Cursor)), `"matches":[]`)

	c.want(schemas.Deny, "s", "pay")
	c.await("the timeline marks the evidence", "/v1/timeline?agent=bot&session=s", `"outcomes":[],"evidence_for":["pay-after-leak"]`)
	timeline := c.get("/v1/timeline?agent=bot&session=s")
	contains(t, timeline, `"source":"log"`, `"notice"`, `"verdict":"deny"`, "REDACTED")
	lacks(t, timeline, awsKey)
	contains(t, c.get("/v1/timeline?agent=bot&session=s&limit=2"), `"more":true`)
	contains(t, c.get("/v1/timeline?agent=bot&session=none"), `"entries":[]`)

	c.await("the matches are counted", "/v1/patterns/wipe", `"matches":3,"shadow_matches":0,"errors":0,"hit_rate":0.6`)
	wantActivity(c, "daemon", operator.Point{Events: 5, Checks: 5, Refusals: 4})
}

const awsKey = "AKIA" + "IOSFODNN7QQQQQQQ"

func wantActivity(c client, source string, want operator.Point) {
	c.t.Helper()
	awaitActivity(c, source, want, true)
}

// A daemon has latencies only of the checks that it has judged since its start.
func awaitActivity(c client, source string, want operator.Point, hasLatencies bool) {
	c.t.Helper()
	cepdtest.Eventually(c.t, fmt.Sprintf("the activity adds up to %+v", want), func() bool {
		var activity struct {
			Source string
			Points []operator.Point
		}
		c.get("/v1/activity?since=1h", &activity)
		var sum operator.Point
		timed := false
		for _, p := range activity.Points {
			sum.Events, sum.Checks, sum.Asks, sum.Refusals = sum.Events+p.Events, sum.Checks+p.Checks, sum.Asks+p.Asks, sum.Refusals+p.Refusals
			timed = timed || p.P99 != nil && *p.P50 > 0 && *p.P99 >= *p.P50
		}
		return activity.Source == source && len(activity.Points) == 121 && (timed || !hasLatencies) && fmt.Sprint(sum) == fmt.Sprint(want)
	})
}
