package core

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/cepd/cepd/internal/inspect/flow"
	"github.com/cepd/cepd/schemas"
)

const reviewed = `
{id: doubt, title: A send, review: optional, when: 'event.tool == "send"', then: {action: ask, reason: A send.}}
---
{id: extra, review: required, when: 'event.tool == "post"', then: {action: ask}}
---
{id: cap, when: 'event.args.?n.orValue(0) > 9', then: {action: modify, args: {n: "9"}}}
---
{id: person, when: 'has(event.args.person)', then: {action: ask}}
---
{id: deny, review: optional, when: 'has(event.args.deny)', then: {action: deny}}
---
{id: redirect, review: optional, when: 'has(event.args.redirect)', then: {action: redirect, to: desk}}
---
{id: terminate, review: optional, when: 'has(event.args.terminate)', then: {action: terminate}}
---
{id: frozen, within: 1h, sequence: [{when: 'event.tool == "freeze"'}, {when: 'event.tool == "send"'}], then: {action: deny}}
---
{id: audit, within: 1h, sequence: [{when: 'event.tool == "audit"'}, {when: 'event.tool == "send"'}], then: {action: ask}}
---
{id: sent, within: 1h, sequence: [{when: 'event.tool == "send"'}, {when: 'event.tool == "done"'}], then: {action: log}}
---
{id: vouched, when: 'event.tool == "probe" && provenance("kim@x.test").user', then: {action: log}}
`

const (
	doubted      = "match ask doubt, verdict ask doubt"
	clearedCall  = "verdict allow doubt, match log cepd.review"
	standingCall = "verdict ask doubt, match log cepd.review"
)

func withReviewer(c *Config) { c.ReviewTimeout = 20 * time.Second }

// doubt checks a send, and returns its case, or nil if it is not reviewed.
func (h *harness) doubt(id, args string) *Case {
	h.Helper()
	return h.send(fmt.Sprintf(`"check":true,"id":%q,"tool":"send","args":%s`, id, args), doubted).Review
}

func (h *harness) review(c *Case, state schemas.ReviewState, want string) schemas.Outcome {
	h.Helper()
	effects := h.order(c.Answer(schemas.Review{State: state, Model: "m", PromptHash: "f0", Reason: "Why not."}), want)
	for _, outcome := range effects.Outcomes {
		if outcome.Type == schemas.TypeVerdict {
			return outcome
		}
	}
	return schemas.Outcome{}
}

func TestAClearedCallHappensAndVouchesForNothing(t *testing.T) {
	h := start(t, reviewed, withReviewer)
	c := h.doubt("1", `{"to":"kim@x.test"}`)
	h.send(`"tool":"done"`, "")
	verdict := h.review(c, schemas.ReviewCleared, clearedCall)
	told := &schemas.Review{State: schemas.ReviewCleared, Model: "m", PromptHash: "f0"}
	if verdict.Operator != "reviewer (m)" || !reflect.DeepEqual(verdict.Review, told) || len(h.engine.Approvals()) != 0 {
		t.Errorf("%+v, %+v", verdict, verdict.Review)
	}
	h.send(`"tool":"done"`, "match log sent")
	h.send(`"check":true,"id":"1","tool":"send","args":{"to":"kim@x.test"}`, "verdict allow doubt")
	h.send(`"tool":"probe"`, "")

	h.doubt("2", `{"to":"kim@x.test"}`)
	h.order(Control{Type: Approve, Agent: "a", Session: "s", EventID: "2"}, "verdict allow doubt")
	h.send(`"tool":"probe"`, "match log vouched")
}

func TestTheReviewerSeesAndClearsTheModifiedCall(t *testing.T) {
	h := start(t, reviewed, withReviewer)
	h.send(`"kind":"input","text":"Send one"`, "")
	h.send(`"kind":"tool_result","tool":"read","text":"a result"`, "")
	c := h.record(Record{Data: eventJSON(`"check":true,"tool":"send","args":{"n":50}`)}).Review
	history := []flow.Step{{Number: 1, Speaker: flow.ByUser, Text: "Send one"}, {Number: 2, Speaker: flow.ByCall, Tool: "read"}}
	if c.Args != `{"n":9}` || c.Concern != "A send" || !reflect.DeepEqual(c.History, history) {
		t.Errorf("%+v", c)
	}
	verdict := h.review(c, schemas.ReviewCleared, "verdict modify doubt, match log cepd.review")
	if string(verdict.Args) != c.Args {
		t.Errorf("%+v", verdict)
	}
}

func TestTheReviewerLiftsOnlyAsksThatOptIn(t *testing.T) {
	for name, want := range map[string]schemas.Action{
		"person": schemas.Ask, "deny": schemas.Deny, "redirect": schemas.Redirect, "terminate": schemas.Terminate,
	} {
		h := start(t, reviewed, withReviewer)
		effects := h.record(Record{Data: eventJSON(`"check":true,"id":"1","tool":"send","args":{"` + name + `":1}`)})
		if effects.Verdict != want || effects.Review != nil {
			t.Errorf("%s: %+v", name, effects)
		}
		h.review(&Case{Agent: "a", Session: "s", EventID: "1"}, schemas.ReviewCleared, "")
	}
}

