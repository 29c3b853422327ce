package engine_test

import (
	"fmt"
	"math"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cepd/cepd/engine"
	"github.com/cepd/cepd/patterns"
	"github.com/cepd/cepd/schemas"
)

var (
	noon        = time.Date(2026, time.March, 2, 12, 0, 0, 0, time.UTC)
	largeRefund = check("refund", map[string]any{"amount": 900})
)

func shop(options engine.Options) *engine.Engine {
	return must(engine.New(must(patterns.Load("testdata/shop.yaml")), options))
}

func fromText(text string) *patterns.Set {
	return must(patterns.Compile(patterns.Source{Name: "text", Files: []patterns.File{{Path: "text.yaml", Text: text}}}))
}

func wantVerdict(t *testing.T, guard *engine.Engine, event schemas.Event, want schemas.Action) schemas.Outcome {
	t.Helper()
	effects, err := guard.Step(noon, event)
	if err != nil || effects.Verdict.Action != want {
		t.Fatalf("%s: want %q, got %+v, %v", event.Tool, want, effects.Verdict, err)
	}
	return effects.Verdict
}

func TestACheckThatCannotBeJudgedIsDenied(t *testing.T) {
	nameless := check("ls", nil)
	nameless.Agent = ""
	for cause, c := range map[string]struct {
		at    time.Time
		event schemas.Event
	}{
		`"agent" is missing`: {noon, nameless},
		"cannot be encoded":  {noon, check("ls", map[string]any{"n": math.NaN()})},
		"over the limit":     {noon, check("ls", map[string]any{"text": strings.Repeat("x", schemas.MaxEventBytes)})},
		"outside the years":  {time.Time{}, check("ls", nil)},
	} {
		effects, err := shop(engine.Options{}).Step(c.at, c.event)
		if !strings.Contains(fmt.Sprint(err), cause) || effects.Verdict.Action != schemas.Deny {
			t.Errorf("%s: got %+v, %v", cause, effects.Verdict, err)
		}
	}
	if effects, err := shop(engine.Options{}).StepJSON(noon, []byte("not json")); err == nil || effects.Verdict.Action != "" {
		t.Errorf("broken JSON gave %+v, %v", effects, err)
	}
}

func TestBadSetUpIsRefused(t *testing.T) {
	set := fromText("{id: a, when: 'true'}")
	snapshot := shop(engine.Options{}).Snapshot()
	for cause, try := range map[string]func() (*engine.Engine, error){
		"name a source":  func() (*engine.Engine, error) { return engine.Load() },
		"absent.yaml":    func() (*engine.Engine, error) { return engine.Load("absent.yaml") },
		"is nil":         func() (*engine.Engine, error) { return engine.New(nil, engine.Options{}) },
		"a limit":        func() (*engine.Engine, error) { return engine.New(set, engine.Options{RateLimit: -1}) },
		"a duration":     func() (*engine.Engine, error) { return engine.New(set, engine.Options{CommandTTL: -1}) },
		"is no snapshot": func() (*engine.Engine, error) { return engine.Restore(nil) },
		"is damaged":     func() (*engine.Engine, error) { return engine.Restore(snapshot[:len(snapshot)-1]) },
	} {
		if _, err := try(); !strings.Contains(fmt.Sprint(err), cause) {
			t.Errorf("want %q, got %v", cause, err)
		}
	}
}

func TestAnAskIsAnsweredOnce(t *testing.T) {
	guard := shop(engine.Options{})
	ask := wantVerdict(t, guard, largeRefund, schemas.Ask)
	refused := must(guard.Refuse(noon, ask, "support", "Too much.")).Verdict
	if refused.Action != schemas.Deny || !strings.HasPrefix(refused.Reason, "Too much.") {
		t.Errorf("got %+v", refused)
	}
	if effects, err := guard.Approve(noon, ask, "support"); err == nil || effects.Verdict.Action != "" {
		t.Errorf("a second answer gave %+v, %v", effects, err)
	}
}

func TestALateApprovalGetsTheTimeoutsDenial(t *testing.T) {
	guard := shop(engine.Options{ApprovalTimeout: time.Minute})
	ask := wantVerdict(t, guard, largeRefund, schemas.Ask)
	if effects, err := guard.Approve(noon.Add(time.Hour), ask, "support"); err == nil || effects.Verdict.Action != schemas.Deny {
		t.Errorf("got %+v, %v", effects, err)
	}
}

