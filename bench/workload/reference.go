package workload

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// Match is a rule holding at an event.
type Match struct {
	Rule  string `json:"rule"`
	Event string `json:"event"`
}

// Verify says how the matches, in any order, differ from the workload's.
func (w Workload) Verify(got []Match) error {
	if len(w.Want) == 0 {
		return errors.New("the workload is too small to match anything")
	}
	surplus := make(map[Match]int, len(w.Want))
	for _, match := range got {
		surplus[match]++
	}
	for _, match := range w.Want {
		surplus[match]--
	}
	for _, match := range slices.Concat(w.Want, got) {
		if extra := surplus[match]; extra != 0 {
			return fmt.Errorf("%d matches instead of %d, with %+d of %s at %s", len(got), len(w.Want), extra, match.Rule, match.Event)
		}
	}
	return nil
}

// reference is the plainest possible engine, and shares no code with any that is measured.
type reference struct {
	rules []Rule
	times map[slot][]int64 // when First held
}

type slot struct{ rule, session, path string }

func newReference(rules []Rule) *reference {
	return &reference{rules: rules, times: map[slot][]int64{}}
}

func (r *reference) judge(matches []Match, event *Event) []Match {
	for i := range r.rules {
		rule := &r.rules[i]
		key := slot{rule: rule.ID, session: event.Session}
		if rule.Shape == Join {
			key.path = event.Args.Path
		}
		if rule.Last.holds(event) {
			times := r.times[key]
			expired, _ := slices.BinarySearch(times, event.Time-rule.WithinMs)
			if len(times)-expired >= cmp.Or(rule.MoreThan, 1) {
				matches = append(matches, Match{rule.ID, event.ID})
			}
		}
		if rule.First.holds(event) {
			r.times[key] = append(r.times[key], event.Time)
		}
	}
	return matches
}
