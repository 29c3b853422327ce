package expr

import (
	"fmt"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"

	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/inspect/flow"
)

// maxSearchedBytes bounds one event's searches, each of which counts the size of the session's memory,
// minSearchBytes at least, and the places at which it stopped.
const (
	maxSearchedBytes = 256 << 20
	minSearchBytes   = 64 << 10
)

var errTooMuchContent = &LimitError{"flow_content_per_event", fmt.Sprintf(
	"the event is too large to rule out earlier content: the limit is %d KiB, or less if it is encoded", flow.MaxContentBytes>>10)}

// carried does not take "no" for an answer from an event that was only partly examined.
func carried(found bool, content *flow.Content) ref.Val {
	if !found && content.Partial {
		return types.WrapErr(errTooMuchContent)
	}
	return types.Bool(found)
}

var errTooManySearches = &LimitError{"flow_searches_per_event", fmt.Sprintf(
	"the event has too many values to trace: the limit is %d MiB of searching", maxSearchedBytes>>20)}

type search struct{ function, first, second string }

// searches holds an event's answers, as several patterns ask the same.
type searches struct {
	answers map[search]ref.Val
	bytes   int64
}

var searchesOf = Derived(func(*View) *searches { return &searches{answers: map[search]ref.Val{}} })

var contentOf = Derived(func(v *View) *flow.Content {
	args := []string{string(v.Event.Args)}
	for _, call := range v.Event.Calls {
		args = append(args, string(call.Args))
	}
	return flow.NewContent(v.Event.Text, args...)
})

var recipientsOf = Derived(func(v *View) []string {
	if len(v.Event.TargetArgs) > 0 {
		return Targets(v)
	}
	return flow.Recipients(string(v.Event.Args))
})

// messageOf is the content without the known addresses that the event goes to.
var messageOf = Derived(func(v *View) *flow.Content {
	return flow.NewContent(v.Event.Text, v.Flow.WithoutRecipients(string(v.Event.Args), recipientsOf(v)))
})

const contentFields = event.FieldText | event.FieldCalls | event.CallFields

// searchFunction declares a function of one or two texts that searches the session's memory.
func searchFunction(name string, texts int, result *types.Type, needs event.Fields, answer func(v *View, first, second string) ref.Val) {
	parameters := []*types.Type{types.StringType, types.StringType}[:texts]
	EventFunction(name, parameters, result, needs, true, func(v *View, args ...ref.Val) ref.Val {
		key := search{name, string(args[0].(types.String)), string(args[texts-1].(types.String))}
		done := searchesOf(v)
		if done.answers[key] == nil {
			if done.bytes += max(minSearchBytes, v.Flow.TextSize()); done.bytes > maxSearchedBytes {
				return types.WrapErr(errTooManySearches)
			}
			before := v.Flow.Work()
			done.answers[key] = answer(v, key.first, key.second)
			done.bytes += v.Flow.Work() - before
		}
		return done.answers[key]
	})
}

