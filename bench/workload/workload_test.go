package workload

import (
	"reflect"
	"slices"
	"testing"
)

func TestVerifyAcceptsOnlyTheSameMatches(t *testing.T) {
	w := History(1, 500, 100)
	reversed := slices.Clone(w.Want)
	slices.Reverse(reversed)
	if err := w.Verify(reversed); err != nil {
		t.Errorf("another order: %v", err)
	}
	for name, got := range map[string][]Match{
		"one missing":  w.Want[1:],
		"one repeated": append(reversed, w.Want[0]),
		"one replaced": append([]Match{{w.Want[0].Rule, "e0"}}, w.Want[1:]...),
	} {
		if w.Verify(got) == nil {
			t.Errorf("%s: accepted", name)
		}
	}
}

func TestTheSeedDecidesTheEvents(t *testing.T) {
	first := Mix(1, 200, 10, EventBytes)
	if !reflect.DeepEqual(first, Mix(1, 200, 10, EventBytes)) {
		t.Error("one seed gave two workloads")
	}
	if reflect.DeepEqual(first.Events, Mix(2, 200, 10, EventBytes).Events) {
		t.Error("two seeds gave one workload")
	}
}
