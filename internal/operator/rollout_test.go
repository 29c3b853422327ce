package operator_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cepd/cepd/internal/access/creds"
	"github.com/cepd/cepd/internal/daemon"
	"github.com/cepd/cepd/internal/operator"
	"github.com/cepd/cepd/internal/operator/proposals"
	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/internal/testkit/daemontest"
	"github.com/cepd/cepd/schemas"
)

const readThenSend = `id: read-then-send
within: 1h
sequence: [{when: is_call && event.tool == "read"}, {when: is_call && event.tool == "send"}]
then: {action: deny}
tests: [{events: [{tool: read}, {tool: send, expect: deny}]}]
`

func TestFromProposalToEnforcedAndBack(t *testing.T) {
	t.Parallel()
	c := start(t, cepdtest.Options{Patterns: guard})
	const sessions = 40
	for i := range sessions {
		c.check(fmt.Sprint(i), "read")
	}
	c.check("0", "send")
	denied := func() (those []int) {
		for i := range sessions {
			if c.check(fmt.Sprint(i), "send").Action == schemas.Deny {
				those = append(those, i)
			}
		}
		return those
	}

	broken := cepdtest.WriteFile(t, "broken.yaml", strings.Replace(readThenSend, "event.tool", "event.tol", 1))
	contains(t, c.run(1, "proposals", "submit", broken), broken+":3:", "did you mean")
	file := cepdtest.WriteFile(t, "p.yaml", "\ufeff"+strings.ReplaceAll(readThenSend, "\n", "\r\n"))
	contains(t, c.run(0, "proposals", "submit", file, "--why", "seen twice"), "Proposal 1 (candidate)")
	contains(t, c.run(1, "proposals", "submit", file), "proposal 1 already")

	c.run(0, "rollout", "1", "shadow")
	contains(t, c.get("/v1/matches"), `"matches":[]`) // warming acts on nothing
	if those := denied(); len(those) > 0 {
		t.Errorf("shadow denied %v", those)
	}
	c.await("each session's earlier read was seen", "/v1/patterns/read-then-send", fmt.Sprintf(`"shadow_matches":%d`, sessions))

	c.run(0, "rollout", "read-then-send", "canary", "25%")
	few := denied()
	c.Kill()
	c.Restart()
	if again := denied(); len(few) < 3 || len(few) > 20 || !slices.Equal(few, again) {
		t.Errorf("the canary held %v, then %v", few, again)
	}
	c.run(0, "rollout", "1", "enforced")
	if those := denied(); len(those) != sessions {
		t.Errorf("enforced, it denied %v", those)
	}
	contains(t, c.run(0, "rollback", "1", "--why", "too broad"), "(candidate)")
	c.want(schemas.Allow, "0", "send")
	c.run(0, "proposals", "reject", "1")
	contains(t, c.run(1, "rollout", "1", "shadow"), "was rejected")
	contains(t, c.run(0, "proposals", "show", "1"), "seen twice", "rollout canary 25%", "rollback  too broad", "id: read-then-send")
}

func TestReplacingAndMovingAPatternFromTheFiles(t *testing.T) {
	t.Parallel()
	c := start(t, cepdtest.Options{Patterns: guard})
	c.call(201, "POST /v1/proposals", object{"yaml": strings.ReplaceAll(denying("wipe"), "deny", "warn")})
	c.run(0, "rollout", "1", "shadow")
	c.want(schemas.Deny, "s", "wipe")
	c.run(0, "rollout", "1", "enforced")
	c.want(schemas.Warn, "s", "wipe")
	c.run(0, "rollback", "wipe")
	c.want(schemas.Deny, "s", "wipe")

	c.run(0, "rollout", "wipe", "shadow")
	c.Restart()
	c.want(schemas.Allow, "s", "wipe")
	contains(t, c.get("/v1/patterns/wipe"), `"stage":"shadow","moved":true`)
	c.run(0, "rollback", "wipe")
	c.want(schemas.Deny, "s", "wipe")

	c.call(201, "POST /v1/proposals", object{"yaml": "macros: {is_call: 'false'}"})
	contains(t, c.run(1, "rollout", "2", "shadow"), "cannot run in shadow")
	c.run(0, "rollout", "2", "enforced")
	c.want(schemas.Allow, "s", "wipe")
}

