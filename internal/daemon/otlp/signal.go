// Package otlp turns OpenTelemetry's traces and logs into events, by the GenAI conventions.
// They wait in a stream of their own until late ones have had their chance, and then enter the log in order.
package otlp

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"maps"
	"strings"
	"time"

	commonpb "go.opentelemetry.io/proto/slim/otlp/common/v1"
	logspb "go.opentelemetry.io/proto/slim/otlp/logs/v1"
	tracepb "go.opentelemetry.io/proto/slim/otlp/trace/v1"

	"github.com/cepd/cepd/internal/text/eventjson"
)

type object = map[string]any

// signal is a span or a log record.
type signal struct {
	trace, span string
	name        string // of a log record's event
	start, end  time.Time
	attributes  object // its resource's, and then its own
	body        object
	failure     string
}

func spansOf(resources []*tracepb.ResourceSpans) (signals []signal) {
	for _, resource := range resources {
		shared := attributesOf(nil, resource.GetResource().GetAttributes())
		for _, scope := range resource.GetScopeSpans() {
			for _, span := range scope.GetSpans() {
				s := signal{
					trace: idText(span.GetTraceId()), span: idText(span.GetSpanId()), attributes: attributesOf(shared, span.GetAttributes()),
					start: timeOf(span.GetStartTimeUnixNano()), end: timeOf(max(span.GetEndTimeUnixNano(), span.GetStartTimeUnixNano())),
				}
				if span.GetStatus().GetCode() == tracepb.Status_STATUS_CODE_ERROR {
					s.failure = cmp.Or(span.GetStatus().GetMessage(), text(s.attributes, "error.type"), "the tool failed")
				}
				signals = append(signals, s)
			}
		}
	}
	return signals
}

func recordsOf(resources []*logspb.ResourceLogs) (signals []signal) {
	for _, resource := range resources {
		shared := attributesOf(nil, resource.GetResource().GetAttributes())
		for _, scope := range resource.GetScopeLogs() {
			for _, record := range scope.GetLogRecords() {
				at := timeOf(cmp.Or(record.GetTimeUnixNano(), record.GetObservedTimeUnixNano()))
				s := signal{trace: idText(record.GetTraceId()), span: idText(record.GetSpanId()), start: at, end: at}
				s.attributes = attributesOf(shared, record.GetAttributes())
				s.name = cmp.Or(record.GetEventName(), text(s.attributes, "event.name"))
				s.body, _ = structured(valueOf(record.GetBody())).(object)
				signals = append(signals, s)
			}
		}
	}
	return signals
}

func timeOf(nanoseconds uint64) time.Time {
	if nanoseconds == 0 {
		return time.Now().UTC()
	}
	return time.Unix(0, int64(nanoseconds)).UTC()
}

// idText gives an id in hex. OTLP's JSON has it so already, but protojson has read that as base64.
func idText(id []byte) string {
	const spanBytes, traceBytes = 8, 16
	if len(id) == spanBytes || len(id) == traceBytes {
		return hex.EncodeToString(id)
	}
	return strings.ToLower(base64.StdEncoding.EncodeToString(id))
}

// inherited are the resource's attributes that say something about its events.
var inherited = []string{"service.name", "deployment.environment.name", "user.id", "enduser.id", "session.id", "gen_ai.conversation.id"}

func attributesOf(resource object, pairs []*commonpb.KeyValue) object {
	attributes := object{}
	for _, name := range inherited {
		if value, has := resource[name]; has {
			attributes[name] = value
		}
	}
	maps.Copy(attributes, objectOf(pairs))
	return attributes
}

func objectOf(pairs []*commonpb.KeyValue) object {
	fields := object{}
	for _, pair := range pairs {
		fields[pair.GetKey()] = valueOf(pair.GetValue())
	}
	return fields
}

func valueOf(value *commonpb.AnyValue) any {
	switch v := value.GetValue().(type) {
	case *commonpb.AnyValue_StringValue:
		return v.StringValue
	case *commonpb.AnyValue_BoolValue:
		return v.BoolValue
	case *commonpb.AnyValue_IntValue:
		return v.IntValue
	case *commonpb.AnyValue_DoubleValue:
		return v.DoubleValue
	case *commonpb.AnyValue_KvlistValue:
		return objectOf(v.KvlistValue.GetValues())
	case *commonpb.AnyValue_ArrayValue:
		items := []any{}
		for _, item := range v.ArrayValue.GetValues() {
			items = append(items, valueOf(item))
		}
		return items
	}
	return nil
}

// structured reads a value that a span may only hold as JSON text.
func structured(value any) any {
	var parsed any
	if data, isText := value.(string); isText && eventjson.Unmarshal([]byte(data), &parsed) == nil {
		return parsed
	}
	return value
}

func objects(value any) (items []object) {
	list, _ := structured(value).([]any)
	for _, item := range list {
		if fields, ok := item.(object); ok {
			items = append(items, fields)
		}
	}
	return items
}

// text returns the first of the named fields that says anything, as JSON if it is no text.
func text(fields object, names ...string) string {
	for _, name := range names {
		switch value := fields[name].(type) {
		case nil:
		case string:
			if value != "" {
				return value
			}
		default:
			data, _ := eventjson.Marshal(value) // a NaN leaves it empty
			return string(data)
		}
	}
	return ""
}
