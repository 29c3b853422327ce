package operator_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/cepd/cepd/internal/operator"
	"github.com/cepd/cepd/internal/operator/proposals"
	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/internal/testkit/daemontest"
	"github.com/cepd/cepd/schemas"
)

// version is a text of the pattern p, whose reason tells which text judged.
func version(name, more string) string {
	return fmt.Sprintf("id: p\nwhen: event.tool == 'p' && event.check\nthen: {action: deny, reason: %s}\n%stests: [{events: [{tool: p, check: true, expect: deny}]}]\n", name, more)
}

// judging finds from checks alone at which stage each text of p acts.
func judging(c client, round int) map[string]string {
	const sessions = 24 // a canary of 50% then all but surely shows both sides
	var before, after struct {
		Matches []schemas.Outcome
		Cursor  uint64
	}
	c.get("/v1/matches?limit=1", &before)
	for i := range sessions {
		c.check(fmt.Sprint("s", i), "p")
	}
	c.check(fmt.Sprint("end", round), "end")
	cepdtest.Eventually(c.t, "the matches are stored", func() bool {
		return strings.Contains(c.get(fmt.Sprint("/v1/matches?limit=1000&after=", before.Cursor), &after), fmt.Sprintf(`"end%d"`, round))
	})
	enforced, stages := map[string]int{}, map[string]string{}
	for _, match := range after.Matches {
		if match.Mode == schemas.Enforce {
			enforced[match.Reason]++
		}
		stages[match.Reason] = cmp.Or(map[int]string{0: "shadow", sessions: "enforced"}[enforced[match.Reason]], "canary")
	}
	return stages
}

func TestEveryStageShownIsWhatJudges(t *testing.T) {
	t.Parallel()
	const marker = "id: end\nwhen: event.tool == 'end'\nthen: {action: log}\n---\n"
	seen := map[string]bool{}
	for seed := range uint64(3) {
		r := rand.New(rand.NewPCG(seed, 20))
		inFiles := "file0"
		c := start(t, cepdtest.Options{Patterns: marker + version(inFiles, "")})
		try := func(route string, body object) { // a refusal is as good as any other step
			data, _ := json.Marshal(body)
			daemontest.Request(t, "POST", c.HTTP+route, string(data), "Authorization", "Bearer "+c.token)
		}
		for i := 1; i <= 4; i++ {
			c.call(201, "POST /v1/proposals", object{"yaml": version(fmt.Sprint("v", i), map[int]string{4: "mode: disabled\n"}[i])})
		}
		for round := range 30 {
			number := 1 + r.IntN(4)
			step := []object{{"stage": "shadow"}, {"stage": "canary", "percent": 50}, {"stage": "enforced"}, {"stage": "enforced"}}[r.IntN(4)]
			switch roll := r.IntN(12); {
			case roll < 6:
				try(fmt.Sprintf("/v1/proposals/%d/rollout", number), step)
			case roll < 8:
				try(fmt.Sprintf("/v1/proposals/%d/rollback", number), nil)
			case roll == 8:
				try("/v1/patterns/p/rollout", step)
			case roll == 9:
				c.call(200, "POST /v1/patterns/p/restore", object{"version": []string{"files", fmt.Sprint("proposal:", number)}[r.IntN(2)]})
			default:
				inFiles = fmt.Sprint("file", round+1)
				c.writePatterns(marker + version(inFiles, "") + []string{"", "", "---\noverride: p\nmode: shadow\n"}[r.IntN(3)])
				c.await("the edit is in force", "/v1/patterns/p/versions", "reason: "+inFiles+"}")
			}
			truth := judging(c, round)
			agree := func(where, text, shown string) {
				seen[shown] = true
				if want := truth[text]; want != shown && (want != "" || !slices.Contains([]string{"", "candidate", "superseded", "disabled"}, shown)) {
					t.Fatalf("seed %d, round %d: %s shows %s as %q, but the checks found %v", seed, round, where, text, shown, truth)
				}
			}
			var list struct{ Proposals []proposals.Proposal }
			c.get("/v1/proposals", &list)
			for _, p := range list.Proposals {
				agree("the list of proposals", fmt.Sprint("v", p.ID), p.Stage)
			}
			var history operator.History
			c.get("/v1/patterns/p/versions", &history)
			for _, v := range history.Versions {
				agree("the history", map[bool]string{true: inFiles, false: fmt.Sprint("v", v.Proposal)}[v.Proposal == 0], v.State)
			}
			var inForce operator.Patterns
			c.get("/v1/patterns", &inForce)
			for _, p := range inForce.Patterns[1:] {
				agree("the list of patterns", map[bool]string{true: inFiles, false: fmt.Sprint("v", p.Proposal)}[p.Proposal == 0], p.Stage)
			}
		}
	}
	for _, stage := range []string{"shadow", "canary", "enforced", "superseded", "disabled"} {
		if !seen[stage] {
			t.Errorf("no round reached %s", stage)
		}
	}
}

