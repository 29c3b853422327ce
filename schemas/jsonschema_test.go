package schemas_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/schemas"
)

func compile(t *testing.T, text string) *jsonschema.Schema {
	t.Helper()
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	if err := compiler.AddResource("schema.json", document); err != nil {
		t.Fatal(err)
	}
	return compiler.MustCompile("schema.json")
}

func validate(t *testing.T, schema *jsonschema.Schema, text string) error {
	t.Helper()
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return schema.Validate(value)
}

// sameFields compares a struct's JSON names with a schema's properties, and those of their parts.
func sameFields(t *testing.T, schema *jsonschema.Schema, typ reflect.Type) (always []string) {
	var names []string
	for field := range typ.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if names = append(names, name); options == "" {
			always = append(always, name)
		}
		switch property := schema.Properties[name]; {
		case property == nil:
		case property.Description == "":
			t.Errorf("%s has no description", name)
		case field.Type == reflect.TypeFor[schemas.Usage]():
			sameFields(t, property, field.Type)
		case field.Type == reflect.TypeFor[[]schemas.Call](), field.Type == reflect.TypeFor[[]schemas.ToolDefinition]():
			sameFields(t, property.Items2020, field.Type.Elem())
		}
	}
	slices.Sort(names)
	if properties := slices.Sorted(maps.Keys(schema.Properties)); !slices.Equal(names, properties) {
		t.Errorf("%s has the fields %v, and its schema %v", typ, names, properties)
	}
	return always
}

func TestSchemasDescribeTheGoTypes(t *testing.T) {
	text, object := "", map[string]any{"a": 1}
	for source, full := range map[string]any{
		schemas.EventJSONSchema: schemas.Event{
			ID: "e", Time: time.Now(), Agent: "a", Session: "s", Kind: schemas.KindPlan, Check: true, Tool: "t", CallID: "c",
			Args: object, Calls: []schemas.Call{{Tool: "t", Args: object}}, Text: "x", Error: "x", Size: 9, Labels: []string{"l"},
			Role: "r", User: object, Env: "e", Root: "r", Usage: schemas.Usage{Tokens: 1, Cost: 0.5}, Attrs: object,
			Tools: []schemas.ToolDefinition{{Name: "t", Description: "x", InputSchema: object, Annotations: object}},
		},
		schemas.OutcomeJSONSchema: schemas.Outcome{
			Type: schemas.TypeMatch, ID: "m", Time: time.Now(), Agent: "a", Session: "s", EventID: "e", Position: 1, Action: schemas.Modify,
			Pattern: "p", PatternHash: "h", Severity: schemas.High, Reason: "r", Evidence: []string{"e"}, EvidencePositions: []uint64{1},
			Passage: &schemas.Passage{EventID: "e", Position: 1, Agent: "a", Session: "s", Tool: "t", Text: "x"},
			Review: &schemas.Review{
				State: schemas.ReviewPending, Until: time.Now(), Model: "m", PromptHash: "h", Reason: "r", PromptTokens: 1, AnswerTokens: 1,
			},
			CallID: "c", Tool: "t", Args: json.RawMessage("{}"), Text: &text, To: "f", Mode: schemas.Shadow, Suppressed: true,
			Error: "x", Expires: time.Now(), Operator: "o", User: "u",
		},
	} {
		schema := compile(t, source)
		always := sameFields(t, schema, reflect.TypeOf(full))
		if !slices.Equal(always, schema.Required) {
			t.Errorf("%T always has %v, and its schema requires %v", full, always, schema.Required)
		}
		for field, value := range reflect.ValueOf(full).Fields() {
			if value.IsZero() {
				t.Errorf("the sample leaves %T.%s out", full, field.Name)
			}
		}
		data, _ := json.Marshal(full)
		if err := validate(t, schema, string(data)); err != nil {
			t.Error(err)
		}
	}
}

