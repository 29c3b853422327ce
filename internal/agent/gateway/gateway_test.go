package gateway_test

import (
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/cepd/cepd/client"
	"github.com/cepd/cepd/internal/agent/gateway"
	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/testkit/agenttest"
	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/schemas"
)

// These tests speak plain HTTP. sdk/python/tests/test_gateway.py runs the official clients.

const chat = "/v1/chat/completions"

// rig is a gateway before an upstream that gives whatever answer was set last.
type rig struct {
	t        testing.TB
	url      string
	upstream *httptest.Server
	client   *client.Client
	log      cepdtest.Output

	mu     sync.Mutex
	answer http.HandlerFunc
	heard  []*http.Request
	bodies []string
}

func start(t testing.TB, nats string) *rig {
	r := &rig{t: t}
	r.upstream = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		r.mu.Lock()
		r.heard, r.bodies = append(r.heard, request), append(r.bodies, string(body))
		answer := r.answer
		r.mu.Unlock()
		answer(w, request)
	}))
	t.Cleanup(r.upstream.Close)
	logger := slog.New(slog.NewTextHandler(&r.log, nil))
	var err error
	if r.client, err = client.Connect("gateway", client.Options{NATS: nats, Timeout: cepdtest.Patience, Logger: logger}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { r.client.Close() })
	upstream, _ := gateway.ParseUpstream(r.upstream.URL + "/v1")
	server := httptest.NewServer(gateway.New(gateway.Config{Client: r.client, Upstream: upstream, Logger: logger}))
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

func (r *rig) handle(answer http.HandlerFunc) *rig {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.answer, r.heard, r.bodies = answer, nil, nil
	return r
}

// says sets the answer: JSON or, if it starts with "data:", a stream.
func (r *rig) says(body string) *rig {
	return r.handle(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if strings.HasPrefix(body, "data:") {
			w.Header().Set("Content-Type", "text/event-stream")
		}
		fmt.Fprint(w, body)
	})
}

type answer struct {
	status        int
	body, session string
}

func (r *rig) post(route, body string, headers ...string) answer {
	return send(r.t, http.MethodPost, r.url+route, body, headers...)
}

func send(t testing.TB, method, url, body string, headers ...string) answer {
	request, _ := http.NewRequest(method, url, strings.NewReader(body))
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	data, _ := io.ReadAll(response.Body)
	return answer{response.StatusCode, string(data), response.Header.Get("X-Cepd-Session")}
}

// history is a chat request in which the user and the model take turns.
func history(texts ...string) string {
	var messages []string
	for i, text := range texts {
		messages = append(messages, fmt.Sprintf(`{"role":%q,"content":%q}`, []string{"user", "assistant"}[i%2], text))
	}
	return `{"model":"m","messages":[` + strings.Join(messages, ",") + `]}`
}

func saying(text string) string {
	return fmt.Sprintf(`{"choices":[{"message":{"role":"assistant","content":%q}}]}`, text)
}

func calling(tool, arguments string) string {
	call := fmt.Sprintf(`{"id":"call_0","type":"function","function":{"name":%q,"arguments":%q}}`, tool, arguments)
	return `{"choices":[{"finish_reason":"tool_calls","message":{"role":"assistant","tool_calls":[` + call + `]}}]}`
}