func TestTheVersionLastEnforcedJudges(t *testing.T) {
	t.Parallel()
	c := start(t, cepdtest.Options{Patterns: guard})
	judges := func(text string) {
		t.Helper()
		if got := c.want(schemas.Deny, "s", "p").Reason; got != text {
			t.Fatalf("%s judges, want %s", got, text)
		}
	}
	for i := 1; i <= 3; i++ {
		c.call(201, "POST /v1/proposals", object{"yaml": version(fmt.Sprint("v", i), "")})
		c.run(0, "rollout", fmt.Sprint(i), map[bool]string{true: "shadow", false: "enforced"}[i == 2])
	}
	judges("v3")
	contains(t, c.run(0, "proposals", "show", "2"), "-then: {action: deny, reason: v3}", "+then: {action: deny, reason: v2}")
	lacks(t, c.get("/v1/patterns/p.proposal-2"), `id: p.proposal-2`)
	c.run(0, "rollout", "2", "enforced")
	judges("v2")
	contains(t, c.run(0, "proposals", "show", "3"), "superseded", "p is judged by the text in proposal 2")
	c.run(0, "history", "p", "--restore", "proposal:1")
	judges("v1")
	contains(t, c.run(0, "history", "p", "--diff", "proposal:1,proposal:3"), "+then: {action: deny, reason: v3}")
	c.Stop()
	c.Restart()
	judges("v1")
}

func TestAnEditBeneathAProposalIsAnnounced(t *testing.T) {
	t.Parallel()
	c := start(t, cepdtest.Options{Patterns: version("file", "")})
	c.call(201, "POST /v1/proposals", object{"yaml": version("v1", "")})
	c.run(0, "rollout", "1", "enforced")
	c.writePatterns(version("edited", ""))
	c.await("the status warns", "/v1/status", "edited, to no effect: proposal 1 replaces it")
	c.run(0, "history", "p", "--restore", "files")
	if got := c.want(schemas.Deny, "s", "p").Reason; got != "edited" {
		t.Errorf("%s judges", got)
	}
	c.await("the warning ends", "/v1/status", `"warnings":[]`)
}

func TestAReplacementKeepsTheExemptions(t *testing.T) {
	t.Parallel()
	c := start(t, cepdtest.Options{Patterns: version("file", "") + "---\noverride: '*'\nunless: event.session == 'by-glob'\n---\noverride: p\nunless: event.session == 'by-id'"})
	const odd = `it's "odd" \ é`
	c.call(200, "POST /v1/patterns/p/exemptions", object{"session": odd, "for": "1h"})
	c.call(400, "POST /v1/patterns/p/exemptions", object{"for": "1h"})
	contains(t, c.get("/v1/patterns/p"), `"source":"proposal:1"`, `"until":"`, `'by-glob'`)
	c.call(201, "POST /v1/proposals", object{"yaml": version("v2", "")})
	for _, step := range []object{{"stage": "canary", "percent": 99}, {"stage": "enforced"}} {
		c.call(200, "POST /v1/proposals/2/rollout", step)
		for _, session := range []string{"by-glob", "by-id", odd} {
			c.want(schemas.Allow, session, "p")
			events := []object{{"tool": "p", "check": true, "session": session}}
			contains(t, c.call(200, "POST /v1/try", object{"yaml": version("v3", ""), "events": events, "alone": true}), `"action":"allow"`)
		}
		c.want(schemas.Deny, "other", "p")
	}
}

