package window_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/cepd/cepd/internal/core/expr"
	"github.com/cepd/cepd/internal/core/state"
	"github.com/cepd/cepd/window"
)

// Each of these matches the second of two calls of x within ten seconds.
var twice = map[string]string{
	"sequence":       `sequence: [{when: event.tool == "x"}, {when: event.tool == "x"}]`,
	"all":            `all: [{when: event.tool == "x"}, {when: event.tool != "y"}]`,
	"window":         `window: {when: event.tool == "x", having: count > 1}`,
	"repeat":         `repeat: {when: event.tool == "x", of: event.tool, times: 2}`,
	"similar repeat": `repeat: {when: event.tool == "x", of: event.tool, times: 2, similarity: 0.5}`,
}

func forEachShape(t *testing.T, test func(*bench)) {
	for name, shape := range twice {
		t.Run(name, func(t *testing.T) { test(newBench(t, "within: 10s\n"+shape, roomy)) })
	}
}

func TestJudgingAloneLeavesNoTrace(t *testing.T) {
	forEachShape(t, func(b *bench) {
		before := b.space.Bytes
		b.judge("refused x")
		if b.space.Bytes != before {
			b.Errorf("judging took %d bytes", b.space.Bytes-before)
		}
		b.happen("first x", "")
		b.happen("second x", "first second")
	})
}

func TestWithinIncludesItsEdge(t *testing.T) {
	forEachShape(t, func(b *bench) {
		b.at(0).happen("first x", "")
		b.at(10).happen("second x", "first second")
		b.at(21).happen("late x", "")
	})
}

func TestStateSurvivesASnapshotAndGivesBackItsRoom(t *testing.T) {
	forEachShape(t, func(b *bench) {
		before := b.space.Bytes
		b.happen("first x", "")
		b.restart()
		b.happen("second x", "first second")
		b.space.Clear(b.session, nil)
		if b.space.Bytes != before {
			b.Errorf("%d bytes are still charged", b.space.Bytes-before)
		}
	})
}

func TestWhenRemembersNothing(t *testing.T) {
	b := newBench(t, "when: event.args.n > 1", roomy)
	before := b.space.Bytes
	b.happen(`low x {"n":1}`, "")
	b.happen(`high x {"n":2}`, "high")
	b.happen(`none x`, "error")
	if b.space.Bytes != before {
		t.Errorf("it took %d bytes", b.space.Bytes-before)
	}
}

func writeThenRun(join string) string {
	return `
within: 1h
sequence:
  - {name: w, when: event.tool == "write"}
  - {when: 'event.tool == "run" && ` + join + `'}`
}

// Past a few dozen events a list is searched through an index, and must give the same answer.
func TestAJoinFindsTheLatestEventWithItsValue(t *testing.T) {
	for _, writes := range []int{6, 600} {
		b := newBench(t, writeThenRun("event.args.n == w.args.n"), roomy)
		for i := range writes {
			b.happen(fmt.Sprintf(`w%d write {"n":%d}`, i, i%(writes/2)), "")
		}
		b.happen(`r run {"n":1}`, fmt.Sprintf("w%d r", writes/2+1))
		b.happen(`r run {"n":-1}`, "")
		b.happen(`newer write {"n":1.0}`, "")
		b.happen(`r run {"n":1}`, "newer r")
	}
}

func TestARememberedEventThatFailsAJoinIsReportedOnce(t *testing.T) {
	b := newBench(t, writeThenRun("event.args.n > w.args.n"), roomy)
	b.happen(`broken write`, "")
	b.happen(`r run {"n":1}`, "error")
	b.happen(`r run {"n":1}`, "")
}

func TestABadCallCannotMakeAPatternForget(t *testing.T) {
	b := newBench(t, writeThenRun("event.args.n > w.args.n"), roomy)
	b.happen(`w write {"n":0}`, "")
	b.happen(`bad run`, "error")
	b.happen(`r run {"n":1}`, "w r")
}

