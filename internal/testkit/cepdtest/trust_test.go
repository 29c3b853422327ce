package cepdtest_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/schemas"
)

const stopPattern = `
id: stop
when: event.kind == "tool_call" && event.tool == "wipe"
then: {action: terminate}
`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func call(agent, id, tool string) string {
	return fmt.Sprintf(`{"agent":%q,"session":"s","id":%q,"kind":"tool_call","tool":%q,"check":true}`, agent, id, tool)
}

// next also holds the outcome to its JSON Schema.
func next(t *testing.T, subscription *nats.Subscription) (outcome schemas.Outcome) {
	t.Helper()
	data := must(subscription.NextMsg(cepdtest.Patience)).Data
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("outcome.json", must(jsonschema.UnmarshalJSON(strings.NewReader(schemas.OutcomeJSONSchema)))); err != nil {
		t.Fatal(err)
	}
	if err := compiler.MustCompile("outcome.json").Validate(must(jsonschema.UnmarshalJSON(strings.NewReader(string(data))))); err != nil {
		t.Errorf("%s: %v", data, err)
	}
	if err := json.Unmarshal(data, &outcome); err != nil {
		t.Fatal(err)
	}
	return outcome
}

func send(conn *nats.Conn, agent, body string) {
	must(conn.Request(schemas.EventSubject(agent, "s"), []byte(body), cepdtest.Patience))
}

func TestEventDressedAsAServerStatusDoesNotStopTheDaemon(t *testing.T) {
	d := cepdtest.Start(t, cepdtest.Options{Patterns: stopPattern})
	conn := d.Connect("")
	verdicts := must(conn.SubscribeSync("cep.verdicts.a.s"))
	for _, header := range []nats.Header{
		{"Status": {"409"}, "Description": {"Consumer Deleted"}}, {"Status": {"100"}}, {"Status": {"404"}}, {"Status": {"503"}},
	} {
		must(conn.RequestMsg(&nats.Msg{Subject: "cep.events.b.s", Header: header}, cepdtest.Patience))
	}
	send(conn, "a", call("a", "1", "read"))
	if got := next(t, verdicts); got.Action != schemas.Allow {
		t.Errorf("got %+v", got)
	}
}

func TestBodyCannotSpeakForAnotherAgentOrForTheDaemon(t *testing.T) {
	d := cepdtest.Start(t, cepdtest.Options{Patterns: stopPattern})
	watcher, alice := d.Connect(""), d.Connect(d.AgentToken("alice"))
	verdicts := must(watcher.SubscribeSync("cep.verdicts.bob.s"))
	send(watcher, "bob", `{"agent":"bob","session":"s","kind":"input"}`)
	send(alice, "alice", call("bob", "forged", "wipe"))
	send(alice, "alice", `{"v":1,"type":"terminate","agent":"bob","session":"s"}`)
	send(watcher, "bob", call("bob", "own", "read"))
	if got := next(t, verdicts); got.EventID != "own" || got.Action != schemas.Allow {
		t.Errorf("bob got %+v", got)
	}
}

func TestCommandOutlivesACrashForAnAgentThatWasAway(t *testing.T) {
	d := cepdtest.Start(t, cepdtest.Options{Patterns: stopPattern})
	conn := d.Connect("", nats.NoReconnect())
	commands, matches := must(conn.SubscribeSync("cep.control.a.s")), must(conn.SubscribeSync("cep.matches.stop"))
	send(conn, "a", call("a", "1", "wipe"))
	sent, _ := next(t, commands), next(t, matches)
	d.Kill()
	d.Restart()

	conn = d.Connect(d.AgentToken("a"))
	answers := must(conn.SubscribeSync(schemas.MissedSubject("a", "s")))
	if err := conn.Publish(schemas.ResumeSubject("a", "s"), []byte(`{"id":"r"}`)); err != nil {
		t.Fatal(err)
	}
	var missed schemas.Missed
	if err := json.Unmarshal(must(answers.NextMsg(cepdtest.Patience)).Data, &missed); err != nil || len(missed.Outcomes) != 1 || missed.Outcomes[0].ID != sent.ID {
		t.Errorf("missed %+v, %v; want only %s", missed, err, sent.ID)
	}
}

func TestHTTPHoldsAnAgentToItsTokenOverTLS(t *testing.T) {
	cert, key := cepdtest.Certificate(t)
	d := cepdtest.Start(t, cepdtest.Options{Patterns: stopPattern, Args: []string{"--require-credentials", "--tls-cert", cert, "--tls-key", key}})
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(must(os.ReadFile(cert)))
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	defer client.CloseIdleConnections()
	post := func(route, token, body string, wantStatus int) string {
		t.Helper()
		request := must(http.NewRequestWithContext(t.Context(), http.MethodPost, d.HTTP+route, strings.NewReader(body)))
		if token != "" {
			request.Header.Set("Authorization", "Bearer "+token)
		}
		response, err := client.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		answer := string(must(io.ReadAll(response.Body)))
		if response.StatusCode != wantStatus {
			t.Errorf("%s of %s: status %d, want %d: %s", route, body, response.StatusCode, wantStatus, answer)
		}
		return answer
	}

	alice, bob, olga := d.AgentToken("alice"), d.AgentToken("bob"), d.OperatorToken("olga")
	for _, route := range []string{"/v1/events", "/v1/check"} {
		post(route, "", call("bob", "1", "wipe"), http.StatusUnauthorized)
		post(route, alice, call("bob", "2", "wipe"), http.StatusForbidden)
		post(route, olga, call("bob", "3", "wipe"), http.StatusForbidden)
	}
	if answer := post("/v1/check", bob, call("bob", "4", "read"), http.StatusOK); !strings.Contains(answer, `"allow"`) {
		t.Errorf("bob got %s", answer)
	}

	cmd := d.Command("emit", "--agent", "bob", "--session", "s", "--tool", "read", "--check")
	cmd.Env = append(cmd.Env, "CEPD_TOKEN="+bob, "CEPD_CA="+cert)
	if result := cepdtest.Run(t, cmd); result.Status != 0 {
		t.Errorf("emit over TLS: %+v", result)
	}
	cepdtest.Run(t, d.Command("cepd", "creds", "revoke", "bob"))
	post("/v1/check", bob, call("bob", "5", "read"), http.StatusUnauthorized)
	for _, token := range []string{alice, bob, olga} {
		if _, secret, _ := strings.Cut(token, "."); strings.Contains(d.Log(), secret) {
			t.Error("a token is in the log")
		}
	}
}
