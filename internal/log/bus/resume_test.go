package bus_test

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/cepd/cepd/internal/log/bus"
	"github.com/cepd/cepd/schemas"
)

// resume follows the pages of an answer, as a client does.
func resume(t *testing.T, conn *nats.Conn, agent, session string, request schemas.Resume) (pages []schemas.Missed) {
	t.Helper()
	answers := subscribe(t, conn, schemas.MissedSubject(agent, session))
	defer func() { check(t, answers.Unsubscribe()) }()
	for {
		request.ID = rand.Text()
		check(t, conn.Publish(schemas.ResumeSubject(agent, session), must(json.Marshal(request))))
		var page schemas.Missed
		check(t, json.Unmarshal(must(answers.NextMsg(patience)).Data, &page))
		if page.ID != request.ID || page.Error != "" {
			t.Fatalf("got %+v for %+v", page, request)
		}
		if pages, request.After = append(pages, page), page.Cursor; !page.More {
			return pages
		}
	}
}

func ids(pages []schemas.Missed) string {
	var all []string
	for _, page := range pages {
		for _, outcome := range page.Outcomes {
			all = append(all, outcome.ID)
		}
	}
	return strings.Join(all, " ")
}

func TestResumeGivesOnlyTheSessionsOwnOutcomesInOrder(t *testing.T) {
	r := embedded(t)
	conn := r.client("")
	live := subscribe(t, conn, "cep.control.a.s")
	for _, outcome := range []schemas.Outcome{
		command("c1", "a", "s"), verdict("v1", "a", "s"), command("x1", "a", "other"), command("x2", "b", "s"),
		match("x3", "a.s"), verdict("v2", "a", "s"), command("c2", "a", "s"), command("star", "a", "*"),
	} {
		r.decide(outcome)
	}
	cursor := must(strconv.ParseUint(must(live.NextMsg(patience)).Header.Get(schemas.CursorHeader), 10, 64))
	for _, c := range []struct {
		session string
		request schemas.Resume
		want    string
	}{
		{"s", schemas.Resume{}, "c1 c2"},
		{"s", schemas.Resume{Verdicts: true}, "c1 v1 v2 c2"},
		{"s", schemas.Resume{After: cursor}, "c2"},
		{"s", schemas.Resume{After: math.MaxUint64}, ""},
		{"*", schemas.Resume{}, "star"},
		{"new", schemas.Resume{Verdicts: true}, ""},
	} {
		if got := ids(resume(t, conn, "a", c.session, c.request)); got != c.want {
			t.Errorf("session %q, %+v: got %q, want %q", c.session, c.request, got, c.want)
		}
	}
}

func TestResumeComesInPagesThatFitAMessage(t *testing.T) {
	r := plainServer(t)
	var want []string
	for i := range 300 {
		outcome := command(fmt.Sprint(i), "a", "s")
		if i >= 297 {
			outcome.Reason = strings.Repeat("x", 900_000)
		}
		r.decide(outcome)
		want = append(want, outcome.ID)
	}
	pages := resume(t, r.client(""), "a", "s", schemas.Resume{})
	if got := ids(pages); got != strings.Join(want, " ") || len(pages) != 5 {
		t.Errorf("%d pages held %s", len(pages), got)
	}
}

func TestHandledCommandsStayAwayExceptTerminate(t *testing.T) {
	r := embedded(t)
	for _, id := range []string{"w1", "w2"} {
		warning := command(id, "alice", "s")
		warning.Action = schemas.Warn
		r.decide(warning)
	}
	r.decide(command("stop", "alice", "s"))
	resume(t, r.client("bob"), "bob", "s", schemas.Resume{Handled: "w2"})
	alice := r.client("alice")
	check(t, alice.Publish("cep.resume.alice.s", []byte(`{"handled":"w1"}`)))
	check(t, alice.Publish("cep.resume.alice.s", []byte(`{"handled":"stop"}`)))
	if got := ids(resume(t, alice, "alice", "s", schemas.Resume{})); got != "w2 stop" {
		t.Errorf("got %q", got)
	}

	r.Close()
	r.open(bus.Flags{})
	if got := ids(resume(t, r.client("alice"), "alice", "s", schemas.Resume{})); got != "w2 stop" {
		t.Errorf("after a restart, got %q", got)
	}
}

func TestBadResumeIsExplainedAndAWildcardGetsNothing(t *testing.T) {
	r := embedded(t)
	r.decide(command("c", "a", "s"))
	conn := r.client("")
	answers := subscribe(t, conn, "cep.missed.>")
	check(t, conn.Publish("cep.resume.*.*", []byte(`{"id":"all"}`)))
	for _, body := range []string{"", "[", `{"id":"x","after":-1}`, `{"id":"` + strings.Repeat("x", 5000) + `"}`} {
		check(t, conn.Publish("cep.resume.a.s", []byte(body)))
		var page schemas.Missed
		check(t, json.Unmarshal(must(answers.NextMsg(patience)).Data, &page))
		if !strings.Contains(page.Error, `"after"`) || len(page.Outcomes) != 0 {
			t.Errorf("%.30q got %+v", body, page)
		}
	}
}