func TestOfTwoAnswersAtOnceOneIsEntered(t *testing.T) {
	t.Parallel()
	alice := start(t, cepdtest.Options{Patterns: guard})
	bob := alice.as(alice.OperatorToken("bob"))
	for round := range 10 {
		ask := alice.want(schemas.Ask, fmt.Sprint("s", round), "pay")
		var both sync.WaitGroup
		for verb, c := range map[string]client{"approve": alice, "refuse": bob} {
			both.Go(func() {
				daemontest.Request(t, "POST", c.HTTP+"/v1/approvals/"+ask.ID+"/"+verb, "", "Authorization", "Bearer "+c.token)
			})
		}
		both.Wait()
		var ended struct{ Answer schemas.Outcome }
		alice.get(fmt.Sprintf("/v1/answers?agent=bot&session=s%d&position=%d", round, ask.Position), &ended)
		if entries := alice.ledger("approval:" + ask.ID); len(entries) != 1 || entries[0].Who != "operator:"+ended.Answer.Operator {
			t.Fatalf("the agent heard from %q, and the ledger has %+v", ended.Answer.Operator, entries)
		}
	}
	ask := alice.want(schemas.Ask, "overruled", "pay")
	alice.check("overruled", "leak")
	alice.call(200, "POST /v1/approvals/"+ask.ID+"/approve", nil)
	if entries := alice.ledger("approval:" + ask.ID); len(entries) != 2 || entries[0].Action != "void" {
		t.Errorf("an approval that a denial outweighed left %+v", entries)
	}
}

func TestSlipsAreNamedAsSlips(t *testing.T) {
	t.Parallel()
	c := start(t, cepdtest.Options{Patterns: guard})
	c.check("s1", "read")
	contains(t, c.run(1, "sessions", "terminate", "bot", "sl"), "has not seen bot/sl")
	c.run(0, "sessions", "terminate", "bot", "later", "--unseen")
	c.want(schemas.Terminate, "later", "read")
	c.call(200, "POST /v1/sessions/terminate", object{"agent": "bot", "session": "s1", "why": strings.Repeat("误", 700)})
	tooLong := c.call(400, "POST /v1/sessions/release", object{"agent": "bot", "session": "s1", "why": strings.Repeat("误", 2001)})
	if want := `{"error":"the note is over the limit of 2000 characters"}`; strings.TrimSpace(tooLong) != want {
		t.Errorf("got %s", tooLong)
	}
	head := c.ledger("")[0].Hash
	c.run(0, "ledger", "verify", "--head", " "+strings.ToUpper(head))
	for _, typo := range []string{head[1:], head[1:] + "0"} {
		said := c.run(1, "ledger", "verify", "--head", typo)
		contains(t, said, "mistyped")
		lacks(t, said, "rewritten")
	}
}

func TestRolesAndTokensThatEnd(t *testing.T) {
	t.Parallel()
	admin := start(t, cepdtest.Options{Patterns: guard})
	issue := func(args ...string) client {
		return admin.as(strings.TrimSpace(cepdtest.Run(t, admin.Command("cepd", append([]string{"creds", "operator"}, args...)...)).Stdout))
	}
	viewer, approver := issue("vi", "--role", "viewer"), issue("ap", "--role", "approver", "--expires", "1h")
	ask := "/v1/approvals/" + admin.want(schemas.Ask, "s", "pay").ID
	viewer.get(ask)
	viewer.call(403, "GET "+ask+"?reveal=true", nil)
	viewer.call(403, "POST "+ask+"/approve", nil)
	viewer.call(403, "POST /v1/proposals", object{"yaml": denying("x")})
	approver.call(200, "POST "+ask+"/approve", nil)
	approver.call(201, "POST /v1/proposals", object{"yaml": denying("x")})
	contains(t, approver.call(403, "POST /v1/proposals/1/rollout", object{"stage": "enforced"}), "needs the role admin")
	approver.call(403, "POST /v1/erasures", object{"user": "ann"})
	contains(t, issue("late", "--expires", "0s").call(401, "GET /v1/status", nil), "expired")

	admin.Stop()
	brief, _, _ := strings.Cut(issue("brief").token, ".")
	admin.run(0, "creds", "revoke", "brief")
	admin.Restart()
	admin.await("the revocation is entered", "/v1/ledger?q=brief", `"revoke"`)
	if entries := admin.ledger("token:" + brief); len(entries) != 2 || strings.Contains(entries[1].Detail, "sha256") {
		t.Errorf("the ledger has %+v", entries)
	}
}
