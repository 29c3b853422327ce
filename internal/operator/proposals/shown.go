package proposals

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/cepd/cepd/patterns"
)

// The stages that no operator asks for, but that a proposal can be found in.
const (
	Superseded = "superseded" // other text has its patterns' ids
	Suspended  = "suspended"  // it is not loaded
	Mixed      = "mixed"      // its patterns differ
)

// Running is how one of a proposal's patterns fares in the set in force.
type Running struct {
	ID     string `json:"id"`
	RunsAs string `json:"runs_as,omitempty"` // its id in the set
	Step
}

// Judging returns the step at which a pattern judges. A daemon that only observes enforces nothing.
func Judging(info patterns.Info, observe bool) Step {
	step := StepOf(info)
	if observe && step.Stage != Disabled {
		return Step{Stage: Shadow}
	}
	return step
}

func (p *Proposal) owns(info patterns.Info) bool { return Of(info.Source) == p.ID }

func (p Proposal) isOverridden() bool {
	return slices.ContainsFunc(p.Running, func(r Running) bool { return r.Stage == Superseded })
}

// Shown returns the proposal with the stage that it has in a set, and notes on why that is not the one asked for.
func (p Proposal) Shown(set *patterns.Set, observe bool) Proposal {
	p.Requested = p.Step
	if !slices.ContainsFunc(set.Sources(), func(s patterns.Source) bool { return Of(s.Name) == p.ID }) {
		if p.State == Active {
			p.Step = Step{Stage: Suspended}
		}
		return p
	}
	p.Step = Step{Stage: Enforced} // what is no pattern has no other stage
	for i, id := range slices.Concat(p.Effect.Adds, p.Effect.Replaces) {
		running := p.running(set, id, observe)
		if p.Running = append(p.Running, running); i == 0 {
			p.Step = running.Step
		} else if p.Step != running.Step {
			p.Step = Step{Stage: Mixed}
		}
	}
	p.Notes = append(p.Notes, p.EditsBeneath(set)...)
	return p
}

func (p *Proposal) running(set *patterns.Set, id string, observe bool) Running {
	note := func(format string, args ...any) { p.Notes = append(p.Notes, fmt.Sprintf(format, args...)) }
	infos := set.Patterns()
	at := slices.IndexFunc(infos, func(info patterns.Info) bool { return p.owns(info) && BaseID(info.ID) == id })
	if at < 0 {
		if other, err := Find(set, id); err == nil {
			note("%s is judged by the text in %s.", id, Origin(other))
		}
		return Running{ID: id, Step: Step{Stage: Superseded}}
	}
	info := infos[at]
	overrides := set.Tuning(info.ID).Overrides
	overrides = slices.DeleteFunc(slices.Clone(overrides), func(o patterns.Override) bool { return o.Sets["mode"]+o.Sets["canary"] == "" })
	switch step := Judging(info, observe); {
	case step == p.Requested:
	case step != StepOf(info):
		note("%s stops nothing, since the daemon only observes.", id)
	case len(overrides) > 0:
		note("%s is %s, by the override at %s:%d.", id, step.Describe(), overrides[len(overrides)-1].File, overrides[len(overrides)-1].Line)
	case step.Stage == Disabled:
		note("%s is disabled, since its own text says mode: disabled.", id)
	}
	return Running{ID: id, RunsAs: info.ID, Step: Judging(info, observe)}
}

// Origin names where a pattern comes from.
func Origin(info patterns.Info) string {
	if id := Of(info.Source); id > 0 {
		return fmt.Sprint("proposal ", id)
	}
	return info.File
}

// digestsIn returns a digest of the files' text of each pattern that the proposal has.
func (p *Proposal) digestsIn(files []patterns.Source) map[string]string {
	digests := map[string]string{}
	for _, d := range documentsOf(files) {
		if id := d.get("id").Value; slices.Contains(p.Effect.Replaces, id) || slices.Contains(p.Effect.Adds, id) {
			digests[id] = fmt.Sprintf("%.8x", sha256.Sum256([]byte(encode([]document{d}))))
		}
	}
	return digests
}

// EditsBeneath names each edit of the files that does nothing, because the proposal replaces that pattern.
func (p *Proposal) EditsBeneath(set *patterns.Set) (notes []string) {
	judging := slices.DeleteFunc(slices.Clone(p.Effect.Replaces), func(id string) bool {
		info, err := Find(set, id)
		return err != nil || !p.owns(info)
	})
	if len(p.beneath) == 0 || len(judging) == 0 {
		return nil // and no file need be parsed
	}
	now := p.digestsIn(Files(set.Sources()))
	for _, id := range judging {
		if now[id] != "" && now[id] != p.beneath[id] {
			notes = append(notes, fmt.Sprintf("The files' %s has been edited, to no effect: proposal %d replaces it.", id, p.ID))
		}
	}
	return notes
}