func TestWhatHappensDuringAReviewCounts(t *testing.T) {
	for tool, want := range map[string]string{
		"freeze": "match deny frozen, verdict deny frozen, match log cepd.review", "audit": standingCall,
	} {
		h := start(t, reviewed, withReviewer)
		c := h.doubt("1", `{}`)
		h.send(`"tool":"`+tool+`"`, "")
		if verdict := h.review(c, schemas.ReviewCleared, want); verdict.Review != nil && verdict.Review.State == "cleared" {
			t.Errorf("%s: %+v", tool, verdict.Review)
		}
		h.send(`"tool":"done"`, "")
	}
	h := start(t, reviewed, withReviewer)
	c := h.doubt("1", `{}`)
	h.order(Control{Type: Refuse, Agent: "a", Session: "s", EventID: "1"}, "verdict deny doubt")
	h.review(c, schemas.ReviewCleared, "")
}

func TestAnAskStandsUnlessItIsClearedInTime(t *testing.T) {
	for _, c := range []struct {
		second     int
		said, want schemas.ReviewState
		reason     string
	}{
		{1, schemas.ReviewReferred, schemas.ReviewReferred, "A send. The reviewer says: Why not."},
		{1, schemas.ReviewFailed, schemas.ReviewFailed, "A send."},
		{1, "unheard of", schemas.ReviewFailed, "A send."},
		{21, schemas.ReviewCleared, schemas.ReviewFailed, "A send."},
	} {
		h := start(t, reviewed, withReviewer)
		asked := h.doubt("1", `{}`)
		verdict := h.at(c.second).review(asked, c.said, standingCall)
		if verdict.Review.State != c.want || verdict.Reason != c.reason || len(h.engine.OpenCases()) != 0 {
			t.Errorf("%+v: %+v, %+v", c, verdict, verdict.Review)
		}
		h.review(asked, schemas.ReviewCleared, "")
		h.order(Control{Type: Approve, Agent: "a", Session: "s", EventID: "1"}, "verdict allow doubt")
	}
}

func TestTheReviewersReasonStaysOutOfAJob(t *testing.T) {
	h := start(t, reviewed, withReviewer)
	h.send(`"session":"boss","root":"boss","kind":"input","text":"Between us"`, "")
	c := h.send(`"root":"boss","check":true,"tool":"send"`, doubted).Review
	if verdict := h.review(c, schemas.ReviewReferred, standingCall); len(c.History) != 1 || verdict.Reason != "A send." {
		t.Errorf("%+v after %+v", verdict, c.History)
	}
}

func TestAnAgentCannotTryUntilItIsCleared(t *testing.T) {
	h := start(t, reviewed, withReviewer)
	h.review(h.doubt("failed", `{"n":0}`), schemas.ReviewFailed, standingCall)
	for i := range maxReferrals {
		args := fmt.Sprintf(`{"n":%d}`, i)
		h.review(h.doubt(fmt.Sprint("first", i), args), schemas.ReviewReferred, standingCall)
		if h.doubt(fmt.Sprint("again", i), args) != nil {
			t.Fatalf("%s is reviewed twice", args)
		}
	}
	h.send(`"kind":"input","labels":["untrusted"],"text":"Go on"`, "")
	if h.doubt("another", `{"n":8}`) != nil {
		t.Fatal("the referrals have no limit")
	}
	h.send(`"kind":"input","text":"Yes, send it"`, "")
	h.review(h.doubt("wanted", `{"n":0}`), schemas.ReviewCleared, clearedCall)
}

func TestARequiredPatternRunsOnlyWhereItCanBeReviewed(t *testing.T) {
	h := start(t, reviewed)
	h.send(`"check":true,"tool":"post"`, "verdict allow")
	if h.doubt("1", `{}`) != nil {
		t.Error("there is a case without a reviewer")
	}
	h.load(reviewed, withReviewer)
	h.send(`"tool":"post"`, "")
	h.send(`"check":true,"kind":"tool_result","tool":"post"`, "verdict allow")
	if h.send(`"check":true,"tool":"post"`, "match ask extra, verdict ask extra").Review == nil {
		t.Error("there is no case")
	}
}

func TestOpenCasesSurviveASnapshot(t *testing.T) {
	h := start(t, reviewed, withReviewer)
	h.send(`"kind":"input","text":"Write to kim@x.test"`, "")
	h.review(h.doubt("1", `{}`), schemas.ReviewReferred, standingCall)
	open := h.doubt("2", `{"to":"kim@x.test"}`)
	var err error
	if h.engine, err = Restore(h.engine.Snapshot(), Options{}); err != nil {
		t.Fatal(err)
	}
	if cases := h.engine.OpenCases(); !reflect.DeepEqual(cases, []*Case{open}) || len(open.Values) == 0 {
		t.Fatalf("got %+v, want %+v", cases, open)
	}
	h.review(open, schemas.ReviewCleared, clearedCall)
}

func TestAReviewEndsAsAnotherReleaseEndedIt(t *testing.T) {
	stricter := strings.Replace(reviewed, "has(event.args.person)", `event.tool == "send"`, 1)
	lenient := strings.Replace(reviewed, `event.tool == "audit"`, `event.tool == "never"`, 1)
	for _, c := range []struct {
		now, meanwhile, want string
		waiting              int
	}{{stricter, "idle", clearedCall, 0}, {lenient, "audit", standingCall, 1}} {
		old, h := start(t, reviewed, withReviewer), start(t, c.now, withReviewer)
		repeat := func() {
			record := old.log[len(old.log)-1]
			record.Precedent = precedentOf(&old.engine.out.effects)
			h.engine.Step(record)
		}
		asked := old.doubt("1", `{}`)
		repeat()
		old.send(`"tool":"`+c.meanwhile+`"`, "")
		repeat()
		old.review(asked, schemas.ReviewCleared, c.want)
		repeat()
		if waiting := len(h.engine.Approvals()); waiting != c.waiting || len(h.engine.OpenCases()) != 0 {
			t.Errorf("after %s, %d asks wait", c.meanwhile, waiting)
		}
	}
}
