package event

import (
	"slices"
	"strconv"

	"github.com/cepd/cepd/internal/core/codec"
)

// Fields is a set of an event's fields. The bits are stored in snapshots: only add to the end.
type Fields uint32

// The fields that can be packed, beside the id and position, which always are.
const (
	FieldTool Fields = 1 << iota
	FieldArgs
	FieldOwnLabels
	FieldCallID
	FieldKind
	FieldLabels
	FieldTargetArgs
	FieldText
	FieldError
	FieldSession // and the agent
	FieldCheck
	FieldCalls
	FieldSize
	FieldRole // and the claimed role
	FieldUser
	FieldEnv
	FieldRoot
	FieldUsage
	FieldAttrs
	FieldTime
	FieldForbidden
	FieldTotals
	FieldActivity
	FieldInferred
	FieldClaimedTime

	AllFields = FieldClaimedTime<<1 - 1

	// CallFields are those from which all that a call touches is derived.
	CallFields = FieldKind | FieldTool | FieldArgs | FieldLabels | FieldTargetArgs
)

// Use is the part of an event that something reads.
type Use struct {
	Fields  Fields
	ArgKeys []string // arguments read by name, where Fields lacks FieldArgs
}

// Add widens the use by another.
func (u *Use) Add(other Use) {
	u.Fields |= other.Fields
	for _, key := range other.ArgKeys {
		if !slices.Contains(u.ArgKeys, key) {
			u.ArgKeys = append(slices.Clip(u.ArgKeys), key)
		}
	}
}

// Pack writes the used part of the event.
func (e *Event) Pack(w *codec.Writer, use Use) {
	fields := use.Fields
	if len(use.ArgKeys) > 0 {
		fields |= FieldArgs
	}
	w.String(e.ID)
	w.Uint(e.Position)
	w.Uint(uint64(fields))
	for rest := fields; rest != 0; rest &= rest - 1 {
		if field := rest & -rest; field == FieldArgs && use.Fields&FieldArgs == 0 {
			e.packArgs(w, use.ArgKeys)
		} else {
			e.packField(w, field)
		}
	}
}

func (e *Event) packArgs(w *codec.Writer, keys []string) {
	var room [128]byte
	text := append(room[:0], '{')
	for _, key := range keys {
		if value := e.Args.Get(key); value != "" {
			text = AppendMember(text, key, value)
		}
	}
	w.Len(len(text) + 1)
	w.Bytes = append(append(w.Bytes, text...), '}')
}

func (e *Event) packField(w *codec.Writer, field Fields) {
	if text := e.textField(field); text != nil {
		w.String(*text)
		return
	}
	switch field {
	case FieldOwnLabels:
		w.Strings(e.OwnLabels)
	case FieldLabels:
		w.Strings(e.Labels)
	case FieldTargetArgs:
		w.Strings(e.TargetArgs)
	case FieldKind:
		w.Uint(uint64(e.Kind))
	case FieldSession:
		w.String(e.Agent)
		w.String(e.Session)
	case FieldCheck:
		w.Bool(e.Check)
	case FieldCalls:
		w.Len(len(e.Calls))
		for _, call := range e.Calls {
			w.String(call.Tool)
			w.String(string(call.Args))
			w.Strings(call.Labels)
			w.Strings(call.TargetArgs)
			w.Bool(call.Forbidden)
		}
	case FieldSize:
		w.Int(e.Size)
	case FieldRole:
		w.String(e.Role)
		w.String(e.ClaimedRole)
	case FieldUsage:
		w.Int(e.Tokens)
		w.Float(e.Cost)
	case FieldTime:
		w.Int(e.Time)
	case FieldForbidden:
		w.Bool(e.Forbidden)
	case FieldTotals:
		e.Totals.Encode(w)
	case FieldActivity:
		e.Totals.EncodeActivity(w)
	case FieldInferred:
		w.Strings(e.Inferred)
	case FieldClaimedTime:
		w.Int(e.ClaimedTime)
	}
}

