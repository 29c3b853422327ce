package gateway

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/cepd/cepd/internal/agent/guard"
	"github.com/cepd/cepd/schemas"
)

// describeEvery spares the decoding of tools that have not changed.
const describeEvery = 10 * time.Minute

// admit reports what is new in the request, and applies each verdict to it, the earlier
// ones too: the agent's own history still has the original. A refusal keeps the model from hearing it.
func (t *turn) admit(ctx context.Context) (refusal, err error) {
	c := t.conversation
	c.mu.Lock()
	defer c.mu.Unlock()
	if t.salt = t.request.previous; t.request.thread != "" {
		t.salt = strconv.Itoa(c.turns)
	}
	isNew := c.reported.Len() == 0
	t.describe()

	entries := t.history.entries
	current := len(entries) // where the entries start that the model has not answered
	for current > 0 && entries[current-1].speaker != model {
		current--
	}
	checked := false
	for i, e := range entries {
		key := t.keyOf(e)
		change, reported := c.reported.Get(key)
		switch {
		case reported && (!change.refused || i < current):
		case e.speaker == agent:
			checked = true
			if change, refusal, err = t.checkEntry(ctx, e); err != nil {
				return nil, err
			}
			// A terminate without evidence is the quarantine's, and says nothing of this entry.
			if !change.unjudged {
				c.reported.Add(key, change)
			}
			if ends(refusal) || change.refused && i >= current {
				return refusal, nil
			}
		default:
			// The model's text was reported when it came, in whatever shape the agent now repeats it.
			if isText := e.Kind == schemas.KindOutput || e.Kind == schemas.KindPlan; isNew || !isText {
				t.emit(e.Event)
			}
			c.reported.Add(key, edit{})
		}
		change.apply(e)
	}
	if checked {
		return nil, nil
	}
	// A request that brings nothing new must still meet a quarantine.
	_, refusal, err = t.check(ctx, schemas.Event{Kind: schemas.KindState, Attrs: object{"probe": true}})
	return refusal, err
}

// checkEntry checks the user's words or a result, and returns what the model is to read of it.
func (t *turn) checkEntry(ctx context.Context, e entry) (change edit, refusal, err error) {
	c := t.conversation
	v, refusal, err := t.check(ctx, e.Event)
	if err != nil {
		return edit{}, nil, err
	}
	if refusal != nil {
		text := refusal.Error()
		if e.Kind == schemas.KindToolResult {
			text = "The tool ran, but its result is withheld. " + text
		}
		unjudged := ends(refusal) && len(v.Evidence) == 0
		return edit{text: &text, withheld: true, refused: e.Kind == schemas.KindInput, unjudged: unjudged}, refusal, nil
	}
	change = edit{text: v.Text, notices: slices.Concat(c.notices, guard.Notices(v), c.guard.Session().Notices())}
	c.notices = nil
	return change, nil, nil
}

func (t *turn) describe() {
	c, q := t.conversation, t.request
	tools := digestOf(string(q.fields["tools"]), string(q.fields["functions"]))
	if tools == c.tools && time.Since(c.toolsSent) < describeEvery {
		return
	}
	c.tools, c.toolsSent = tools, time.Now()
	all := slices.Concat(definitions(q.field("tools")), definitions(q.field("functions")))
	if err := c.guard.Session().Describe(all...); err != nil {
		t.Logger.Warn("patterns will know a tool by its name alone", "session", c.id, "error", err)
	}
}