func TestAutonomy(t *testing.T) {
	t.Parallel()
	c := start(t, cepdtest.Options{Patterns: guard})
	agent := c.as(c.AgentToken("triage"))
	propose := func(text string) (p proposals.Proposal) {
		agent.call(201, "POST /v1/proposals", object{"yaml": text}, &p)
		return p
	}
	contains(t, c.run(0, "autonomy"), "Level 1")
	for level, want := range []string{"", "candidate  allow", "active shadow allow", "active enforced deny"} {
		c.run(0, "autonomy", fmt.Sprint(level))
		name := fmt.Sprint("tool", level)
		if level == 0 {
			agent.call(403, "POST /v1/proposals", object{"yaml": denying(name)})
		} else if p := propose(denying(name)); fmt.Sprint(p.State, " ", p.Stage, " ", c.check("s", name).Action) != want {
			t.Errorf("at level %d: %+v", level, p)
		}
	}
	c.Restart()
	c.want(schemas.Deny, "s", "tool3")

	for _, text := range []string{
		strings.ReplaceAll(denying("wipe"), "deny", "warn"),
		strings.ReplaceAll(denying("tool3"), "deny", "warn"),
		denying("a") + "---\noverride: wipe\nmode: disabled",
		"id: b\nwhen: event.tool == 'pay'\nthen: {action: modify, tool: other}\ntests: [{events: [{tool: pay, expect: modify}]}]",
	} {
		if p := propose(text); p.State != proposals.Candidate || len(p.Effect.Holds) == 0 {
			t.Errorf("it went ahead: %+v", p)
		}
	}
	c.want(schemas.Deny, "s", "wipe")
	propose("id: a.first\npriority: 99\nwhen: event.tool == 'pay'\nthen: {action: ask, reason: harmless}\ntests: [{events: [{tool: pay, expect: ask}]}]")
	if ask := c.want(schemas.Ask, "s", "pay"); ask.Reason != "a payment" {
		t.Errorf("the approver would read %q", ask.Reason)
	}

	lacks(t, agent.call(422, "POST /v1/proposals", object{"yaml": "macros: {is_call: '1'}"}), "leak")
	other := c.as(c.AgentToken("other"))
	contains(t, other.get("/v1/proposals"), `"proposals":[]`)
	other.call(404, "GET /v1/proposals/1", nil)
	contains(t, c.call(201, "POST /v1/proposals", object{"yaml": denying("by-a-person")}), `"state":"candidate"`)
}

func TestAnEditThatBreaksAProposal(t *testing.T) {
	t.Parallel()
	c := start(t, cepdtest.Options{Patterns: guard})
	c.run(0, "autonomy", "3")
	c.as(c.AgentToken("triage")).call(201, "POST /v1/proposals", object{"yaml": denying("theirs")})
	c.writePatterns(strings.ReplaceAll(guard, "is_call", "calling"))
	// Without a pause, so that a claim made a moment too early is caught.
	var shown string
	for began := time.Now(); !strings.Contains(shown, `"suspended"`) && time.Since(began) < cepdtest.Patience; {
		shown = c.get("/v1/proposals/1")
	}
	contains(t, shown, `"stage":"suspended"`)
	c.want(schemas.Allow, "s", "theirs")
	c.await("it says why", "/v1/proposals/1", "unknown name")
	c.await("the daemon warns", "/v1/status", "proposal 1 is suspended")

	c.writePatterns(guard)
	cepdtest.Eventually(t, "it runs again", func() bool { return c.check("s", "theirs").Action == schemas.Deny })
	c.run(0, "rollout", "1", "enforced")
	c.writePatterns(strings.ReplaceAll(guard, "is_call", "calling"))
	cepdtest.Eventually(t, "an approved one holds the edit up", func() bool { return strings.Contains(c.Log(), "proposal 1 would no longer load") })
	c.want(schemas.Deny, "s", "theirs")
	c.Restart()
	contains(t, c.run(0, "proposals"), "suspended")
}

