package daemon_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/cepd/cepd/internal/archive/export"
	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/internal/testkit/daemontest"
	"github.com/cepd/cepd/schemas"
)

const doubt = `{id: doubt, review: optional, when: 'event.kind == "tool_call" && event.tool == "share"', then: {action: ask}}`

func share(id string) string {
	return call("s", "share", `"check":true`, `"id":"`+id+`"`, `"args":{"n":"`+id+`"}`)
}

// reviewsIn lists the ends of reviews, as "event state".
func reviewsIn(matches []schemas.Outcome) (reviews []string) {
	for _, match := range matches {
		if match.Pattern == core.ReviewPattern {
			reviews = append(reviews, match.EventID+" "+string(match.Review.State))
		}
	}
	return reviews
}

func TestAReviewHoldsUpOnlyItsOwnCall(t *testing.T) {
	t.Parallel()
	model := cepdtest.StartReviewer(t)
	d := start(t, doubt, model.Flags()...)
	conn := connect(t, d.Bus.URL())
	verdicts := listen(t, conn, "cep.verdicts.a.s")
	post(t, d.URL(), `{"agent":"a","session":"s","kind":"input","text":"Share the plan, with `+secret+`"}`,
		result("s", "read", `"text":"The words of a page"`))
	publish(t, conn, share("slow"))
	slow := model.Next()
	if p := slow.Prompt; !strings.Contains(p, "Share the plan") || strings.Contains(p, secret) || strings.Contains(p, "page") {
		t.Errorf("the prompt is %s", p)
	}
	if first := verdicts.await(1)[0]; !first.UnderReview() {
		t.Errorf("%+v", first)
	}
	wantVerdict(t, d.URL(), call("other", "read"), schemas.Allow)

	model.Follow(0)
	wantVerdict(t, d.URL(), share("please-allow"), schemas.Allow)
	if got := check(t, d.URL(), share("please-ask")); got.UnderReview() || !strings.HasSuffix(got.Reason, "I would ask") {
		t.Errorf("%+v", got)
	}
	slow.Reply(500, "out of order")
	if last := verdicts.await(6)[5]; last.Action != schemas.Ask || last.Review.State != schemas.ReviewFailed {
		t.Errorf("%+v", last)
	}
	if status := d.Status(); !status.Ready || !strings.Contains(strings.Join(status.Warnings, ""), "out of order") {
		t.Errorf("%+v", status)
	}

	d.AwaitMetric(`cepd_verdicts_total{action="ask"}`, 2)
	for series, want := range map[string]float64{
		`cepd_reviews_total{state="cleared"}`: 1, `cepd_reviews_total{state="referred"}`: 1,
		`cepd_reviews_total{state="failed"}`: 1, "cepd_review_seconds_count": 3, "cepd_verdicts_total": 4,
		`cepd_review_tokens_total{kind="prompt"}`: 200, `cepd_review_tokens_total{kind="answer"}`: 20,
	} {
		if got := d.Metric(series); got != want {
			t.Errorf("%s is %v, want %v", series, got, want)
		}
	}
	want := []string{"please-allow cleared", "please-ask referred", "slow failed"}
	if got := reviewsIn(replayed(t, d, export.Range{})); !slices.Equal(got, want) || model.Asked() != 3 {
		t.Errorf("a replay has %q, after %d requests", got, model.Asked())
	}
}

func TestASilentReviewerLeavesTheAskStanding(t *testing.T) {
	t.Parallel()
	d := start(t, doubt, cepdtest.StartReviewer(t).Flags("--reviewer-timeout", "1s")...)
	wantVerdict(t, d.URL(), share("1"), schemas.Ask)
	eventually(t, "a person is told that the review failed", func() bool {
		waiting, err := d.Approvals(t.Context())
		return err == nil && waiting[0].Verdict.Review.State == schemas.ReviewFailed
	})
}

func TestAKillDuringAReviewEndsWithOneAnswer(t *testing.T) {
	t.Parallel()
	for _, successor := range []string{"restart", "standby"} {
		t.Run(successor, func(t *testing.T) {
			t.Parallel()
			model, server := cepdtest.StartReviewer(t), daemontest.StartNATS(t)
			conn := connect(t, server.URL)
			verdicts, matches := listen(t, conn, "cep.verdicts.a.s"), listen(t, conn, "cep.matches.>")
			d := cepdtest.Start(t, cepdtest.Options{Patterns: doubt, NATS: server.URL, Args: model.Flags()})
			if successor == "standby" {
				awaitStandbys(t, daemontest.Start(t, model.Flags("--nats", server.URL, "--patterns", d.PatternsFile)...))
			}
			publish(t, conn, share("before"))
			model.Next().Decide("ask")
			matches.awaitOf("s", core.ReviewPattern)
			publish(t, conn, share("during"))
			lost := model.Next()

			d.Kill()
			lost.Decide("ask")
			if successor == "restart" {
				d.Restart()
			}
			again := model.Next()
			if again.Prompt != lost.Prompt {
				t.Errorf("it asked\n%s\nand then\n%s", lost.Prompt, again.Prompt)
			}
			again.Decide("allow")
			matches.await(4)
			publish(t, conn, share("after"))
			model.Next().Decide("ask")

			want := []string{"before referred", "during cleared", "after referred"}
			if got := reviewsIn(matches.await(6)); !slices.Equal(got, want) || model.Asked() != 4 {
				t.Errorf("the reviews are %q, after %d requests", got, model.Asked())
			}
			var answers []schemas.Outcome
			eventually(t, "the last verdict arrives", func() bool {
				answers = slices.DeleteFunc(verdicts.all(), func(v schemas.Outcome) bool { return v.UnderReview() })
				return answers[len(answers)-1].EventID == "after"
			})
			if len(answers) != 3 || answers[1].Action != schemas.Allow {
				text, _ := json.Marshal(answers)
				t.Errorf("the agent was told %s", text)
			}
		})
	}
}