func TestAnApprovedCheckIsJudgedAgain(t *testing.T) {
	guard := shop(engine.Options{})
	ask := wantVerdict(t, guard, largeRefund, schemas.Ask)
	frozen := fromText(`{id: frozen, when: 'event.tool == "refund"', then: {action: deny}}`)
	if err := guard.Reload(frozen, engine.Options{}); err != nil {
		t.Fatal(err)
	}
	if verdict := must(guard.Approve(noon, ask, "support")).Verdict; verdict.Action != schemas.Deny || verdict.Pattern != "frozen" {
		t.Errorf("got %+v", verdict)
	}
}

func TestAQuarantineLastsUntilItsRelease(t *testing.T) {
	guard := shop(engine.Options{})
	wantVerdict(t, guard, check("export_customers", nil), schemas.Allow)
	wantVerdict(t, guard, check("send_mail", nil), schemas.Terminate)
	guard = must(engine.Restore(guard.Snapshot()))
	wantVerdict(t, guard, check("ls", nil), schemas.Terminate)
	must(guard.Release(noon, "shop", "s1"))
	wantVerdict(t, guard, check("send_mail", nil), schemas.Allow)
	if _, err := guard.Release(noon, "shop", "s1"); err == nil {
		t.Error("a free session was released")
	}
}

func TestARestoredEngineGoesOnAsTheOriginalDoes(t *testing.T) {
	original := shop(engine.Options{ApprovalTimeout: time.Hour})
	ask := wantVerdict(t, original, largeRefund, schemas.Ask)
	wantVerdict(t, original, check("search", nil), schemas.Allow)
	restored := must(engine.Restore(original.Snapshot()))
	if waiting := restored.Waiting(); len(waiting) != 1 || waiting[0].ID != ask.ID {
		t.Fatalf("waiting: %+v", waiting)
	}
	later := noon.Add(2 * time.Hour)
	want, got := must(original.Step(later, largeRefund)), must(restored.Step(later, largeRefund))
	// The timer's match and command, the timeout's denial, and the new check's match and verdict.
	if len(want.Outcomes) != 5 || !reflect.DeepEqual(got, want) {
		t.Errorf("got\n%+v, want\n%+v", got, want)
	}
}

func TestOptionsReachTheEngine(t *testing.T) {
	wantVerdict(t, shop(engine.Options{Observe: true}), largeRefund, schemas.Allow)

	paced := shop(engine.Options{RateLimit: 1})
	wantVerdict(t, paced, check("ls", nil), schemas.Allow)
	if effects, err := paced.Step(noon, check("ls", nil)); err == nil || effects.Verdict.Action != schemas.Deny {
		t.Errorf("over the rate: %+v, %v", effects.Verdict, err)
	}
}

func TestEffectsAndInputAreTheCallersOwn(t *testing.T) {
	guard := shop(engine.Options{})
	data := []byte(`{"id":"e1","agent":"shop","session":"s1","kind":"tool_call","check":true,"tool":"refund","args":{"amount":900}}`)
	effects := must(guard.StepJSON(noon, data))
	before := fmt.Sprint(effects)
	clear(data)
	wantVerdict(t, guard, check("ls", nil), schemas.Allow)
	if after := fmt.Sprint(effects); after != before || effects.Verdict.EventID != "e1" {
		t.Errorf("%s became %s", before, after)
	}
}

func TestMatchesAreMasked(t *testing.T) {
	const key = "AKIA" + "Q7RZ4MXW2LP9TB6C"
	guard := must(engine.New(fromText(`{id: quote, when: 'true', then: {action: log, reason: 'saw ${event.text}'}}`), engine.Options{}))
	effects := must(guard.Step(noon, schemas.Event{Agent: "a", Session: "s", Kind: schemas.KindOutput, Text: key}))
	if len(effects.Outcomes) != 1 || strings.Contains(effects.Outcomes[0].Reason, key) || effects.Verdict.Action != "" {
		t.Errorf("got %+v", effects)
	}
}

func TestGoroutinesMayShareAnEngine(t *testing.T) {
	guard := shop(engine.Options{})
	var group sync.WaitGroup
	for i := range 50 {
		group.Go(func() {
			event := largeRefund
			event.Session = fmt.Sprint("s", i)
			if verdict := must(guard.Step(noon, event)).Verdict; verdict.Session != event.Session {
				t.Errorf("%s got %+v", event.Session, verdict)
			}
		})
	}
	group.Wait()
	if waiting := guard.Waiting(); len(waiting) != 50 {
		t.Errorf("%d checks wait", len(waiting))
	}
}
