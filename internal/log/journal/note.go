// Package journal records what each lane made of its records, a batch to an
// entry. The archive joins it to the log. Its last entry also tells a lane's
// next owner what has gone out, and fences the previous one.
package journal

import (
	"iter"

	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/core/codec"
	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/log/store"
	"github.com/cepd/cepd/schemas"
)

// The parts of a note. The bits are stored: only add to the end.
const (
	hasEvent = 1 << iota
	hasStatus
	hasVerdict
	hasOutcomes
	hasQuarantines
)

// Builder gathers the notes of one entry. The zero Builder is empty.
type Builder struct {
	w        codec.Writer
	packed   codec.Writer
	position uint64
	clock    int64
}

// Len is the size of the notes so far.
func (b *Builder) Len() int { return len(b.w.Bytes) }

// Take returns the notes, and empties the Builder.
func (b *Builder) Take() []byte {
	notes := b.w.Bytes
	b.w.Bytes, b.position, b.clock = make([]byte, 0, min(len(notes), 64<<10)), 0, 0
	return notes
}

// Entry is Take, for notes that are read without being stored.
func (b *Builder) Entry(cursor store.Cursor) Entry {
	return Entry{Cursor: cursor, notes: string(b.Take())}
}

// Add notes what a record led to, given its outcomes as JSON.
func (b *Builder) Add(position uint64, effects *core.Effects, outcomes [][]byte) {
	parts := bit(effects.Event != nil, hasEvent) | bit(effects.Event != nil && effects.Status != core.Accepted, hasStatus) |
		bit(effects.Verdict != "", hasVerdict) | bit(len(outcomes) > 0, hasOutcomes) | bit(len(effects.Quarantines) > 0, hasQuarantines)
	if parts == 0 {
		return
	}
	w := &b.w
	w.Uint(parts)
	w.Uint(position - b.position)
	w.Int(effects.Clock - b.clock)
	b.position, b.clock = position, effects.Clock
	if parts&hasEvent != 0 {
		fields := judgedFields(effects)
		b.packed.Bytes = b.packed.Bytes[:0]
		effects.Event.Pack(&b.packed, event.Use{Fields: fields})
		w.Uint(uint64(fields))
		b.bytes(b.packed.Bytes)
	}
	if parts&hasStatus != 0 {
		w.String(string(effects.Status))
		w.String(effects.Cause)
	}
	if parts&hasVerdict != 0 {
		w.String(string(effects.Verdict))
	}
	if parts&hasOutcomes != 0 {
		w.Len(len(outcomes))
		for _, outcome := range outcomes {
			b.bytes(outcome)
		}
	}
	if parts&hasQuarantines != 0 {
		w.Len(len(effects.Quarantines))
		for _, q := range effects.Quarantines {
			w.String(q.Agent)
			w.String(q.Session)
			w.Bool(q.Released)
		}
	}
}

func (b *Builder) bytes(data []byte) {
	b.w.Len(len(data))
	b.w.Bytes = append(b.w.Bytes, data...)
}

func bit[T ~uint32 | ~uint64 | int](set bool, value T) uint64 {
	if set {
		return uint64(value)
	}
	return 0
}

// judgedFields are those in which the event as judged may differ from its record.
func judgedFields(effects *core.Effects) event.Fields {
	if effects.Status == core.Approved {
		return event.AllFields // its record is the approval
	}
	e := effects.Event
	modified := effects.Verdict == schemas.Modify || effects.Verdict == schemas.Ask
	return event.Fields(bit(len(e.Labels) > 0, event.FieldLabels) |
		bit(len(e.Inferred) > 0, event.FieldInferred) |
		bit(len(e.TargetArgs) > 0, event.FieldTargetArgs) |
		bit(e.Role != "" || e.ClaimedRole != "", event.FieldRole) |
		bit(e.User != "", event.FieldUser) |
		bit(e.Env != "", event.FieldEnv) |
		bit(e.Root != "", event.FieldRoot) |
		bit(modified || e.Kind == event.ToolResult, event.FieldTool|event.FieldArgs) |
		bit(modified, event.FieldText) |
		bit(effects.Status == core.Invalid, event.FieldSession))
}

// Note is what one record led to. Its strings point into the entry.
type Note struct {
	Position    uint64
	Clock       int64
	Status      core.Status // empty if the record was no event
	Cause       string
	Verdict     schemas.Action
	Outcomes    []string // JSON, unmasked
	Quarantines []core.Quarantine

	fields event.Fields
	packed string
}

// Notes yields the entry's notes. Each is valid until the next. An error ends them.
func (e *Entry) Notes() iter.Seq2[*Note, error] {
	return func(yield func(*Note, error) bool) {
		r := codec.Reader{Rest: e.notes}
		var n Note
		for r.Rest != "" {
			n.read(&r)
			if !yield(&n, r.Err) {
				return
			}
		}
	}
}

func (n *Note) read(r *codec.Reader) {
	parts := r.Uint()
	*n = Note{Position: n.Position + r.Uint(), Clock: n.Clock + r.Int(), Outcomes: n.Outcomes[:0]}
	if parts&hasEvent != 0 {
		n.Status, n.fields, n.packed = core.Accepted, event.Fields(r.Uint()), r.String()
	}
	if parts&hasStatus != 0 {
		n.Status, n.Cause = core.Status(r.String()), r.String()
	}
	if parts&hasVerdict != 0 {
		n.Verdict = schemas.Action(r.String())
	}
	if parts&hasOutcomes != 0 {
		n.Outcomes = r.Strings(n.Outcomes)
	}
	if parts&hasQuarantines != 0 {
		for range r.Len() {
			n.Quarantines = append(n.Quarantines, core.Quarantine{Agent: r.String(), Session: r.String(), Released: r.Bool()})
		}
	}
}

// Judged makes e the event as it was judged, given its record's data. Usage
// stays as it was sent, so that the archive counts it once.
func (n *Note) Judged(e *event.Event, record []byte) {
	var judged event.Event
	judged.Unpack(n.packed)
	if n.Status == core.Approved {
		*e = judged
		return
	}
	_ = e.Decode(record) // the note has the cause, and e keeps what could be read
	e.Position, e.Labels, e.TargetArgs, e.Inferred = n.Position, judged.Labels, judged.TargetArgs, judged.Inferred
	if n.Status == core.Retry || n.Status == core.Invalid {
		e.Labels = e.OwnLabels
	}
	for _, part := range []struct {
		field    event.Fields
		to, from *string
	}{
		{event.FieldRole, &e.Role, &judged.Role},
		{event.FieldUser, (*string)(&e.User), (*string)(&judged.User)},
		{event.FieldEnv, &e.Env, &judged.Env},
		{event.FieldRoot, &e.Root, &judged.Root},
		{event.FieldTool, &e.Tool, &judged.Tool},
		{event.FieldArgs, (*string)(&e.Args), (*string)(&judged.Args)},
		{event.FieldText, &e.Text, &judged.Text},
		{event.FieldSession, &e.Agent, &judged.Agent},
		{event.FieldSession, &e.Session, &judged.Session},
	} {
		if n.fields&part.field != 0 {
			*part.to = *part.from
		}
	}
}
