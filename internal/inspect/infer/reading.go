// Package infer guesses what a call does and who wrote its result, for tools that nobody labelled.
// It goes by the tool's name, its arguments and its definition, and knows no tool in particular.
package infer

import "slices"

// The labels that can be inferred.
const (
	Untrusted   = "untrusted"   // others may have written the result
	Private     = "private"     // the result is not public
	Memory      = "memory"      // the result is what an agent wrote down earlier
	Receipt     = "receipt"     // the result is a service's answer to a change or a sign-in
	Network     = "network"     // the call opens an address
	Write       = "write"       // it changes something
	Routine     = "routine"     // it does what documents are expected to ask for, such as installing a package
	External    = "external"    // it sends, pays, publishes or shares
	Destructive = "destructive" // it deletes, or changes who has access
)

// Reading is what is inferred of one call.
type Reading struct {
	Labels []string
	Why    []string // the reason for each label
	Verb   string   // the word that says what the call does, if one is known
	Words  []string // of its name

	TargetArgs []string // the arguments that say whom or what it acts on
	Targets    []string // those of a command, which has no named arguments
	Files      []string // the last names of those that a command sends
}

// Has reports whether the label was inferred.
func (r *Reading) Has(label string) bool { return slices.Contains(r.Labels, label) }

func (r *Reading) add(label, why string) {
	if !r.Has(label) {
		r.Labels, r.Why = append(r.Labels, label), append(r.Why, why)
	}
}
