package proposals

import (
	"context"
	"errors"
	"regexp"
	"slices"

	"github.com/cepd/cepd/internal/operator/ledger"
	"github.com/cepd/cepd/internal/operator/refusal"
	"github.com/cepd/cepd/patterns"
)

var documentStart = regexp.MustCompile(`(?m)^---(?: .*)?(?:\n|$)`)

// TextsIn returns the document of each pattern in a file, as it was written if it stands alone.
func TextsIn(file string) map[string]string {
	texts := map[string]string{}
	for _, d := range documents(file) {
		if d.index("id") >= 0 {
			texts[d.get("id").Value] = encode([]document{d})
		}
	}
	for _, part := range documentStart.Split(file, -1) {
		if own := documents(part); len(own) == 1 && own[0].index("id") >= 0 {
			texts[own[0].get("id").Value] = part
		}
	}
	return texts
}

// Texts reads patterns' documents, and parses each file once.
type Texts struct {
	State  *State
	Set    *patterns.Set
	parsed map[string]map[string]string
}

// Of returns a pattern's document as its author wrote it, without what a rollout adds.
func (t *Texts) Of(info patterns.Info) string {
	var file string
	if p, err := t.State.Proposal(Of(info.Source)); err == nil {
		file = p.YAML
	} else {
		for _, source := range t.Set.Sources() {
			if at := slices.IndexFunc(source.Files, func(f patterns.File) bool { return f.Path == info.File }); at >= 0 && source.Name == info.Source {
				file = source.Files[at].Text
			}
		}
	}
	if t.parsed == nil {
		t.parsed = map[string]map[string]string{}
	}
	if t.parsed[file] == nil {
		t.parsed[file] = TextsIn(file)
	}
	if text, found := t.parsed[file][info.ID]; found {
		return text
	}
	return t.parsed[file][BaseID(info.ID)]
}

// InFiles returns a pattern as the files alone have it, with its document.
func InFiles(files []patterns.Source, id string) (_ patterns.Info, text string, _ error) {
	set, err := compile(files)
	if err != nil {
		return patterns.Info{}, "", err
	}
	info, err := Find(set, id)
	return info, (&Texts{State: new(State), Set: set}).Of(info), err
}

// ReturnToFiles has the files' version of a pattern judge again. The proposals' other patterns stay.
func (d *Desk) ReturnToFiles(ctx context.Context, who, id, why string) error {
	return d.change(ctx, func(s *State) (*ledger.Entry, error) {
		if _, _, err := InFiles(d.Files(), id); err != nil {
			return nil, refusal.New(refusal.Conflict, "the files have no pattern %q", id)
		}
		if _, err := d.Try(s.yielding(id), 0); err != nil {
			return nil, err
		}
		return ledger.New(who, actionRollback, patternPrefix+id, why, move{ToFiles: true}), nil
	})
}

// Enact submits a text for an operator and enforces it. It need only lint: it is an exemption, or has been in force before.
func (d *Desk) Enact(ctx context.Context, who, text, why string) (id int, _ error) {
	err := d.change(ctx, func(s *State) (*ledger.Entry, error) {
		base, err := s.Compose(d.Files(), d.Validate)
		if err != nil {
			return nil, err
		}
		draft, err := Lint(base.Set, text, d.Validate)
		if err != nil {
			return nil, err
		} else if !draft.OK {
			return nil, &Unfit{draft.Review}
		}
		p := Proposal{ID: s.lastID + 1}
		id = p.ID
		return ledger.New(who, actionPropose, p.subject(), why, submission{Effect: draft.Effect, YAML: draft.Text}), nil
	})
	if err != nil {
		return 0, err
	}
	return id, d.Rollout(ctx, who, id, Step{Stage: Enforced}, why)
}

// Restore enforces a pattern's earlier text. It moves the proposal that had it, if that holds nothing else and can be moved.
func (d *Desk) Restore(ctx context.Context, who string, proposal int, text, why string) error {
	s, err := d.State(ctx)
	if err != nil {
		return err
	}
	if p, err := s.Proposal(proposal); err == nil && len(documents(p.YAML)) == 1 {
		err = d.Rollout(ctx, who, proposal, Step{Stage: Enforced}, why)
		if _, refused := errors.AsType[*refusal.Error](err); !refused {
			return err
		}
	}
	_, err = d.Enact(ctx, who, text, why)
	return err
}