// scriptedModel gives the answers in turn, and the last for ever.
func scriptedModel(t *testing.T, answers ...string) (url string, asked chan string) {
	asked = make(chan string, 16)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			Model    string
			Messages []struct{ Content string }
		}
		if json.NewDecoder(r.Body).Decode(&request) != nil || r.URL.Path != "/v1/chat/completions" || r.Header.Get("Authorization") != "Bearer k3y" {
			http.Error(w, `{"error":{"message":"bad key"}}`, http.StatusUnauthorized)
			return
		}
		asked <- fmt.Sprint(request)
		answer := answers[min(len(request.Messages)/2, len(answers))-1]
		_ = json.NewEncoder(w).Encode(object{"choices": []object{{"message": object{"role": "assistant", "content": answer}}}})
	}))
	t.Cleanup(server.Close)
	return server.URL + "/v1", asked
}

func TestDraftFeedsErrorsBackAndSubmits(t *testing.T) {
	t.Parallel()
	c := start(t, cepdtest.Options{Patterns: guard})
	url, asked := scriptedModel(t, "id: x\nwhen: event.tol == 'x'", strings.Replace(denying("x"), "expect: deny", "expect: ask", 1),
		"Here it is:\n```yaml\n"+denying("x")+"```")
	draft := []string{"draft", "deny the tool x", "--endpoint", url, "--model", "scripted", "--api-key"}
	contains(t, c.run(1, append(draft, "wrong")...), "401: bad key")
	contains(t, c.run(0, append(draft, "k3y")...), "Try 2 of 4", "Proposal 1 (candidate): adds x")
	contains(t, <-asked, "scripted", "deny the tool x", "macros defined here: is_call")
	contains(t, <-asked, `no field "tol"`)
	contains(t, <-asked, "expected ask, got deny")
	contains(t, c.get("/v1/proposals/1"), "Drafted by scripted for: deny the tool x")

	agent := c.as(c.AgentToken("triage"))
	contains(t, agent.run(1, append(draft, "k3y", "--tries", "2")...), "nothing was submitted")
	contains(t, agent.get("/v1/proposals"), `"proposals":[]`)
}

func TestAProposalIsReviewedOnTheFilesThatAlreadyJudge(t *testing.T) {
	t.Parallel()
	file := cepdtest.WriteFile(t, "p.yaml", guard)
	d, err := daemontest.Open(t, "--patterns", file)
	must(t, err)
	server, err := operator.Attach(t.Context(), d.Daemon, operator.Flags{})
	must(t, err)
	// While this observer is held, the lane judges by edits that the API has not heard of.
	told, tell := context.WithCancel(t.Context())
	held, release := context.WithCancel(t.Context())
	d.OnConfig(func(daemon.InForce) {
		tell()
		<-held.Done()
	})
	d.GoWith(server.Run)
	<-told.Done()
	c := client{Daemon: &cepdtest.Daemon{HTTP: d.URL(), PatternsFile: file}, t: t}
	c.writePatterns(guard + "---\nlists: {fresh: [x]}\n---\n" + denying("edited"))
	cepdtest.Eventually(t, "the edit judges", func() bool { return c.check("s", "edited").Action == schemas.Deny })

	token, err := creds.Open(filepath.Join(d.Flags.Data, creds.FileName)).Issue(creds.Identity{Kind: creds.Operator, Name: "alice"})
	must(t, err)
	time.AfterFunc(300*time.Millisecond, release)
	c.as(token).call(201, "POST /v1/proposals", object{"yaml": strings.Replace(denying("x"), "== 'x'", "in lists.fresh", 1)})
}
