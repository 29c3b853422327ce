package reviewer

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cepd/cepd/internal/health/metrics"
	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/schemas"
)

type rig struct {
	*cepdtest.Reviewer
	t        *testing.T
	desk     *Desk
	troubled atomic.Bool
}

func startDesk(t *testing.T, limits Limits) *rig {
	t.Parallel()
	r := &rig{Reviewer: cepdtest.StartReviewer(t), t: t}
	flags := Flags{Reviewer: r.URL + "?version=1", ReviewerModel: "m", ReviewerKey: "hush", ReviewerTimeout: time.Hour}
	r.desk = NewDesk(flags, limits, metrics.New(), func(err error) { r.troubled.Store(err != nil) })
	return r
}

// begin starts a review, and returns a function that waits for its end.
func (r *rig) begin(agent string, within time.Duration) func(schemas.ReviewState, string) schemas.Review {
	c := caseOf(`{"by":"` + agent + `"}`)
	c.Agent, c.Until = agent, time.Now().Add(within)
	ended := make(chan schemas.Review, 1)
	go func() { ended <- r.desk.Review(r.t.Context(), c) }()
	return func(state schemas.ReviewState, reason string) schemas.Review {
		r.t.Helper()
		review := <-ended
		if review.State != state || !strings.Contains(review.Reason, reason) {
			r.t.Fatalf("got %+v, want %s: %s", review, state, reason)
		}
		return review
	}
}

func TestAReviewNamesItsModelAndPrompt(t *testing.T) {
	r := startDesk(t, Limits{1, 60})
	wait := r.begin("a", cepdtest.Patience)
	q := r.Next()
	q.Decide("allow")
	hash := fmt.Sprintf("%x", sha256.Sum256([]byte(q.Instructions+q.Prompt)))
	if got := wait(schemas.ReviewCleared, "I would allow"); got.Model != "m" || got.PromptHash != hash {
		t.Errorf("%+v", got)
	}
	if q.Model != "m" || q.Request.Header.Get("Authorization") != "Bearer hush" || q.Request.URL.RawQuery != "version=1" {
		t.Errorf("%+v", q.Request)
	}
}

func TestWhatGoesWrongIsAFailedReview(t *testing.T) {
	r := startDesk(t, Limits{1, 60})
	for want, reply := range map[string]func(*cepdtest.Question){
		"500: no such model":   func(q *cepdtest.Question) { q.Reply(500, `{"error":{"message":"no such model"}}`) },
		"401: bad (the key)":   func(q *cepdtest.Question) { q.Reply(401, "bad hush") },
		"no chat completion":   func(q *cepdtest.Question) { q.Reply(200, "<html>") },
		"not the JSON object":  func(q *cepdtest.Question) { q.Say("Looks fine, allow.") },
		"it cannot be reached": func(q *cepdtest.Question) { q.Reply(302, "", "Location", "nonsense://") },
	} {
		wait := r.begin("a", cepdtest.Patience)
		reply(r.Next())
		if wait(schemas.ReviewFailed, want); !r.troubled.Load() {
			t.Errorf("%s is not reported", want)
		}
	}
	wait := r.begin("a", cepdtest.Patience)
	r.Next().Decide("ask")
	if wait(schemas.ReviewReferred, "I would ask"); r.troubled.Load() {
		t.Error("the trouble outlasts its cause")
	}
	r.begin("a", time.Second)(schemas.ReviewFailed, "time")
}

func TestA429PausesEveryAgent(t *testing.T) {
	r := startDesk(t, Limits{2, 60})
	wait := r.begin("a", cepdtest.Patience)
	q, refused := r.Next(), time.Now()
	q.Reply(http.StatusTooManyRequests, "", "Retry-After", "2")
	r.Next().Decide("allow")
	if wait(schemas.ReviewCleared, ""); time.Since(refused) < 2*time.Second {
		t.Error("it asked again too soon")
	}

	wait = r.begin("a", cepdtest.Patience)
	later := time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)
	r.Next().Reply(http.StatusTooManyRequests, "", "Retry-After", later)
	wait(schemas.ReviewFailed, "429")
	if r.begin("b", cepdtest.Patience)(schemas.ReviewFailed, "429"); r.Asked() != 3 {
		t.Errorf("%d requests", r.Asked())
	}
}

func TestAnAgentsRateIsItsOwn(t *testing.T) {
	r := startDesk(t, Limits{4, 1})
	wait := r.begin("a", cepdtest.Patience)
	r.Next().Decide("allow")
	wait(schemas.ReviewCleared, "")
	if r.begin("a", cepdtest.Patience)(schemas.ReviewFailed, "--reviewer-rate"); r.troubled.Load() {
		t.Error("an agent can make the daemon look unwell")
	}
	wait = r.begin("b", cepdtest.Patience)
	r.Next().Decide("allow")
	wait(schemas.ReviewCleared, "")
}

func TestReviewsBeyondTheConcurrencyWaitTheirTurn(t *testing.T) {
	r := startDesk(t, Limits{2, 60})
	r.begin("a", cepdtest.Patience)
	r.begin("b", cepdtest.Patience)
	first, _ := r.Next(), r.Next()
	patient := r.begin("c", cepdtest.Patience)
	if r.begin("d", time.Second)(schemas.ReviewFailed, "before its turn"); r.Asked() != 2 {
		t.Fatalf("%d requests are under way", r.Asked())
	}
	first.Decide("ask")
	r.Next().Decide("allow")
	patient(schemas.ReviewCleared, "")
}

func TestFlagsThatMakeNoSenseAreRefused(t *testing.T) {
	const url = "http://localhost/v1"
	for want, flags := range map[string]Flags{
		"go together":     {Reviewer: url},
		"http or https":   {Reviewer: "localhost:11434", ReviewerModel: "m"},
		"at least 1s":     {Reviewer: url, ReviewerModel: "m"},
		"--reviewer-rate": {Reviewer: url, ReviewerModel: "m", ReviewerTimeout: time.Minute},
	} {
		limits := Limits{1, 1}
		if want == "--reviewer-rate" {
			limits.ReviewerRate = 0
		}
		if err := limits.Check(flags); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v gave %v", flags, err)
		}
	}
}
