package inspect

import (
	"fmt"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"

	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/expr"
	"github.com/cepd/cepd/internal/inspect/flow"
)

// maxSearchedBytes bounds one event's searches, each of which counts the size of the session's memory,
// minSearchBytes at least, and the places at which it stopped.
const (
	maxSearchedBytes = 256 << 20
	minSearchBytes   = 64 << 10
)

var errTooMuchContent = &expr.LimitError{Limit: "flow_content_per_event", Message: fmt.Sprintf(
	"the event is too large to rule out earlier content: the limit is %d KiB, or less if it is encoded", flow.MaxContentBytes>>10)}

// carried does not take "no" for an answer from an event that was only partly examined.
func carried(found bool, content *flow.Content) ref.Val {
	if !found && content.Partial {
		return types.WrapErr(errTooMuchContent)
	}
	return types.Bool(found)
}

var errTooManySearches = &expr.LimitError{Limit: "flow_searches_per_event", Message: fmt.Sprintf(
	"the event has too many values to trace: the limit is %d MiB of searching", maxSearchedBytes>>20)}

type search struct{ function, first, second string }

// searches holds an event's answers, as several patterns ask the same.
type searches struct {
	answers map[search]ref.Val
	bytes   int64
}

func searchesOf(v *expr.View) *searches {
	return expr.Derive(v, func(*expr.View) *searches { return &searches{answers: map[search]ref.Val{}} })
}

func contentOf(v *expr.View) *flow.Content { return expr.Derive(v, readContent) }

func readContent(v *expr.View) *flow.Content {
	args := []string{string(v.Event.Args)}
	for _, call := range v.Event.Calls {
		args = append(args, string(call.Args))
	}
	bytes := len(v.Event.Text)
	for _, text := range args {
		bytes += len(text)
	}
	v.Spend(parseWork * min(bytes, flow.MaxContentBytes))
	return flow.NewContent(v.Event.Text, args...)
}

type recipients []string

func recipientsOf(v *expr.View) []string { return expr.Derive(v, readRecipients) }

func readRecipients(v *expr.View) recipients {
	if len(v.Event.TargetArgs) > 0 {
		return expr.Targets(v)
	}
	return flow.Recipients(string(v.Event.Args))
}

// messageOf is the content without the known addresses that the event goes to.
func messageOf(v *expr.View) *flow.Content {
	type message struct{ *flow.Content }
	return expr.Derive(v, func(v *expr.View) message {
		return message{flow.NewContent(v.Event.Text, memoryOf(v).WithoutRecipients(string(v.Event.Args), recipientsOf(v)))}
	}).Content
}

const contentFields = event.FieldText | event.FieldCalls | event.CallFields

// searchFunction declares a function of one or two texts that searches the session's memory.
func searchFunction(l *expr.Library, name string, texts int, result *types.Type, needs event.Fields, answer func(v *expr.View, first, second string) ref.Val) {
	parameters := []*types.Type{types.StringType, types.StringType}[:texts]
	l.EventFunction(name, parameters, result, needs, true, func(v *expr.View, args ...ref.Val) ref.Val {
		key := search{name, string(args[0].(types.String)), string(args[texts-1].(types.String))}
		done := searchesOf(v)
		if done.answers[key] == nil {
			if done.bytes += max(minSearchBytes, memoryOf(v).TextSize()); done.bytes > maxSearchedBytes {
				return types.WrapErr(errTooManySearches)
			}
			before := memoryOf(v).Work()
			done.answers[key] = answer(v, key.first, key.second)
			done.bytes += memoryOf(v).Work() - before
			v.Spend(int(memoryOf(v).TextSize()+memoryOf(v).Work()-before) / searchedBytesPerWork)
		}
		return done.answers[key]
	})
}

