package alert

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/schemas"
)

var start = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func TestAStormBecomesFewMessagesThatCountEveryMatch(t *testing.T) {
	q := newQueue(0)
	var matches, counted, messages int
	var criticalAfter time.Duration
	for second := range 1800 {
		now := start.Add(time.Duration(second) * time.Second)
		for i := 0; second < 600 && i < 20; i++ {
			matches++
			q.add(&schemas.Outcome{Pattern: "noisy", Severity: schemas.High, Agent: fmt.Sprint(matches % 1000), Time: now})
		}
		if second == 200 {
			matches++
			q.add(&schemas.Outcome{Pattern: "grave", Severity: schemas.Critical, Time: now})
		}
		if m := q.next(now, 5*time.Minute); m != nil {
			messages, counted = messages+1, counted+m.More
			for _, a := range m.Alerts {
				if counted += a.Count; a.Pattern == "grave" {
					criticalAfter = now.Sub(a.Time) + 1
				}
			}
			q.settle(now, nil)
		}
	}
	if counted != matches || messages > 40 || criticalAfter == 0 || criticalAfter > refill+1 {
		t.Errorf("%d of %d matches in %d messages; the critical one came after %s", counted, matches, messages, criticalAfter)
	}
}

func TestAnAskUnderReviewAlertsOnlyIfItStands(t *testing.T) {
	s, q := &Sender{Webhook: Webhook{Severity: schemas.High}}, newQueue(0)
	pending := &schemas.Review{State: schemas.ReviewPending, Until: start.Add(20 * time.Second)}
	for i, pattern := range []string{"cleared", "referred", "unanswered"} {
		s.take(q, &schemas.Outcome{
			Pattern: pattern, Position: uint64(i), Action: schemas.Ask, Severity: schemas.High, Time: start, Review: pending,
		})
	}
	stored, _ := json.Marshal(q)
	q = newQueue(0)
	if err := json.Unmarshal(stored, q); err != nil || q.next(start, time.Minute) != nil {
		t.Fatalf("%v: %+v", err, q)
	}
	for i, state := range []schemas.ReviewState{schemas.ReviewCleared, schemas.ReviewReferred} {
		s.take(q, new((&core.Case{Position: uint64(i)}).Match(schemas.Review{State: state}, "", 0)))
	}
	for i, want := range []string{"referred", "unanswered"} {
		now := start.Add(time.Duration(i) * time.Minute)
		if m := q.next(now, time.Minute); m == nil || len(m.Alerts) != 1 || m.Alerts[0].Pattern != want {
			t.Fatalf("want %s alone, got %+v", want, m)
		}
		q.settle(now, nil)
	}
}

func TestRetriesBackOffAndEnd(t *testing.T) {
	q := newQueue(0)
	q.add(&schemas.Outcome{Pattern: "p"})
	first := q.next(start, time.Minute)
	q.settle(start, &failure{error: io.EOF, retryAfter: 20 * time.Second})
	if q.next(start.Add(19*time.Second), time.Minute) != nil || q.next(start.Add(20*time.Second), time.Minute) != first {
		t.Error("Retry-After was not kept to")
	}
	if q.settle(start.Add(2*giveUpTime), &failure{error: io.EOF}); q.Outbox != nil || q.Dropped != 1 {
		t.Errorf("it has not given up: %+v", q)
	}
}

func TestAnswersAreToldApart(t *testing.T) {
	for _, c := range []struct {
		format string
		status int
		body   string
		want   string
	}{
		{JSON, 204, "", "sent"}, {JSON, 500, "", "retry"}, {JSON, 302, "", "retry"}, {Slack, 429, "", "retry"}, {Slack, 400, "invalid_blocks", "drop"},
		{DingTalk, 200, `{"errcode":0}`, "sent"}, {DingTalk, 200, `{"errcode":410100}`, "retry"},
		{DingTalk, 200, `{"errcode":"310000"}`, "drop"}, {DingTalk, 200, "<html>", "retry"}, {DingTalk, 200, `{"errcode":660026}`, "retry"},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(c.status)
			_, _ = io.WriteString(w, c.body)
		}))
		w, got := Webhook{URL: server.URL + "/hush", Format: c.format}, "sent"
		if failed := w.post(t.Context(), &Message{Alerts: []Alert{{}}}); failed != nil {
			got = map[bool]string{false: "retry", true: "drop"}[failed.final]
		}
		if got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
		server.Close()
		if err := w.Test(t.Context(), "a"); err == nil || strings.Contains(err.Error(), "hush") {
			t.Errorf("with the server gone: %v", err)
		}
	}
}

func TestRetryAfterIsSecondsOrADate(t *testing.T) {
	for value, want := range map[string]time.Duration{
		"120": 2 * time.Minute, "Sun, 01 Mar 2026 12:05:00 GMT": 5 * time.Minute, "": 0, "soon": 0, "-3": 0,
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Date", "Sun, 01 Mar 2026 12:00:00 GMT")
			w.Header().Set("Retry-After", value)
			w.WriteHeader(http.StatusTooManyRequests)
		}))
		w := Webhook{URL: server.URL, Format: JSON}
		if failed := w.post(t.Context(), &Message{}); failed == nil || failed.retryAfter != want {
			t.Errorf("%q gave %+v", value, failed)
		}
		server.Close()
	}
}

// The signature was made with Python's hmac, as DingTalk's manual does it.
func TestDingTalkSignature(t *testing.T) {
	request := httptest.NewRequest(http.MethodPost, "/robot/send?access_token=abc", nil)
	(&Webhook{Format: DingTalk, Secret: "SECexample"}).sign(request, nil, start)
	if want := "access_token=abc&sign=LKORgnz3I3TTvPBE5And8CW2bh1hKw0LlmOcxdc7ohE%3D&timestamp=1767225600000"; request.URL.RawQuery != want {
		t.Errorf("got %s", request.URL.RawQuery)
	}
}

func TestLoad(t *testing.T) {
	t.Setenv("HOOK", "https://example.com/hush")
	webhooks, err := Load(cepdtest.WriteFile(t, "a.yaml", "\ufeffwebhooks:\r\n\r\n  - url: ${HOOK}\r\n"))
	if err != nil || webhooks[0].URL != "https://example.com/hush" || webhooks[0].Severity != schemas.High {
		t.Errorf("%+v, %v", webhooks, err)
	}
	for entry, want := range map[string]string{
		"":                                   "lists nothing",
		"{url: '${UNSET_HOOK}'}":             "${UNSET_HOOK} is not set",
		"{url: example.com/hush}":            "must begin with",
		"{url: '${HOOK}', severty: low}":     "severty",
		"{url: '${HOOK}', severity: grave}":  "grave",
		"{url: '${HOOK}', format: teams}":    "teams",
		"{url: '${HOOK}', repeat: soon}":     "soon",
		"{url: '${HOOK}'}, {url: '${HOOK}'}": "name of its own",
	} {
		_, err := Load(cepdtest.WriteFile(t, "a.yaml", "webhooks: ["+entry+"]"))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("%s: got %v", entry, err)
		}
	}
}