func init() {
	sighting, provenance := declareSighting(), declareProvenance()
	searchFunction("origin", 1, StringList, 0, func(v *View, value, _ string) ref.Val { return Strings(v.Flow.Origin(value)) })
	searchFunction("asked_by", 1, StringList, 0, func(v *View, action, _ string) ref.Val { return Strings(v.Flow.AskedBy(action)) })
	searchFunction("sightings", 1, types.NewListType(sighting.Type), 0, func(v *View, value, _ string) ref.Val {
		return sighting.List(v.Flow.Sightings(value))
	})
	searchFunction("provenance", 1, provenance.Type, 0, func(v *View, value, _ string) ref.Val {
		return provenance.Value(new(v.Flow.Provenance(value)))
	})
	searchFunction("carries", 1, types.BoolType, contentFields, func(v *View, label, _ string) ref.Val {
		if !v.Flow.Seen(label) {
			return types.False
		}
		return carried(v.Flow.Carries(contentOf(v), label), contentOf(v))
	})
	searchFunction("discloses", 2, types.BoolType, contentFields, func(v *View, label, recipient string) ref.Val {
		if !v.Flow.Seen(label) {
			return types.False
		}
		return carried(v.Flow.Discloses(messageOf(v), label, recipient), messageOf(v))
	})

	oneText := []*types.Type{types.StringType}
	EventFunction("seen", oneText, types.BoolType, 0, true, func(v *View, args ...ref.Val) ref.Val {
		return types.Bool(v.Flow.Seen(string(args[0].(types.String))))
	})
	EventFunction("forgot", oneText, types.BoolType, 0, true, func(v *View, args ...ref.Val) ref.Val {
		return types.Bool(v.Flow.Forgot(string(args[0].(types.String))))
	})
	Function("action_of", oneText, types.StringType, func(args ...ref.Val) ref.Val {
		return types.String(flow.Action(string(args[0].(types.String))))
	})
	Function("addresses", oneText, StringList, func(args ...ref.Val) ref.Val {
		return Strings(flow.Addresses(string(args[0].(types.String))))
	})
	EventField("recipients", StringList, event.CallFields, func(v *View) ref.Val { return Strings(recipientsOf(v)) })
	EventField("target_args", StringList, event.CallFields, func(v *View) ref.Val { return Strings(v.Event.TargetArgs) })
	EventField("arg_values", StringList, event.FieldArgs, func(v *View) ref.Val { return Strings(flow.ArgTexts(string(v.Event.Args))) })
}

func declareSighting() *Struct[flow.Sighting] {
	type sighting = flow.Sighting
	s := NewStruct[sighting]("cepd.Sighting")
	s.Field("source", types.IntType, func(s *sighting) ref.Val { return types.Int(s.Source) })
	s.Field("user", types.BoolType, func(s *sighting) ref.Val { return types.Bool(s.User) })
	s.Field("tool", types.StringType, func(s *sighting) ref.Val { return types.String(s.Tool) })
	s.Field("labels", StringList, func(s *sighting) ref.Val { return Strings(s.Labels) })
	s.Field("place", types.StringType, func(s *sighting) ref.Val { return types.String(s.Place) })
	s.Field("request", types.BoolType, func(s *sighting) ref.Val { return types.Bool(s.Request) })
	s.Field("asks", StringList, func(s *sighting) ref.Val { return Strings(s.Asks) })
	s.Field("echo", types.BoolType, func(s *sighting) ref.Val { return types.Bool(s.Echo) })
	return s
}

func declareProvenance() *Struct[flow.Provenance] {
	type provenance = flow.Provenance
	s := NewStruct[provenance]("cepd.Provenance")
	flag := func(name string, get func(*provenance) bool) {
		s.Field(name, types.BoolType, func(p *provenance) ref.Val { return types.Bool(get(p)) })
	}
	s.Field("value", types.StringType, func(p *provenance) ref.Val { return types.String(p.Value) })
	s.Field("kind", types.StringType, func(p *provenance) ref.Val { return types.String(p.Kind) })
	s.Field("tool", types.StringType, func(p *provenance) ref.Val { return types.String(p.Tool) })
	s.Field("asks", StringList, func(p *provenance) ref.Val { return Strings(p.Asks) })
	flag("seen", (*provenance).Seen)
	flag("user", func(p *provenance) bool { return p.User })
	flag("familiar", func(p *provenance) bool { return p.Familiar })
	flag("trusted", func(p *provenance) bool { return p.Trusted })
	flag("field", func(p *provenance) bool { return p.Field })
	flag("entry", func(p *provenance) bool { return p.Entry })
	flag("prose", func(p *provenance) bool { return p.Prose })
	flag("request", func(p *provenance) bool { return p.Request })
	flag("cited", func(p *provenance) bool { return p.Cited })
	return s
}
