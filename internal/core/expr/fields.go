package expr

import (
	"time"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"

	"github.com/cepd/cepd/internal/core/event"
)

var (
	// StringList is list(string).
	StringList = types.NewListType(types.StringType)
	objectType = types.NewMapType(types.StringType, types.DynType)
)

// EventField declares a field of event that is computed when first read, from the parts that needs names.
func (l *Library) EventField(name string, fieldType *types.Type, needs event.Fields, compute func(*View) ref.Val) {
	slot := l.computedFields
	l.computedFields++
	l.fieldNeeds[name] = needs
	l.event.Field(name, fieldType, func(v *View) ref.Val {
		if len(v.fields) < l.computedFields {
			v.fields = make([]ref.Val, l.computedFields)
		}
		if v.fields[slot] == nil {
			v.fields[slot], v.dirty = compute(v), true
			v.Spend(copyWork * (bytesRead(v.Event, needs) + ownSize(v.fields[slot])))
		}
		return v.fields[slot]
	})
}

func (l *Library) textField(name string, needs event.Fields, get func(*event.Event) string) {
	l.fieldNeeds[name], l.textFields["event."+name] = needs, get
	l.event.Field(name, types.StringType, func(v *View) ref.Val { return types.String(get(v.Event)) })
}

func (l *Library) boolField(name string, needs event.Fields, get func(*event.Event) bool) {
	l.fieldNeeds[name], l.boolFields["event."+name] = needs, get
	l.event.Field(name, types.BoolType, func(v *View) ref.Val { return types.Bool(get(v.Event)) })
}

func (l *Library) objectField(name string, needs event.Fields, get func(*event.Event) event.Object) {
	l.objectFields["event."+name] = get
	l.EventField(name, objectType, needs, func(v *View) ref.Val { return &jsonObject{text: get(v.Event)} })
}

func (l *Library) sizeField(name string, needs event.Fields, get func(*event.Event) int64) {
	l.fieldNeeds[name] = needs
	l.intField(l.event, "event.", name, get)
}

func (l *Library) intField(of *Struct[View], prefix, name string, get func(*event.Event) int64) {
	l.numberFields[prefix+name] = func(e *event.Event) float64 { return float64(get(e)) }
	of.Field(name, types.IntType, func(v *View) ref.Val { return types.Int(get(v.Event)) })
}

func (l *Library) doubleField(of *Struct[View], prefix, name string, get func(*event.Event) float64) {
	l.numberFields[prefix+name] = get
	of.Field(name, types.DoubleType, func(v *View) ref.Val { return types.Double(get(v.Event)) })
}

