package daemon_test

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/cepd/cepd/internal/testkit/agenttest"
	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/internal/testkit/daemontest"
)

const traceID = "5b8efff798038103d269b633813fc60c"

func attributes(pairs ...string) string {
	var list []string
	for pair := range slices.Chunk(pairs, 2) {
		list = append(list, fmt.Sprintf(`{"key":%q,"value":{"stringValue":%q}}`, pair[0], pair[1]))
	}
	return `"attributes":[` + strings.Join(list, ",") + `]`
}

func span(second int, pairs ...string) string {
	return fmt.Sprintf(`{"traceId":%q,"spanId":"%016d","startTimeUnixNano":"%d000000000","endTimeUnixNano":"%[3]d500000000",%s}`,
		traceID, second, 1_700_000_000+second, attributes(pairs...))
}

func toolSpan(second int, tool string) string {
	return span(second, "gen_ai.operation.name", "execute_tool", "gen_ai.tool.name", tool, "gen_ai.tool.call.id", tool, "gen_ai.tool.call.result", "Ada")
}

func sendSpans(t *testing.T, d agenttest.Daemon, spans ...string) {
	t.Helper()
	body := `{"resourceSpans":[{"resource":{` + attributes("service.name", "bot") + `},"scopeSpans":[{"spans":[` + strings.Join(spans, ",") + `]}]}]}`
	if status, answer := sendTelemetry(t, d, "/v1/traces", "application/json", body); status != http.StatusOK || strings.Contains(answer, "rejected") {
		t.Fatal(status, answer)
	}
}

func sendTelemetry(t *testing.T, d agenttest.Daemon, route, form, body string) (int, string) {
	t.Helper()
	response, err := http.Post(d.HTTP+route, form, strings.NewReader(body))
	must(t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	must(t, err)
	return response.StatusCode, string(answer)
}

func awaitStory(t *testing.T, d agenttest.Daemon, session string, want ...string) {
	t.Helper()
	var story []string
	cepdtest.Eventually(t, "the events reach the log", func() bool {
		story = nil
		for _, e := range d.Events(session) {
			story = append(story, strings.Join(strings.Fields(fmt.Sprint(e.Kind, " ", e.Tool, " ", e.Text)), " "))
			if e.Attrs["late"] == true {
				story[len(story)-1] += " (late)"
			}
		}
		return len(story) >= len(want)
	})
	if !slices.Equal(story, want) {
		t.Errorf("got %q, want %q", story, want)
	}
}

func TestSpansAreOrderedAndCountedOnceThoughTheDaemonDies(t *testing.T) {
	t.Parallel()
	d := agenttest.StartWith(t, cepdtest.Options{Patterns: agenttest.Policy, Args: []string{"--otlp-hold=1h"}})
	const asked, called = `{"role":"user","parts":[{"type":"text","content":"Go"}]}`, `{"role":"assistant","parts":[{"type":"tool_call","id":"Read","name":"Read"}]}`
	sendSpans(t, d, toolSpan(4, "WebFetch"))
	sendSpans(t, d, toolSpan(2, "Read"), toolSpan(4, "WebFetch"), span(9, "http.route", "/"))
	sendSpans(t, d,
		span(3, "gen_ai.input.messages", `[`+asked+`,`+called+`,{"role":"tool","parts":[{"type":"tool_call_response","id":"Read","response":"Ada"}]}]`),
		span(1, "gen_ai.conversation.id", "talk", "gen_ai.input.messages", `[`+asked+`]`, "gen_ai.output.messages", `[`+called+`]`))
	d.Kill()

	d = agenttest.StartWith(t, cepdtest.Options{Patterns: agenttest.Policy, Data: d.Data, Args: []string{"--otlp-hold=0"}})
	story := []string{"input Go", "tool_call Read", "tool_result Read Ada", "tool_call WebFetch", "tool_result WebFetch Ada"}
	awaitStory(t, d, "talk", story...)
	cepdtest.Eventually(t, "the session is told to stop", func() bool {
		return daemontest.Metric(t, d.HTTP, `cepd_commands_total{action="terminate"}`) == 1
	})

	sendSpans(t, d, toolSpan(2, "Read"), toolSpan(0, "Grep"))
	awaitStory(t, d, "talk", append(story, "tool_call Grep (late)", "tool_result Grep Ada (late)")...)
	if late := daemontest.Metric(t, d.HTTP, `cepd_otlp_events_total{result="late"}`); late != 2 {
		t.Errorf("%v events are counted as late", late)
	}
}

func TestLogRecordsOfTheOlderConventionsAreRead(t *testing.T) {
	t.Parallel()
	d := agenttest.StartWith(t, cepdtest.Options{Patterns: agenttest.Policy, Args: []string{"--otlp-hold=0"}})
	var records []string
	for i, record := range [][2]string{
		{"gen_ai.user.message", `{"content":"Go"}`},
		{"gen_ai.choice", `{"message":{"tool_calls":[{"id":"1","function":{"name":"Read","arguments":"{}"}}]}}`},
		{"gen_ai.tool.message", `{"id":"1","content":"Ada"}`},
	} {
		records = append(records, fmt.Sprintf(`{"traceId":%q,"timeUnixNano":"%d","eventName":%q,"body":{"stringValue":%q}}`, traceID, i+1, record[0], record[1]))
	}
	logs := `"scopeLogs":[{"logRecords":[` + strings.Join(records, ",") + `]}]}]}`
	sendTelemetry(t, d, "/v1/logs", "application/json", `{"resourceLogs":[{"resource":{`+attributes("service.name", "bot")+`},`+logs)
	awaitStory(t, d, traceID, "input Go", "tool_call Read", "tool_result Ada")

	for _, c := range []struct {
		form, body string
		status     int
		want       string
	}{
		{"application/json", `{"resourceLogs":[{` + logs, http.StatusOK, "it needs a service.name"},
		{"application/json", `{"resourceLogs":3}`, http.StatusBadRequest, "unexpected token"},
		{"application/x-protobuf", "\xff\xff", http.StatusBadRequest, "invalid wire-format"},
		{"text/plain", "", http.StatusUnsupportedMediaType, "Content-Type"},
	} {
		if status, answer := sendTelemetry(t, d, "/v1/logs", c.form, c.body); status != c.status || !strings.Contains(answer, c.want) {
			t.Errorf("%.40s: %d %s", c.body, status, answer)
		}
	}
}