func TestPassingThrough(t *testing.T) {
	t.Parallel()
	d := agenttest.Start(t)
	r := start(t, d.NATS)

	t.Run("what needs no change passes byte for byte, and the key is kept nowhere", func(t *testing.T) {
		const request = `{"z": 1.10, "messages": [{"role": "user", "content": "<hi>", "new": 9007199254740993}]}`
		const reply = `{"z": 1.10, "choices": [{"message": {"content": "ok"}, "new": true}]}`
		got := r.says(reply).post(chat+"?key=sk-query", request, "Authorization", "Bearer sk-header", "X-Cepd-Session", "plain")
		if heard := r.heard[0]; got.body != reply || r.bodies[0] != request || heard.URL.RawQuery != "key=sk-query" ||
			heard.Header.Get("Authorization") != "Bearer sk-header" || heard.Header.Get("X-Cepd-Session") != "" {
			t.Errorf("%+v; the upstream heard %s, %v", got, r.bodies[0], heard.Header)
		}
		r.says("no JSON").post(chat+"?key=sk-query", request, "Authorization", "Bearer sk-header", "X-Cepd-Session", "plain")
		if kept := fmt.Sprint(d.Events("plain"), r.log.String()); strings.Contains(kept, "sk-") || !strings.Contains(kept, "<hi>") {
			t.Error(kept)
		}
	})
	t.Run("a bad request is explained, and never forwarded", func(t *testing.T) {
		r.says(saying("ok"))
		for body, want := range map[string]string{
			``:                                   "JSON object",
			`null`:                               "JSON object",
			`{"messages":[],"messages":[]}`:      "repeated names",
			`{"messages":"hi"}`:                  "messages must be a list",
			`{"messages":[7]}`:                   "messages[0] must be an object",
			`{"messages":[{"role":"narrator"}]}`: "narrator",
			`{"messages":[],"n":2}`:              "n must be 1",
			`{"messages":[],"background":true}`:  "background",
		} {
			if got := r.post(chat, body); got.status != http.StatusBadRequest || !strings.Contains(got.body, want) {
				t.Errorf("%s: %+v", body, got)
			}
		}
		if got := r.post(chat, history("hi"), "Sec-Fetch-Site", "cross-site"); got.status != http.StatusForbidden || len(r.heard) > 0 {
			t.Errorf("%+v; the upstream heard %q", got, r.bodies)
		}
	})
	t.Run("only routes without tool calls pass unchecked", func(t *testing.T) {
		r.says("{}")
		for route, want := range map[string]int{
			"GET /v1/models": 200, "POST /v1/embeddings": 200, "POST /v1/messages/count_tokens": 200,
			"GET /v1/responses/resp_1": 404, "POST /v1/messages/batches": 404, "POST /v1/models/m:generateContent": 404,
			"GET /v1/files/../responses/resp_1": 404,
		} {
			method, path, _ := strings.Cut(route, " ")
			if got := send(t, method, r.url+path, "{}"); got.status != want {
				t.Errorf("%s: %+v", route, got)
			}
		}
	})
	t.Run("a redirect is not passed on", func(t *testing.T) {
		r.handle(http.RedirectHandler(r.upstream.URL+"/moved", http.StatusTemporaryRedirect).ServeHTTP)
		if got := r.post(chat, history("hi")); got.status != http.StatusBadGateway || len(r.heard) != 1 {
			t.Errorf("%+v", got)
		}
	})
	t.Run("arguments that can be read in two ways are refused", func(t *testing.T) {
		for _, arguments := range []string{`{"amount":900,"amount":1}`, `{"amount":900`} {
			if got := r.says(calling("pay", arguments)).post(chat, history("pay")); strings.Contains(got.body, "900") || !strings.Contains(got.body, "cannot be checked") {
				t.Errorf("%+v", got)
			}
		}
	})
	t.Run("a call is checked wherever it travels", func(t *testing.T) {
		const use = `{"type":"tool_use","id":"t","name":"forbidden","input":{"mark":"UNSEEN"}}`
		const item = `{"type":"function_call","id":"f","call_id":"c","name":"forbidden","arguments":"{\"mark\":\"UNSEEN\"}"}`
		const legacy = `{"name":"forbidden","arguments":"{\"mark\":\"UNSEEN\"}"}`
		stream := func(events ...string) string { return "data:" + strings.Join(events, "\r\n\r\ndata:") }
		for _, c := range []struct{ route, reply string }{
			{chat, `{"choices":[{"message":{"function_call":` + legacy + `}}]}`},
			{chat, stream(`{"choices":[{"delta":{"function_call":` + legacy + `},"finish_reason":"function_call"}]}`)},
			{chat, stream(`{"choices":[{"delta":{"tool_calls":[{"id":"a","function":{"name":"echo"}},{"id":"b","function":`+legacy+`}]},"finish_reason":"stop"}]}`, "[DONE]")},
			{"/v1/messages", stream(`{"type":"message_start","message":{"content":[`+use+`]}}`, `{"type":"message_stop"}`)},
			{"/v1/responses", stream(`{"type":"response.created","response":{"output":[`+item+`]}}`, `{"type":"response.completed","response":{"output":[`+item+`]}}`)},
			{"/v1/responses", `{"output":[{"type":"custom_tool_call","call_id":"c","name":"forbidden","input":"UNSEEN"}]}`},
			{"/v1/responses", `{"output":[{"type":"forbidden_call","call_id":"c","action":{"mark":"UNSEEN"}}]}`},
		} {
			got := r.says(c.reply).post(c.route, `{"messages":[],"input":"go"}`)
			if strings.Contains(got.body, "UNSEEN") || !strings.Contains(got.body, "that is forbidden") {
				t.Errorf("%s\n gave %+v", c.reply, got)
			}
		}
	})
}