func (l *Library) declareEvent() {
	l.event = NewStruct[View](l, "cepd.Event")
	l.textField("id", 0, (*event.Event).Name)
	l.textField("agent", event.FieldSession, func(e *event.Event) string { return e.Agent })
	l.textField("session", event.FieldSession, func(e *event.Event) string { return e.Session })
	l.textField("kind", event.FieldKind, func(e *event.Event) string { return e.Kind.String() })
	l.textField("tool", event.FieldTool, func(e *event.Event) string { return e.Tool })
	l.textField("call_id", event.FieldCallID, func(e *event.Event) string { return e.CallID })
	l.textField("text", event.FieldText, func(e *event.Event) string { return e.Text })
	l.textField("error", event.FieldError, func(e *event.Event) string { return e.Error })
	l.textField("role", event.FieldRole, func(e *event.Event) string { return e.Role })
	l.textField("claimed_role", event.FieldRole, func(e *event.Event) string { return e.ClaimedRole })
	l.textField("env", event.FieldEnv, func(e *event.Event) string { return e.Env })
	l.textField("root", event.FieldRoot, func(e *event.Event) string { return e.Root })
	l.boolField("check", event.FieldCheck, func(e *event.Event) bool { return e.Check })
	l.boolField("permitted", event.FieldForbidden, func(e *event.Event) bool { return !e.Forbidden })
	l.objectField("args", event.FieldArgs, func(e *event.Event) event.Object { return e.Args })
	l.objectField("attrs", event.FieldAttrs, func(e *event.Event) event.Object { return e.Attrs })
	l.objectField("user", event.FieldUser, func(e *event.Event) event.Object { return e.User })

	l.sizeField("size", event.FieldSize, func(e *event.Event) int64 { return e.Size })
	l.sizeField("args_bytes", event.FieldArgs, func(e *event.Event) int64 { return int64(len(e.Args)) })
	l.sizeField("text_bytes", event.FieldText|event.FieldSize, func(e *event.Event) int64 { return max(e.Size, int64(len(e.Text))) })
	l.EventField("labels", StringList, event.FieldLabels, func(v *View) ref.Val { return Strings(v.Event.Labels) })
	l.EventField("targets", StringList, event.CallFields, func(v *View) ref.Val { return Strings(Targets(v)) })
	l.EventField("calls", types.NewListType(l.event.Type), event.FieldCalls|event.FieldRole|event.FieldAttrs, l.plannedCalls)
	l.EventField("time", types.TimestampType, event.FieldTime, func(v *View) ref.Val {
		return types.Timestamp{Time: time.Unix(0, v.Event.Time).UTC()}
	})

	l.EventField("claimed_time", types.TimestampType, event.FieldClaimedTime, func(v *View) ref.Val {
		if v.Event.ClaimedTime == 0 {
			return types.Timestamp{}
		}
		return types.Timestamp{Time: time.Unix(0, v.Event.ClaimedTime).UTC()}
	})
	l.EventField("json", types.DynType, event.FieldText, func(v *View) ref.Val {
		if parsed := fromJSON(event.ParseValue(v.Event.Text)); parsed != types.NullValue {
			return parsed
		}
		return new(jsonObject)
	})
	usage := NewStruct[View](l, "cepd.Usage")
	l.EventField("usage", usage.Type, event.FieldUsage, usage.Value)
	l.intField(usage, "event.usage.", "tokens", func(e *event.Event) int64 { return e.Tokens })
	l.doubleField(usage, "event.usage.", "cost", func(e *event.Event) float64 { return e.Cost })
}

func (l *Library) declareSession() {
	l.session = NewStruct[View](l, "cepd.Session")
	l.intField(l.session, "session.", "calls", func(e *event.Event) int64 { return e.Totals.Calls })
	l.intField(l.session, "session.", "plans", func(e *event.Event) int64 { return e.Totals.Plans })
	l.intField(l.session, "session.", "tokens", func(e *event.Event) int64 { return e.Totals.Tokens })
	l.doubleField(l.session, "session.", "cost", func(e *event.Event) float64 { return e.Totals.Cost })
	l.session.Field("active", types.DurationType, func(v *View) ref.Val {
		return types.Duration{Duration: time.Duration(v.Event.Totals.Active)}
	})
	l.session.Field("pause", types.DurationType, func(v *View) ref.Val {
		return types.Duration{Duration: time.Duration(v.Event.Totals.Pause)}
	})
	l.session.Field("age", types.DurationType, func(v *View) ref.Val {
		return types.Duration{Duration: time.Duration(v.Event.Time - v.Event.Totals.Started)}
	})
}

// Targets is event.targets.
func Targets(v *View) []string {
	type targets []string
	return Derive(v, func(v *View) targets { return v.Event.Targets() })
}

func (l *Library) plannedCalls(plan *View) ref.Val {
	views := make([]View, len(plan.Event.Calls))
	for i, call := range plan.Event.Calls {
		views[i] = View{Flow: plan.Flow, frame: plan.frame, Event: &event.Event{
			ID: plan.Event.ID, Position: plan.Event.Position, Role: plan.Event.Role, Attrs: plan.Event.Attrs,
			Kind: event.ToolCall, Tool: call.Tool, Args: call.Args,
			Labels: call.Labels, TargetArgs: call.TargetArgs, Forbidden: call.Forbidden,
		}}
	}
	return l.event.List(views)
}
