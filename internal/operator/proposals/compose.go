package proposals

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cepd/cepd/patterns"
)

const (
	movedSource     = "rollout:stages"
	inheritedSource = "rollout:inherited"
	// trialMark and the proposal's id follow the id of a replacement that is not yet enforced.
	trialMark = ".proposal-"

	// An unattended pattern loses every tie, so that its reason never stands in for
	// the one that an approver should read, and it writes in no agent's system prompt.
	unattendedPriority = -100_000
	unattendedGuidance = "Further rules, not listed here, may refuse an action."
)

// Files returns those of a set's sources that the daemon read from files.
func Files(sources []patterns.Source) []patterns.Source {
	return slices.DeleteFunc(slices.Clone(sources), func(s patterns.Source) bool {
		return s.Name == movedSource || s.Name == inheritedSource || Of(s.Name) > 0
	})
}

// Layers is what runs on top of the files.
type Layers struct {
	Sources []patterns.Source
	// Suspended says, by proposal, why an active one is left out.
	Suspended map[int]string
	Set       *patterns.Set // the files with the sources
}

// Compose puts the active proposals and the operators' stages on top of the files. It leaves out
// a proposal that no longer loads there, or none could keep the daemon from starting.
func (s *State) Compose(files []patterns.Source, validate func(*patterns.Set) error) (Layers, error) {
	alone, err := compile(files)
	if err != nil {
		return Layers{}, err
	}
	defined := names(documentsOf(files))
	try := func(active []*Proposal) (layers Layers, err error) {
		layers = Layers{Sources: s.layers(defined, active), Suspended: map[int]string{}, Set: alone}
		if len(layers.Sources) > 0 {
			if layers.Set, err = compile(slices.Concat(files, layers.Sources)); err != nil {
				return layers, err
			}
		}
		if inherited := inheritedOverrides(alone, layers.Set); inherited != "" {
			layers.Sources = append(layers.Sources, source(inheritedSource, inherited))
			if layers.Set, err = compile(slices.Concat(files, layers.Sources)); err != nil {
				return layers, err
			}
		}
		return layers, validate(layers.Set)
	}
	if layers, err := try(s.active); err == nil {
		return layers, nil
	}
	var sound []*Proposal
	layers, err := try(nil)
	if err != nil {
		return layers, err
	}
	suspended := map[int]string{}
	for _, p := range s.active {
		if more, err := try(append(sound, p)); err == nil {
			sound, layers = append(sound, p), more
		} else if diagnostics, ok := errors.AsType[patterns.Diagnostics](err); ok {
			suspended[p.ID] = diagnostics[0].Message
		} else {
			suspended[p.ID] = err.Error()
		}
	}
	layers.Suspended = suspended
	return layers, nil
}

// Idle reports whether nothing runs on top of the files.
func (s *State) Idle() bool { return len(s.active) == 0 && len(s.Moved) == 0 }

func (s *State) layers(inFiles []string, active []*Proposal) (sources []patterns.Source) {
	taken, moved := slices.Clone(inFiles), maps.Clone(s.Moved)
	for _, p := range active {
		staged := p.staged(taken)
		for _, d := range staged {
			delete(moved, d.get("id").Value)
		}
		taken = append(taken, names(staged)...)
		sources = append(sources, source(p.subject(), encode(staged)))
	}
	var overrides []string
	for _, id := range slices.Sorted(maps.Keys(moved)) {
		if mode, canary := moved[id].settings(); slices.Contains(inFiles, "pattern "+id) {
			overrides = append(overrides, fmt.Sprintf("override: %q\nmode: %s\ncanary: %d\n", id, mode, canary))
		}
	}
	if len(overrides) > 0 {
		sources = append(sources, source(movedSource, strings.Join(overrides, "---\n")))
	}
	return sources
}

func source(name, text string) patterns.Source {
	return patterns.Source{Name: name, Files: []patterns.File{{Path: strings.ReplaceAll(name, ":", "-") + ".yaml", Text: text}}}
}

// staged rewrites the proposal for its stage. Whatever it brought as new gives way
// to an earlier source that has since taken the name: it was never approved as a replacement.
func (p *Proposal) staged(taken []string) []document {
	return slices.DeleteFunc(documents(p.YAML), func(d document) bool {
		for _, kind := range namedKinds {
			for _, name := range d.get(kind + "s").keys() {
				if slices.Contains(p.Effect.Defines, kind+" "+name) && slices.Contains(taken, kind+" "+name) {
					d.get(kind + "s").remove(name)
				}
			}
		}
		if d.index("id") < 0 {
			return false
		}
		id := d.get("id").Value
		replaces := slices.Contains(p.Effect.Replaces, id)
		if replaces && p.Stage != Enforced {
			d.set("id", fmt.Sprint(id, trialMark, p.ID)) // it runs beside the pattern, which stays in force
		}
		if mode, canary := p.settings(); !strings.EqualFold(d.get("mode").Value, Disabled) {
			d.set("mode", mode)
			d.set("canary", canary)
		}
		if p.Unattended {
			d.set("priority", unattendedPriority)
			d.set("guidance", unattendedGuidance)
		}
		return (!replaces || slices.Contains(p.yielded, id)) && slices.Contains(taken, "pattern "+id)
	})
}
