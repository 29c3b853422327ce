package expr

import (
	"fmt"
	"testing"

	"github.com/google/cel-go/common/types"

	"github.com/cepd/cepd/internal/core/event"
)

// The shortcuts, the clause tree and the triggers must all agree with cel-go on the whole expression.
func TestClausesAgreeWithCEL(t *testing.T) {
	compiler, _ := NewCompiler(NewLibrary(), Definitions{
		Lists:  map[string][]any{"tools": {"a", "b"}, "none": {}, "mixed": {"a", int64(3)}},
		Values: map[string]any{"limit": int64(3), "on": false},
		Macros: map[string]string{"n": "event.args.n", "is_a": `event.tool == "a"`},
	})
	leaves := []string{
		`is_a`, `"a" != event.tool`, `event.tool in lists.tools`, `event.tool in lists.none`, `event.tool in lists.mixed`,
		`event.kind != "plan"`, `event.kind in ["plan", "input"]`, `"x" in event.labels`, `event.check`, `values.on`,
		`has(event.args.n)`, `n == 3`, `n != "3"`, `n > values.limit * 1`, `n <= 2.5`, `n < "b"`, `n == 9007199254740992`, `n.startsWith("3")`,
		`n`, `n == first.args.n`, `event.usage.cost >= 1`, `session.calls > 0`,
		`event.args.?n.orValue(3) > 2`, `event.args.?n.orValue("") == first.args.?n.orValue("a")`, `event.args.?n.orValue("3").contains("3")`,
		`event.args.?n.orValue([]) == 3`, `event.usage.?cost.orValue(7.0) > 5`, `event.?tool.orValue("z") == "a"`, `count > 1`, `sum == 2.0`, `event.text.contains("é")`,
	}
	scope := &Scope{Steps: []string{"first"}, Aggregates: []string{"count", "sum"}}
	var conditions []*Condition
	for i, a := range leaves {
		b := leaves[(7*i+3)%len(leaves)]
		for _, source := range []string{a, "!(" + a + ")", a + " && " + b, a + " || " + b, "!(" + b + " || " + a + ") && " + leaves[0]} {
			condition, issues := compiler.Condition(source, scope)
			if condition == nil {
				t.Fatalf("%s: %v", source, issues)
			}
			conditions = append(conditions, condition)
		}
	}
	values := []string{`3`, `3.0`, `2.5`, `"3"`, `"a"`, `null`, `true`, `[3]`, `9007199254740993`, `-1e999`}
	f := compiler.NewFrame()
	view := func(i int) *View {
		e := new(event.Event)
		text := fmt.Sprintf(`{"agent":"a","session":"s","kind":%q,"tool":%q,"check":%v,"text":"\u00e9","usage":{"cost":%d},"args":{"n":%s}}`,
			[]string{"plan", "output"}[i%2], []string{"a", "b", "c"}[i%3], i%5 == 0, i%3, values[i%len(values)])
		if err := e.Decode([]byte(text)); err != nil {
			t.Fatal(err)
		}
		e.Labels, e.Totals.Calls = []string{"x", "y"}[i%2:], int64(i%2)
		return f.Open(new(View), e, nil)
	}
	for i := range 100 {
		f.Event, f.Steps, f.Aggregates = view(i), []*View{view(i / 10)}, Aggregates{Count: int64(i % 3), Sum: float64(i % 4)}
		for _, c := range conditions {
			want, isBool := c.term.evalOnce(f).(types.Bool)
			got, err := c.Holds(f)
			if got != bool(want) || (err == nil) != isBool || err != nil && !c.CanFail {
				t.Fatalf("%s on %+v: got %v, %v; cel-go gives %v", c, f.Event.Event, got, err, c.term.evalOnce(f))
			}
			if (got || err != nil) && !triggered(c.Triggers, f.Event.Event) {
				t.Fatalf("%s concerns %+v, but its triggers are %v", c, f.Event.Event, c.Triggers)
			}
		}
	}
}

func triggered(triggers []Trigger, e *event.Event) bool {
	for _, trigger := range triggers {
		value := map[IndexField]string{ToolField: e.Tool, LabelField: e.Labels[0]}[trigger.Field]
		if trigger.Kinds&e.Kind != 0 && trigger.Value == value {
			return true
		}
	}
	return false
}