func TestASoundFillingWinsOverAnError(t *testing.T) {
	b := newBench(t, writeThenRun("event.args.n > w.args.n"), roomy)
	b.happen(`sound write {"n":0}`, "")
	b.happen(`broken write`, "")
	b.happen(`r run {"n":1}`, "sound r")
}

func TestASearchThatWouldTakeTooLongFails(t *testing.T) {
	b := newBench(t, writeThenRun("event.args.n > w.args.n"), roomy)
	for range 20_001 {
		b.happen(`w write {"n":5}`, "")
	}
	hit := b.happen(`r run {"n":1}`, "error").Hits[0]
	if limit, ok := errors.AsType[*expr.LimitError](hit.Err); !ok || limit.Limit != "candidates" {
		t.Errorf("got %v", hit.Err)
	}
}

const unanswered = `
within: 10s
sequence:
  - {name: q, when: event.tool == "ask"}
  - {not: event.tool == "answer" && event.args.n == q.args.n}`

func TestATimerFiresUnlessItsOwnForbiddenEventHappens(t *testing.T) {
	b := newBench(t, unanswered, roomy)
	b.at(1).happen(`one ask {"n":1}`, "")
	b.at(2).happen(`two ask {"n":2}`, "")
	b.restart()
	b.at(3).happen(`a answer {"n":1}`, "")
	b.at(4).judge(`refused answer {"n":2}`)

	const deadline = int64(12 * time.Second)
	if due := b.matcher.NextTimer(); due.At != deadline {
		t.Fatalf("the first timer is due at %d", due.At)
	}
	var j window.Judgement
	b.matcher.Fire(&j)
	if describe(&j) != "two" || j.View.Event.Time != deadline || b.matcher.NextTimer().At != state.Never {
		t.Errorf("fired for %q at %d, and the next is %v", describe(&j), j.View.Event.Time, b.matcher.NextTimer())
	}
}

func TestAFullKeyForgetsTheFloodingAgentsOwnEvents(t *testing.T) {
	b := newBench(t, "by: event.tool\nwithin: 1h\nwindow: {when: event.tool == 'x', having: count > 3}", 3)
	b.agent = "quiet"
	b.happen("q x", "")
	b.agent = "flood"
	b.happen("f1 x", "")
	b.happen("f2 x", "")
	if overflowed := b.matcher.Remember(b.judge("f3 x")); overflowed == nil || overflowed.ID != "p" {
		t.Errorf("the overflow was reported as %v", overflowed)
	}
	b.happen("f4 x", "q f2 f3 f4")
}

func TestAggregatesFollowTheWindowAsItSlides(t *testing.T) {
	b := newBench(t, `
within: 10s
window: {when: event.tool == "x", sum: event.args.n, min: event.args.n, max: event.args.n, distinct: event.args.n, having: count > 2}`, roomy)
	b.at(0).happen(`huge x {"n":1e18}`, "")
	b.at(1).happen(`least x {"n":-7}`, "")
	b.at(5).happen(`a x {"n":0.25}`, "huge least a")
	b.at(6).happen(`b x {"n":0.25}`, "huge least a b")
	b.restart()
	got := b.at(12).happen(`c x {"n":2}`, "a b c").Hits[0].Aggregates
	if want := (expr.Aggregates{Count: 3, Distinct: 2, Sum: 2.5, Min: 0.25, Max: 2}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestARepeatFindsACycle(t *testing.T) {
	b := newBench(t, "within: 1m\nrepeat: {when: event.tool != '', of: event.tool, times: 2, period: 2}", roomy)
	b.happen("a x", "")
	b.happen("b y", "")
	b.happen("c x", "")
	b.happen("d y", "a b c d")
	b.happen("e z", "")
}

func TestOnlyNewProgressClearsARun(t *testing.T) {
	b := newBench(t, "within: 1m\nrepeat: {when: event.tool == 'x', of: event.tool, times: 2, progress: 'event.args.?done.orValue(null)'}", roomy)
	b.happen("a x", "")
	b.happen(`p report {"done":1}`, "")
	b.happen("b x", "")
	b.happen(`p report {"done":1}`, "")
	b.happen("c x", "b c")
}
