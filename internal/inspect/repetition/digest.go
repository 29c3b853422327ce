package repetition

import (
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/cepd/cepd/internal/core/event"
)

// narration are the arguments in which a model tells its user what a call is for.
var narration = []string{"explanation", "justification", "task_progress"}

// actions are the arguments beside which "description" is narration too. Elsewhere, as in a new ticket, it is the content.
var actions = []string{"command", "cmd", "code", "script", "prompt"}

// Outcome is what Digest and Polls need of an event's text and error.
type Outcome struct {
	text, failure uint64
	unfinished    bool
}

// OutcomeOf scans the texts.
func OutcomeOf(e *event.Event) Outcome {
	return Outcome{xxh3.HashString(Steady(e.Text)), xxh3.HashString(Steady(e.Error)), saysUnfinished(e.Text) || saysUnfinished(e.Error)}
}

// Digest hashes what was called and what came of it, without the call's narration and with Steady texts.
func Digest(e *event.Event, outcome Outcome) uint64 {
	var hash, narrated, described uint64
	acts := false
	for name, value := range e.Args.Members() {
		if value == "null" {
			continue
		}
		// A sum does not depend on the order of the arguments.
		switch member := event.Mix(xxh3.HashString(name), value.Hash()); {
		case name == "description":
			described = member
		case slices.Contains(narration, name):
			narrated += member
		default:
			hash += member
			acts = acts || slices.Contains(actions, name)
		}
	}
	if !acts {
		hash += described
	}
	if hash == 0 {
		hash = narrated
	}
	for _, part := range []uint64{xxh3.HashString(e.Tool), outcome.text, outcome.failure} {
		hash = event.Mix(hash, part)
	}
	return hash
}
