package correct_test

import (
	"testing"
	"time"

	"github.com/cepd/cepd/correct"
	"github.com/cepd/cepd/internal/core/rule"
	"github.com/cepd/cepd/internal/core/state"
	"github.com/cepd/cepd/schemas"
)

func TestWhichMatchesBecomeCommands(t *testing.T) {
	for _, c := range []struct {
		action         schemas.Action
		mode           schemas.Mode
		answered, want bool
	}{
		{schemas.Log, schemas.Enforce, false, false},
		{schemas.Warn, schemas.Enforce, false, true},
		{schemas.Deny, schemas.Enforce, true, false},
		{schemas.Redirect, schemas.Enforce, true, true},
		{schemas.Terminate, schemas.Shadow, false, false},
	} {
		if got := correct.Commands(&schemas.Outcome{Action: c.action, Mode: c.mode}, c.answered); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestACooldownEndsOnTimeOrWhenTheActionGrowsStronger(t *testing.T) {
	space := state.NewSpace()
	key := space.Shared("k", space.Account("a"))
	for _, step := range []struct {
		at       time.Duration
		action   schemas.Action
		withheld bool
	}{
		{0, schemas.Warn, false},
		{time.Minute - 1, schemas.Warn, true}, // which does not prolong it
		{time.Minute, schemas.Warn, false},
		{time.Minute + 1, schemas.Deny, false},
		{time.Minute + 2, schemas.Warn, true},
	} {
		p := &rule.Pattern{Cooldown: time.Minute, Then: rule.Then{Action: step.action}}
		if got := correct.Withholds(space, key, p, int64(step.at)); got != step.withheld {
			t.Errorf("%+v: got %v", step, got)
		}
	}
}

func TestASessionsQuarantineIsApartFromItsAgents(t *testing.T) {
	q := correct.Quarantines{}
	if !q.Add("a", "s", correct.Quarantine{Reason: "own"}) || q.Add("a", "s", correct.Quarantine{Reason: "later"}) {
		t.Error("Add does not tell a new quarantine from a repeated one")
	}
	q.Add("a", "", correct.Quarantine{Reason: "agent"})
	if q.Of("a", "s").Reason != "own" || q.Of("a", "other").Reason != "agent" || q.Of("b", "s") != nil {
		t.Errorf("got %+v, %+v and %+v", q.Of("a", "s"), q.Of("a", "other"), q.Of("b", "s"))
	}
	if q.Release("a", "other") || !q.Release("a", "") || q.Of("a", "other") != nil || q.Of("a", "s") == nil {
		t.Errorf("releasing the agent left %v", q)
	}
	if !q.Release("a", "s") || len(q) > 0 {
		t.Errorf("releasing the last session left %v", q)
	}
}