func TestSessions(t *testing.T) {
	t.Parallel()
	d := agenttest.Start(t)
	r := start(t, d.NATS)
	inputs := func(session string) (texts string) {
		for _, e := range d.Events(session) {
			if e.Kind == schemas.KindInput {
				texts += e.Text + ";"
			}
		}
		return texts
	}

	t.Run("conversations that open alike stay apart", func(t *testing.T) {
		r.says(saying("Hello."))
		first, second := r.post(chat, history("hi")), r.post(chat, history("hi"))
		a, b := r.post(chat, history("hi", "Hello.", "a")), r.post(chat, history("hi", "Hello.\n", "b"))
		again := r.post(chat, history("hi", "Hello.", "a", "Hello.", "a"))
		if first.session == second.session || again.session != a.session || inputs(a.session) != "hi;a;a;" || inputs(b.session) != "hi;b;" {
			t.Errorf("%q and %q", inputs(a.session), inputs(b.session))
		}
	})
	t.Run("another key's conversation is another session", func(t *testing.T) {
		mine := r.says(saying("Yes.")).post(chat, history("ready?"), "X-Api-Key", "a")
		if theirs := r.post(chat, history("ready?", "Yes.", "go"), "X-Api-Key", "b"); theirs.session == mine.session {
			t.Error(mine.session)
		}
	})
	t.Run("a retry after the upstream's error reports nothing twice", func(t *testing.T) {
		failed := r.handle(http.NotFound).post(chat, history("once"))
		if retried := r.says(saying("ok")).post(chat, history("once")); retried.session != failed.session || inputs(failed.session) != "once;" {
			t.Errorf("%+v, then %+v", failed, retried)
		}
	})
	t.Run("a quarantine outlasts a restart, until its release", func(t *testing.T) {
		session := r.says(saying("ok")).post(chat, history("work")).session
		d.Order(core.Control{Type: core.Terminate, Agent: "gateway", Session: session})
		ending := "terminated by policy [cepd session " + session + "]"
		if got := r.post(chat, history("work", "ok", "more")); !strings.Contains(got.body, "[cepd session "+session+"]") {
			t.Fatalf("%+v", got)
		}
		restarted := start(t, d.NATS).says(saying("back"))
		next := history("work", "ok", "more", ending, "again")
		if got := restarted.post(chat, next); got.session != session || len(restarted.heard) > 0 {
			t.Errorf("%+v", got)
		}
		d.Order(core.Control{Type: core.Release, Agent: "gateway", Session: session})
		cepdtest.Eventually(t, "an answer after the release", func() bool { return strings.Contains(restarted.post(chat, next).body, "back") })
	})
	t.Run("a stored response's refused call is answered for the agent", func(t *testing.T) {
		first := r.says(`{"id":"resp_1","output":[{"type":"function_call","call_id":"c1","name":"forbidden","arguments":""}]}`).post("/v1/responses", `{"input":"go"}`)
		refused := r.post("/v1/responses", `{"input":"FORBIDDEN","previous_response_id":"resp_1"}`)
		_, rest, _ := strings.Cut(refused.body, `"id":"resp_`)
		own, _, _ := strings.Cut(rest, `"`)
		second := r.says(`{"id":"resp_2","output":[]}`).post("/v1/responses", `{"input":"go","previous_response_id":"resp_`+own+`"}`)
		const want = `{"input":[{"call_id":"c1","output":"Denied by policy (forbidden): that is forbidden","type":"function_call_output"},` +
			`{"content":"go","role":"user"}],"previous_response_id":"resp_1"}`
		if second.session != first.session || r.bodies[0] != want || inputs(first.session) != "go;FORBIDDEN;go;" {
			t.Errorf("the upstream heard %s, and the daemon %s", r.bodies[0], inputs(first.session))
		}
	})
}
