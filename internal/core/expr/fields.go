package expr

import (
	"time"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"

	"github.com/cepd/cepd/internal/core/event"
)

// The types of the variables. A plan's calls are events too, of kind tool_call.
var (
	eventType   = NewStruct[View]("cepd.Event")
	usageType   = NewStruct[View]("cepd.Usage")
	sessionType = NewStruct[View]("cepd.Session")

	// StringList is list(string).
	StringList = types.NewListType(types.StringType)
	objectType = types.NewMapType(types.StringType, types.DynType)
)

// fieldNeeds says what must be remembered of an event to give each field later.
var fieldNeeds = map[string]event.Fields{}

// The fields that clauses can read without cel-go, by their path.
var (
	textFields   = map[string]func(*event.Event) string{}
	numberFields = map[string]func(*event.Event) float64{}
	boolFields   = map[string]func(*event.Event) bool{}
	objectFields = map[string]func(*event.Event) event.Object{}
)

// EventField declares a field of event that is computed when first read, from the
// parts that needs names. Call it only while the package initialises.
func EventField(name string, fieldType *types.Type, needs event.Fields, compute func(*View) ref.Val) {
	fieldNeeds[name] = needs
	eventType.Field(name, fieldType, Derived(compute))
}

func textField(name string, needs event.Fields, get func(*event.Event) string) {
	fieldNeeds[name], textFields["event."+name] = needs, get
	eventType.Field(name, types.StringType, func(v *View) ref.Val { return types.String(get(v.Event)) })
}

func boolField(name string, needs event.Fields, get func(*event.Event) bool) {
	fieldNeeds[name], boolFields["event."+name] = needs, get
	eventType.Field(name, types.BoolType, func(v *View) ref.Val { return types.Bool(get(v.Event)) })
}

func objectField(name string, needs event.Fields, get func(*event.Event) event.Object) {
	objectFields["event."+name] = get
	EventField(name, objectType, needs, func(v *View) ref.Val { return &jsonObject{text: get(v.Event)} })
}

func intField(of *Struct[View], prefix, name string, get func(*event.Event) int64) {
	numberFields[prefix+name] = func(e *event.Event) float64 { return float64(get(e)) }
	of.Field(name, types.IntType, func(v *View) ref.Val { return types.Int(get(v.Event)) })
}

func doubleField(of *Struct[View], prefix, name string, get func(*event.Event) float64) {
	numberFields[prefix+name] = get
	of.Field(name, types.DoubleType, func(v *View) ref.Val { return types.Double(get(v.Event)) })
}

func init() {
	textField("id", 0, (*event.Event).Name)
	textField("agent", event.FieldSession, func(e *event.Event) string { return e.Agent })
	textField("session", event.FieldSession, func(e *event.Event) string { return e.Session })
	textField("kind", event.FieldKind, func(e *event.Event) string { return e.Kind.String() })
	textField("tool", event.FieldTool, func(e *event.Event) string { return e.Tool })
	textField("call_id", event.FieldCallID, func(e *event.Event) string { return e.CallID })
	textField("text", event.FieldText, func(e *event.Event) string { return e.Text })
	textField("error", event.FieldError, func(e *event.Event) string { return e.Error })
	textField("role", event.FieldRole, func(e *event.Event) string { return e.Role })
	textField("claimed_role", event.FieldRole, func(e *event.Event) string { return e.ClaimedRole })
	textField("env", event.FieldEnv, func(e *event.Event) string { return e.Env })
	textField("root", event.FieldRoot, func(e *event.Event) string { return e.Root })
	boolField("check", event.FieldCheck, func(e *event.Event) bool { return e.Check })
	boolField("permitted", event.FieldForbidden, func(e *event.Event) bool { return !e.Forbidden })
	objectField("args", event.FieldArgs, func(e *event.Event) event.Object { return e.Args })
	objectField("attrs", event.FieldAttrs, func(e *event.Event) event.Object { return e.Attrs })
	objectField("user", event.FieldUser, func(e *event.Event) event.Object { return e.User })

	fieldNeeds["size"] = event.FieldSize
	intField(eventType, "event.", "size", func(e *event.Event) int64 { return e.Size })
	EventField("labels", StringList, event.FieldLabels, func(v *View) ref.Val { return Strings(v.Event.Labels) })
	EventField("targets", StringList, event.CallFields, func(v *View) ref.Val { return Strings(Targets(v)) })
	EventField("calls", types.NewListType(eventType.Type), event.FieldCalls|event.FieldRole|event.FieldAttrs, plannedCalls)
	EventField("time", types.TimestampType, event.FieldTime, func(v *View) ref.Val {
		return types.Timestamp{Time: time.Unix(0, v.Event.Time).UTC()}
	})

	EventField("usage", usageType.Type, event.FieldUsage, usageType.Value)
	intField(usageType, "event.usage.", "tokens", func(e *event.Event) int64 { return e.Tokens })
	doubleField(usageType, "event.usage.", "cost", func(e *event.Event) float64 { return e.Cost })

	intField(sessionType, "session.", "calls", func(e *event.Event) int64 { return e.Totals.Calls })
	intField(sessionType, "session.", "plans", func(e *event.Event) int64 { return e.Totals.Plans })
	intField(sessionType, "session.", "tokens", func(e *event.Event) int64 { return e.Totals.Tokens })
	doubleField(sessionType, "session.", "cost", func(e *event.Event) float64 { return e.Totals.Cost })
	sessionType.Field("age", types.DurationType, func(v *View) ref.Val {
		return types.Duration{Duration: time.Duration(v.Event.Time - v.Event.Totals.Started)}
	})
}

// Targets is event.targets.
var Targets = Derived(func(v *View) []string { return v.Event.Targets() })

func plannedCalls(plan *View) ref.Val {
	views := make([]View, len(plan.Event.Calls))
	for i, call := range plan.Event.Calls {
		views[i] = View{Flow: plan.Flow, Event: &event.Event{
			ID: plan.Event.ID, Position: plan.Event.Position, Role: plan.Event.Role, Attrs: plan.Event.Attrs,
			Kind: event.ToolCall, Tool: call.Tool, Args: call.Args,
			Labels: call.Labels, TargetArgs: call.TargetArgs, Forbidden: call.Forbidden,
		}}
	}
	return eventType.List(views)
}
