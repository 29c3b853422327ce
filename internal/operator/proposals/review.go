package proposals

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cepd/cepd/internal/author/patterntest"
	"github.com/cepd/cepd/internal/core/rule"
	"github.com/cepd/cepd/internal/operator/refusal"
	"github.com/cepd/cepd/patterns"
)

const (
	// MaxDraftBytes lets a draft fit one entry of the ledger.
	MaxDraftBytes = 256 << 10

	// DraftSource and DraftFile name a draft in a compiled set.
	DraftSource = "proposal:draft"
	DraftFile   = "draft.yaml"
)

// Effect is what a draft would do to the set in force.
type Effect struct {
	Adds     []string `json:"adds"`              // pattern ids
	Replaces []string `json:"replaces"`          // pattern ids
	Defines  []string `json:"defines,omitempty"` // new lists, values and macros
	Changes  []string `json:"changes"`           // all else, none of which can run in shadow
	Holds    []string `json:"holds"`             // why an agent's would wait for a person
}

// sameAs reports whether a text that is submitted again would bring nothing that it does not already.
// It would if it was made as new, and would now replace what another has defined.
func (e Effect) sameAs(again Effect, isRunning bool) bool {
	return isRunning || slices.Equal(e.Adds, again.Adds) && slices.Equal(e.Defines, again.Defines)
}

// Review is what linting, and perhaps testing, a draft found.
type Review struct {
	OK          bool                  `json:"ok"`
	Diagnostics []patterns.Diagnostic `json:"diagnostics"`
	Tests       []patterntest.Result  `json:"tests"`
	Problems    []string              `json:"problems"`
	Effect      Effect                `json:"effect"`
}

// Faults lists what keeps the draft from being accepted, for a person or a model to mend.
func (r Review) Faults() (faults []string) {
	for _, d := range r.Diagnostics {
		if !d.Warning {
			faults = append(faults, d.String())
		}
	}
	for _, test := range r.Tests {
		for _, f := range test.Failures {
			head := fmt.Sprintf("%s:%d: the test %q fails: %s", test.File, f.Line, test.FullName(), f.Message)
			faults = append(faults, strings.Join(append([]string{head}, f.Details...), "\n    "))
		}
	}
	return append(faults, r.Problems...)
}

// Unfit is the error for a draft that does not lint or fails its tests.
type Unfit struct{ Review Review }

func (u *Unfit) Error() string {
	first, _, _ := strings.Cut(strings.Join(u.Review.Faults(), "\n"), "\n")
	return "the draft is not accepted: " + first
}

// Draft is a text compiled on top of a set.
type Draft struct {
	Review
	Text string
	Set  *patterns.Set // nil if it does not compile
	base *patterns.Set
}

// Lint compiles a draft on top of the set in force.
func Lint(base *patterns.Set, text string, validate func(*patterns.Set) error) (*Draft, error) {
	if len(text) > MaxDraftBytes {
		return nil, refusal.New(refusal.TooLarge, "the draft has %d bytes, over the limit of %d", len(text), MaxDraftBytes)
	}
	d := &Draft{Text: strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n"), base: base}
	sources := append(base.Sources(), patterns.Source{Name: DraftSource, Files: []patterns.File{{Path: DraftFile, Text: d.Text}}})
	set, err := patterns.Compile(sources...)
	if err == nil {
		if inherited := inheritedOverrides(base, set); inherited != "" {
			set, err = patterns.Compile(append(sources, source(inheritedSource, inherited))...)
		}
	}
	if err == nil {
		err = validate(set)
	}
	if err != nil {
		diagnostics, ok := errors.AsType[patterns.Diagnostics](err)
		if !ok {
			diagnostics = patterns.Diagnostics{{File: DraftFile, Message: err.Error()}}
		}
		d.Diagnostics = diagnostics
		return d, nil
	}
	d.OK, d.Set = true, set
	d.Diagnostics = slices.DeleteFunc(set.Warnings(), func(w patterns.Diagnostic) bool { return w.File != DraftFile })
	d.findEffect()
	d.findHolds()
	return d, nil
}

func (d *Draft) findEffect() {
	taken, own, e := names(documentsOf(d.base.Sources())), documents(d.Text), &d.Effect
	for _, info := range d.Set.Patterns() {
		if info.Source == DraftSource && slices.Contains(taken, "pattern "+info.ID) {
			e.Replaces = append(e.Replaces, info.ID)
		} else if info.Source == DraftSource {
			e.Adds = append(e.Adds, info.ID)
		}
	}
	for _, name := range names(own) {
		switch extended, extends := strings.CutSuffix(name, "+"); {
		case strings.HasPrefix(name, "pattern "):
		case extends:
			e.Changes = append(e.Changes, "extends the "+strings.TrimSpace(extended))
		case slices.Contains(taken, name):
			e.Changes = append(e.Changes, "replaces the "+name)
		default:
			e.Defines = append(e.Defines, name)
		}
	}
	for _, doc := range own {
		if doc.index("override") >= 0 {
			e.Changes = append(e.Changes, "overrides "+doc.get("override").Value)
			continue
		}
		// Any key that is not known to be harmless counts, so a new kind of definition does too.
		for _, key := range doc.keys() {
			if doc.index("id") < 0 && key != "tests" && !slices.Contains(namedKinds, strings.TrimSuffix(key, "s")) {
				e.Changes = append(e.Changes, "changes the "+key)
			}
		}
	}
}

// Test runs the draft's own tests, and notes what else a proposal must meet.
func (d *Draft) Test() {
	if d.Set == nil {
		return
	}
	report := patterntest.Run(d.Set, patterntest.Options{Sources: []string{DraftSource}})
	d.Tests = report.Results
	for _, id := range report.NeverMatched {
		d.Problems = append(d.Problems, fmt.Sprintf("no test makes %s match", id))
	}
	e := d.Effect
	if len(e.Adds)+len(e.Replaces)+len(e.Defines)+len(e.Changes) == 0 {
		d.Problems = append(d.Problems, "the draft holds no pattern, override or definition")
	}
	for _, id := range slices.Concat(e.Adds, e.Replaces) {
		if strings.Contains(id, trialMark) {
			d.Problems = append(d.Problems, fmt.Sprintf("the id %s holds %q, which is kept for replacements on trial", id, trialMark))
		}
	}
	d.OK = report.Failed() == 0 && len(d.Problems) == 0
}

// Enforced returns the rules with the draft's patterns enforced, alone or among those in force.
func (d *Draft) Enforced(alone bool) *rule.Set {
	rules := *d.Set.Rules()
	rules.Patterns = nil
	for _, p := range d.Set.Rules().Patterns {
		if slices.Contains(d.Effect.Adds, p.ID) || slices.Contains(d.Effect.Replaces, p.ID) {
			rules.Patterns = append(rules.Patterns, d.Set.Rules().Alone(p.ID).Patterns...)
		} else if !alone {
			rules.Patterns = append(rules.Patterns, p)
		}
	}
	return &rules
}