// textField returns where a field that is one string lives, or nil.
func (e *Event) textField(field Fields) *string {
	switch field {
	case FieldTool:
		return &e.Tool
	case FieldArgs:
		return (*string)(&e.Args)
	case FieldCallID:
		return &e.CallID
	case FieldText:
		return &e.Text
	case FieldError:
		return &e.Error
	case FieldUser:
		return (*string)(&e.User)
	case FieldEnv:
		return &e.Env
	case FieldRoot:
		return &e.Root
	case FieldAttrs:
		return (*string)(&e.Attrs)
	}
	return nil
}

// Unpack makes e the packed event. Fields that were left out are zero.
func (e *Event) Unpack(packed string) {
	r := codec.Reader{Rest: packed}
	*e = Event{ID: r.String(), Position: r.Uint(), OwnLabels: e.OwnLabels[:0]}
	for rest := Fields(r.Uint()); rest != 0; rest &= rest - 1 {
		e.unpackField(&r, rest&-rest)
	}
}

func (e *Event) unpackField(r *codec.Reader, field Fields) {
	if text := e.textField(field); text != nil {
		*text = r.String()
		return
	}
	switch field {
	case FieldOwnLabels:
		e.OwnLabels = r.Strings(e.OwnLabels)
	case FieldLabels:
		e.Labels = r.Strings(nil)
	case FieldTargetArgs:
		e.TargetArgs = r.Strings(nil)
	case FieldKind:
		e.Kind = Kind(r.Uint())
	case FieldSession:
		e.Agent, e.Session = r.String(), r.String()
	case FieldCheck:
		e.Check = r.Bool()
	case FieldCalls:
		for range r.Len() {
			e.Calls = append(e.Calls, Call{r.String(), Object(r.String()), r.Strings(nil), r.Strings(nil), r.Bool()})
		}
	case FieldSize:
		e.Size = r.Int()
	case FieldRole:
		e.Role, e.ClaimedRole = r.String(), r.String()
	case FieldUsage:
		e.Tokens, e.Cost = r.Int(), r.Float()
	case FieldTime:
		e.Time = r.Int()
	case FieldForbidden:
		e.Forbidden = r.Bool()
	case FieldTotals:
		e.Totals.Decode(r)
	case FieldActivity:
		e.Totals.DecodeActivity(r)
	case FieldInferred:
		e.Inferred = r.Strings(nil)
	case FieldClaimedTime:
		e.ClaimedTime = r.Int()
	}
}

// Ref names an event in evidence.
type Ref struct {
	ID       string // empty if the agent gave none
	Position uint64
}

// Name is the event's id, or else "@" and its position.
func (r Ref) Name() string {
	if r.ID != "" {
		return r.ID
	}
	return "@" + strconv.FormatUint(r.Position, 10)
}

// Ref returns the event's reference, which points into the event.
func (e *Event) Ref() Ref { return Ref{e.ID, e.Position} }

// PackedRef reads only the reference of a packed event.
func PackedRef(packed string) Ref {
	r := codec.Reader{Rest: packed}
	return Ref{r.String(), r.Uint()}
}

// Encode writes the totals, but for the activity.
func (t *Totals) Encode(w *codec.Writer) {
	w.Int(t.Started)
	w.Int(t.Calls)
	w.Int(t.Plans)
	w.Int(t.Tokens)
	w.Float(t.Cost)
}

// Decode reads what Encode wrote.
func (t *Totals) Decode(r *codec.Reader) {
	*t = Totals{Started: r.Int(), Calls: r.Int(), Plans: r.Int(), Tokens: r.Int(), Cost: r.Float()}
}

// EncodeActivity writes the part that the first snapshot format lacks.
func (t *Totals) EncodeActivity(w *codec.Writer) {
	w.Int(t.Active)
	w.Int(t.LastActive)
	w.Int(t.Pause)
}

// DecodeActivity reads what EncodeActivity wrote.
func (t *Totals) DecodeActivity(r *codec.Reader) {
	t.Active, t.LastActive, t.Pause = r.Int(), r.Int(), r.Int()
}