func TestSchemasListTheNamesAndLimitsOfTheCode(t *testing.T) {
	events, outcomes := compile(t, schemas.EventJSONSchema).Properties, compile(t, schemas.OutcomeJSONSchema).Properties
	for _, pair := range [][2]any{
		{events["kind"].Enum.Values, event.KindNames[:event.Match.Index()]},
		{*events["agent"].MaxLength, schemas.MaxNameBytes},
		{*events["labels"].MaxItems, event.MaxLabels},
		{*events["calls"].MaxItems, event.MaxCalls},
		{outcomes["type"].Enum.Values, []schemas.Type{schemas.TypeMatch, schemas.TypeCommand, schemas.TypeVerdict}},
		{outcomes["severity"].Enum.Values, []schemas.Severity{schemas.Info, schemas.Low, schemas.Medium, schemas.High, schemas.Critical}},
		{outcomes["mode"].Enum.Values, []schemas.Mode{schemas.Enforce, schemas.Shadow, schemas.Disabled}},
		{*outcomes["evidence"].MaxItems, schemas.MaxEvidence},
		{len(outcomes["action"].Enum.Values), schemas.Terminate.Strength()},
	} {
		if fmt.Sprint(pair[0]) != fmt.Sprint(pair[1]) {
			t.Errorf("the schema has %v, and the code %v", pair[0], pair[1])
		}
	}
	for i, action := range outcomes["action"].Enum.Values {
		if got := schemas.Action(fmt.Sprint(action)).Strength(); got != i+1 {
			t.Errorf("%s has strength %d, and place %d in the schema", action, got, i+1)
		}
	}
}

// Every field is given every sort of value, and the schema and the daemon must agree on each.
func TestEventSchemaAgreesWithTheDecoder(t *testing.T) {
	schema := compile(t, schemas.EventJSONSchema)
	values := []string{
		`null`, `true`, `false`, `0`, `3`, `3.0`, `2.5`, `-1`, `1767603605281`, `""`, `"x"`, `"@1"`, `"a@b"`, `"plan"`, `"match"`,
		`"2026-01-05T09:00:00.5+01:00"`, `"` + strings.Repeat("x", 256) + `"`, `"` + strings.Repeat("x", 257) + `"`,
		`[]`, `["a"]`, `[1]`, `[null]`, `[{"tool":"t","args":{}}]`, `[{"tool":1}]`, `[{"args":[]}]`,
		`{}`, `{"id":"u"}`, `{"tokens":3,"cost":0.1}`, `{"tokens":-3}`, `{"tokens":0.5}`, `{"cost":-1}`, `{"cost":"1"}`,
	}
	for _, field := range append(slices.Sorted(maps.Keys(schema.Properties)), "unknown") {
		for _, value := range values {
			fields := map[string]json.RawMessage{"agent": []byte(`"a"`), "session": []byte(`"s"`), "kind": []byte(`"input"`)}
			fields[field] = []byte(value)
			data, _ := json.Marshal(fields)
			schemaErr, decodeErr := validate(t, schema, string(data)), new(event.Event).Decode(data)
			lenient := field == "time" && value == `""` // the decoder also takes times that bend RFC 3339
			// Definitions are others' text, so the decoder may pass over a malformed one and keep the event.
			lenient = lenient || field == "tools" && decodeErr == nil
			if (schemaErr == nil) != (decodeErr == nil) && !lenient {
				t.Errorf("%.100s: the schema says %v, and the decoder %v", data, schemaErr, decodeErr)
			}
		}
	}
}

func TestOutcomeSchemaRefusesWhatIsNeverSent(t *testing.T) {
	schema := compile(t, schemas.OutcomeJSONSchema)
	for fields, valid := range map[string]bool{
		`"type":"verdict","action":"allow"`:            true,
		`"type":"match","action":"log","later":1`:      true,
		`"type":"command","action":"allow"`:            false,
		`"type":"verdict","action":"log"`:              false,
		`"type":"verdict","action":"block"`:            false,
		`"type":"verdict"`:                             false,
		`"type":"verdict","action":"modify","args":[]`: false,
	} {
		err := validate(t, schema, `{"id":"1","time":"2026-01-05T09:00:00Z","agent":"a","session":"s","event_id":"e",`+fields+`}`)
		if (err == nil) != valid {
			t.Errorf("%s: %v", fields, err)
		}
	}
}
