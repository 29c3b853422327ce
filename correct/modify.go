package correct

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/expr"
	"github.com/cepd/cepd/schemas"
)

// Change holds the replacements of a modification; what it leaves alone is zero.
type Change struct {
	Tool string
	Args event.Object
	Text *string
}

var (
	errUnsettled = errors.New("its modification would change the modified event again")
	errTooLarge  = &expr.LimitError{
		Limit: "event_bytes", Message: fmt.Sprintf("the modified event would pass the limit of %d bytes", schemas.MaxEventBytes),
	}
)

// change evaluates a modification against the frame's event.
func (c *Corrector) change(m *Match) (Change, error) {
	then, e := &m.Pattern.Then, c.Frame.Event.Event
	change := Change{Tool: then.Tool}
	for _, argument := range then.Args {
		value, err := argument.Value.Eval(c.Frame)
		if err != nil {
			return Change{}, err
		}
		text, err := expr.JSON(value)
		if err != nil {
			return Change{}, fmt.Errorf("the argument %q: %w", argument.Name, err)
		}
		change.Args = cmp.Or(change.Args, e.Args).With(argument.Name, text)
		if c.Frame.Spend(len(change.Args)); len(change.Args) > 2*schemas.MaxEventBytes {
			return Change{}, errTooLarge // removing all that the event came with would not make it fit
		}
	}
	size := len(change.Args)
	if then.Text != nil {
		text, err := then.Text.Text(c.Frame)
		if err != nil {
			return Change{}, err
		}
		change.Text, size = &text, size+len(event.AppendQuoted(nil, text))
	}
	if size > schemas.MaxEventBytes {
		return Change{}, errTooLarge
	}
	return change, nil
}

func (change Change) alters(e *event.Event) bool {
	return change.Tool != "" && change.Tool != e.Tool || change.Text != nil && *change.Text != e.Text ||
		change.Args != "" && event.Value(change.Args).Hash() != event.Value(cmp.Or(e.Args, "{}")).Hash()
}

// Modify applies a check's modifications in order, each to the result of the last.
// It returns the matches, of which a failing one has become a denial or gone, and
// the final event with all its replacements. That is the same view if nothing changed.
func (c *Corrector) Modify(matches []Match, view *expr.View) ([]Match, *expr.View, Change) {
	var all Change
	matches = c.eachModification(matches, func(m *Match) error {
		c.enter(m, view)
		var err error
		if m.Change, err = c.change(m); err != nil {
			return err
		}
		all = Change{cmp.Or(m.Change.Tool, all.Tool), cmp.Or(m.Change.Args, all.Args), cmp.Or(m.Change.Text, all.Text)}
		view = c.Apply(m.Change, view)
		return nil
	})
	return matches, view, all
}

// Apply returns the event with its replacements. That is the same view if they change nothing.
func (c *Corrector) Apply(change Change, view *expr.View) *expr.View {
	if !change.alters(view.Event) {
		return view
	}
	next := *view.Event
	next.Tool, next.Args = cmp.Or(change.Tool, next.Tool), cmp.Or(change.Args, next.Args)
	if change.Text != nil {
		next.Text = *change.Text
	}
	c.Labeller.Label(&next)
	return c.Frame.Open(new(expr.View), &next, view.Flow)
}

// Settle makes a denial of each modification that would change the final event again.
func (c *Corrector) Settle(matches []Match, final *expr.View) []Match {
	return c.eachModification(matches, func(m *Match) error {
		c.enter(m, final)
		change, err := c.change(m)
		if err == nil && change.alters(final.Event) {
			m.fail(errUnsettled, true) // even for a pattern that skips errors
		}
		return err
	})
}

func (c *Corrector) eachModification(matches []Match, try func(*Match) error) []Match {
	for i := 0; i < len(matches); i++ {
		if m := &matches[i]; m.Enforced && m.Action == schemas.Modify {
			if err := try(m); err != nil && !m.fail(err, true) {
				matches = slices.Delete(matches, i, i+1)
				i--
			}
		}
	}
	return matches
}
