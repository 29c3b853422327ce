package correct_test

import (
	"slices"
	"strings"
	"testing"
)

func modify(change string) string { return "then: {action: modify, " + change + "}" }

func TestModificationsBuildOnEachOtherAndLeaveTheOriginal(t *testing.T) {
	b := newBench(t, `{"n":1,"force":true}`,
		modify("args: {n: event.args.n + 1, force: 'null'}"), modify("tool: sandbox"), modify("args: {n: event.args.n * 10}, text: event.tool"))
	matches, final, change := b.Modify(b.check(), b.view)
	expect(t, matches, "p0 modify, p1 modify, p2 modify")
	if change.Tool != "sandbox" || change.Args != `{"n":20}` || change.Text == nil || *change.Text != "sandbox" {
		t.Errorf("got %+v", change)
	}
	if e := final.Event; e.Args != change.Args || !slices.Contains(e.Labels, "safe") {
		t.Errorf("the final event has %s and the labels %v", e.Args, e.Labels)
	}
	if e := b.view.Event; e.Tool != "x" || e.Args != `{"n":1,"force":true}` {
		t.Errorf("the original became %s %s", e.Tool, e.Args)
	}
}

func TestAModificationThatAltersNothingKeepsTheEvent(t *testing.T) {
	b := newBench(t, `{"n":3.0}`, modify("tool: x, args: {n: '3'}"), "mode: shadow\n"+modify("tool: y"))
	matches, final, _ := b.Modify(b.check(), b.view)
	if final != b.view {
		t.Errorf("got %s %s", final.Event.Tool, final.Event.Args)
	}
	if matches[1].Change.Tool != "y" {
		t.Errorf("the shadow match does not say what it would change: %+v", matches[1].Change)
	}
}

func TestAFailingModificationDeniesUnlessItsErrorsAreSkipped(t *testing.T) {
	failing := modify("args: {n: event.args.missing}")
	b := newBench(t, `{}`, "on_error: skip\n"+failing, failing, modify("tool: y"))
	matches, _, _ := b.Modify(b.check(), b.view)
	expect(t, matches, "p1 deny error, p2 modify")
}

func TestAModificationCannotGrowAnEventPastItsLimit(t *testing.T) {
	b := newBench(t, `{"body":"`+strings.Repeat("x", 600_000)+`"}`, modify("args: {copy: event.args.body}"))
	matches, _, _ := b.Modify(b.check(), b.view)
	expect(t, matches, "p0 deny error")
	if !strings.Contains(matches[0].Reason, "limit of 1000000 bytes") {
		t.Errorf("got %q", matches[0].Reason)
	}
}

func TestAModificationThatDoesNotSettleDeniesEvenIfErrorsAreSkipped(t *testing.T) {
	b := newBench(t, `{"n":1}`, modify("args: {n: '1'}"), "on_error: skip\n"+modify("args: {n: event.args.n + 1}"))
	expect(t, b.Settle(b.check(), b.view), "p0 modify, p1 deny error")
}