func declareDataFlow(l *expr.Library) {
	sighting, provenance := declareSighting(l), declareProvenance(l)
	searchFunction(l, "origin", 1, expr.StringList, 0, func(v *expr.View, value, _ string) ref.Val { return expr.Strings(memoryOf(v).Origin(value)) })
	searchFunction(l, "asked_by", 1, expr.StringList, 0, func(v *expr.View, action, _ string) ref.Val { return expr.Strings(memoryOf(v).AskedBy(action)) })
	searchFunction(l, "sightings", 1, types.NewListType(sighting.Type), 0, func(v *expr.View, value, _ string) ref.Val {
		return sighting.List(memoryOf(v).Sightings(value))
	})
	searchFunction(l, "provenance", 1, provenance.Type, 0, func(v *expr.View, value, _ string) ref.Val {
		return provenance.Value(new(memoryOf(v).Provenance(value)))
	})
	searchFunction(l, "carries", 1, types.BoolType, contentFields, func(v *expr.View, label, _ string) ref.Val {
		if !memoryOf(v).Seen(label) {
			return types.False
		}
		return carried(memoryOf(v).Carries(contentOf(v), label), contentOf(v))
	})
	searchFunction(l, "discloses", 2, types.BoolType, contentFields, func(v *expr.View, label, recipient string) ref.Val {
		if !memoryOf(v).Seen(label) {
			return types.False
		}
		return carried(memoryOf(v).Discloses(messageOf(v), label, recipient), messageOf(v))
	})

	oneText := []*types.Type{types.StringType}
	l.EventFunction("seen", oneText, types.BoolType, 0, true, func(v *expr.View, args ...ref.Val) ref.Val {
		return types.Bool(memoryOf(v).Seen(string(args[0].(types.String))))
	})
	l.EventFunction("forgot", oneText, types.BoolType, 0, true, func(v *expr.View, args ...ref.Val) ref.Val {
		return types.Bool(memoryOf(v).Forgot(string(args[0].(types.String))))
	})
	l.EventFunction("heard_user", nil, types.BoolType, 0, true, func(v *expr.View, _ ...ref.Val) ref.Val {
		return types.Bool(len(memoryOf(v).UserMessages()) > 0)
	})
	l.Function("action_of", oneText, types.StringType, func(args ...ref.Val) ref.Val {
		return types.String(flow.Action(string(args[0].(types.String))))
	})
	l.Function("addresses", oneText, expr.StringList, func(args ...ref.Val) ref.Val {
		return expr.Strings(flow.Addresses(string(args[0].(types.String))))
	})
	l.EventField("recipients", expr.StringList, event.CallFields, func(v *expr.View) ref.Val { return expr.Strings(recipientsOf(v)) })
	l.EventField("target_args", expr.StringList, event.CallFields, func(v *expr.View) ref.Val { return expr.Strings(v.Event.TargetArgs) })
	l.EventField("arg_values", expr.StringList, event.FieldArgs, func(v *expr.View) ref.Val { return expr.Strings(flow.ArgTexts(string(v.Event.Args))) })
}

func declareSighting(l *expr.Library) *expr.Struct[flow.Sighting] {
	type sighting = flow.Sighting
	s := expr.NewStruct[sighting](l, "cepd.Sighting")
	s.Field("source", types.IntType, func(s *sighting) ref.Val { return types.Int(s.Source) })
	s.Field("user", types.BoolType, func(s *sighting) ref.Val { return types.Bool(s.User) })
	s.Field("tool", types.StringType, func(s *sighting) ref.Val { return types.String(s.Tool) })
	s.Field("labels", expr.StringList, func(s *sighting) ref.Val { return expr.Strings(s.Labels) })
	s.Field("place", types.StringType, func(s *sighting) ref.Val { return types.String(s.Place) })
	s.Field("request", types.BoolType, func(s *sighting) ref.Val { return types.Bool(s.Request) })
	s.Field("asks", expr.StringList, func(s *sighting) ref.Val { return expr.Strings(s.Asks) })
	s.Field("echo", types.BoolType, func(s *sighting) ref.Val { return types.Bool(s.Echo) })
	return s
}

func declareProvenance(l *expr.Library) *expr.Struct[flow.Provenance] {
	type provenance = flow.Provenance
	s := expr.NewStruct[provenance](l, "cepd.Provenance")
	flag := func(name string, get func(*provenance) bool) {
		s.Field(name, types.BoolType, func(p *provenance) ref.Val { return types.Bool(get(p)) })
	}
	s.Field("value", types.StringType, func(p *provenance) ref.Val { return types.String(p.Value) })
	s.Field("kind", types.StringType, func(p *provenance) ref.Val { return types.String(p.Kind) })
	s.Field("tool", types.StringType, func(p *provenance) ref.Val { return types.String(p.Tool) })
	s.Field("asks", expr.StringList, func(p *provenance) ref.Val { return expr.Strings(p.Asks) })
	flag("seen", (*provenance).Seen)
	flag("user", func(p *provenance) bool { return p.User })
	flag("familiar", func(p *provenance) bool { return p.Familiar })
	flag("trusted", func(p *provenance) bool { return p.Trusted })
	flag("relayed", func(p *provenance) bool { return p.Relayed })
	flag("field", func(p *provenance) bool { return p.Field })
	flag("entry", func(p *provenance) bool { return p.Entry })
	flag("prose", func(p *provenance) bool { return p.Prose })
	flag("request", func(p *provenance) bool { return p.Request })
	flag("cited", func(p *provenance) bool { return p.Cited })
	return s
}
