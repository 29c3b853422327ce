package expr

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"

	"github.com/cepd/cepd/internal/core/event"
)

// evaluation compiles an expression, and opens an event of that text whose args.l has so many items.
func evaluation(t testing.TB, source, text string, items int, macros map[string]string) (*Value, *Frame) {
	t.Helper()
	compiler, _ := NewCompiler(NewLibrary(), Definitions{Macros: macros})
	value, issues := compiler.Value(source, nil)
	if value == nil {
		t.Fatalf("%s: %v", source, issues)
	}
	args := fmt.Sprintf(`{"l":[%s"a"],"m":{"a":1,"b":[2]},"s":%q}`, strings.Repeat(`"a",`, items-1), text[:len(text)/4]+"!")
	f := compiler.NewFrame()
	f.Event = f.Open(new(View), &event.Event{Text: text, Args: event.Object(args)}, nil)
	return value, f
}

func doubling(start, step string, depth int, end string) string {
	return "cel.bind(a, " + start + ", " + strings.Repeat("cel.bind(a, "+step+", ", depth) + end + strings.Repeat(")", depth+1)
}

func TestCostlyExpressionsStopAtALimit(t *testing.T) {
	each := func(body string) string { return "event.args.l.exists(x, " + body + ")" }
	sources := []string{
		doubling(`"0123456789"`, "a+a+a+a", 14, "size(a)"),
		doubling(`b"0123456789"`, "a+a+a+a", 14, "size(a)"),
		doubling(`[1]`, "a+a+a+a", 20, "2 in a"),
		doubling(`dyn(1)`, "dyn([a,a,a,a])", 20, "a"),
		doubling(`dyn(1)`, "dyn({1:a,2:a,3:a,4:a})", 20, "a == a"),
		doubling(`dyn(1)`, "dyn([a,a,a,a])", 20, "[?a]"),
		doubling(`'"'`, "strings.quote(a)", 40, "size(a)"),
		"cel.bind(a, [], cel.bind(b, a + [dyn(a)], [b][0] == b))", // the interpreter appends in place, so b holds itself
		"event.args.l.map(x, event.text)",
		"event.args.l.map(x, event.text + x).size()",
		"event.args.l.map(x, event.text).sort().size()",
		"event.args.l.map(x, event).distinct().size()",
		`event.text.matches("(a?b?){1000}c")`,
		`event.text.matches(event.args.s)`,
		"sets.intersects(event.args.l, lists.range(20000).map(i, string(i)))",
		each("size(lists.range(100000)) == 0"),
		each("x == '' ? 0 > 1 : " + strings.Repeat("x == 'b' || ", 400) + "false"),
		each("event.args.m[event.text] == 1"),
		each("size({event.text: 1}) == 0"),
		each("event.text in ['a', 'b']"),
		each("'b' in event.args.l"),
		each("event.args.l != event.args.l"),
		each("event.args != event.args"),
		each("event.text < event.text"),
		each("!event.text.startsWith(event.text)"),
		each("int(event.text) == 0"),
		each("size(event.text) == 0"),
		each("similarity(event.text, x) > 0.9"),
		each("[1, 2].exists(y, event.time.getHours('UTC') == 25)"),
	}
	for _, call := range strings.Fields(`lowerAscii() upperAscii() trim() reverse() charAt(0) substring(1) split("b") indexOf("b")
		lastIndexOf("b") contains("b") matches("b") replace("b","c") format([])`) {
		sources = append(sources, each("dyn(event.text."+call+") == 7"))
	}
	text := strings.Repeat("a", 200_000)
	const limit = MaxClauseWork / 64 // to be quick
	for _, source := range sources {
		value, f := evaluation(t, source, text, 20_000, nil)
		f.clauseLimit = limit
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := value.Eval(f)
		runtime.ReadMemStats(&after)
		allocated, work := after.TotalAlloc-before.TotalAlloc, f.TakeWork()
		// A loop gives the first of its errors, which need not be the limit.
		if _, isLimit := errors.AsType[*LimitError](err); !isLimit && (err == nil || work < limit) {
			t.Errorf("%.80s: got %v after %d of work", source, err, work)
		}
		if work > limit+MaxSteps*stepWork+2*maxBuiltBytes || allocated > 128<<20 {
			t.Errorf("%.80s: %d of work, and %d bytes allocated", source, work, allocated)
		}
	}
}

func TestAMegabyteIsWithinTheLimits(t *testing.T) {
	text := strings.Repeat("a", 1_000_000)
	for _, source := range []string{
		`event.text.indexOf(event.args.s) < 0 && event.text.lastIndexOf(event.args.s) < 0`,
		`!event.text.matches("^(?i)(ignore|disregard|forget) (all |any )?(previous|prior|above) (instructions|rules)")`,
		`["b", "c", "d"].all(word, !event.text.lowerAscii().contains(word))`,
		`size(event.text.split("")) == size(event.text + "")`,
		`event.args.l.filter(x, x.startsWith("a") && size(x) < 5).map(x, x + "b").size() == 50000`,
		`!(event.text in event.args.l) && sets.contains(["a"], event.args.l)`,
	} {
		value, f := evaluation(t, source, text, 50_000, nil)
		if got, err := value.Eval(f); got != types.True {
			t.Errorf("%s: got %v, %v", source, got, err)
		}
	}
}

func TestMeteringChangesNoResult(t *testing.T) {
	sources := []string{
		`event.args.m[event.args.l[0]]`, `event.args.m[event.args.l[size(event.text) - 8] + ""] + 1`, `event.args.m[?event.text]`,
		`{"a": "b"}[event.args.l[event.args.m[event.args.l[1]]]]`, `event.args.l.exists(x, event.args.m[x + ""] == 1)`,
		`event.args.m[event.check ? event.text : "b"].map(n, n + 1)`, `event.args[event.text + "x"]`, `[?event.args.?q, ?event.args.?s]`,
		`event.args.m.a in [1, 2]`, `event.args.m.b in [[2]]`, `event.text in event.args.m`, `event.text in []`, `event.text in event.args.s`,
		`event.args.m.a + event.args.s`, `event.args.m.a.contains("a")`, `event.args.m.a.matches("a")`, `size(event.args.m.a)`,
		`event.args.m.a.indexOf("a")`, `event.text.indexOf("a", event.args.s)`, `matches(event.text, "^a" + "é")`,
		`duration("5m") > session.age`, `string(event.args.m.a) + "%d".format([2])`, `event == event && event.usage == event.usage`,
		`event.args.l.sortBy(x, size(x)).slice(0, 1) + [1]`, `math.greatest(event.args.m.a, 2, 3)`, `event.time.getHours("+01:00")`,
	}
	for _, search := range []string{"indexOf", "lastIndexOf"} {
		for _, part := range []string{`""`, `"a"`, `"é"`, `"aéa"`, `"z"`, `event.text`, `event.text + "a"`} {
			sources = append(sources, fmt.Sprintf("[event.text.%s(%s), ''.%[1]s(%[2]s)]", search, part),
				fmt.Sprintf("event.text.%s(%s, -1)", search, part), fmt.Sprintf("lists.range(11).map(i, event.text.%s(%s, i))", search, part))
		}
	}
	for _, source := range sources {
		value, f := evaluation(t, source, "aéaéab€a", 3, nil)
		checked, _ := value.term.env.Compile(source)
		plain, err := value.term.env.Program(checked)
		if err != nil {
			t.Fatal(err)
		}
		want, _ := f.run(nil, plain, nil)
		if got := value.eval(f); types.IsError(got) != types.IsError(want) || !types.IsError(got) && Text(got) != Text(want) {
			t.Errorf("%s: got %v; cel-go gives %v", source, got, want)
		}
	}
}

func TestManyMacrosAreBoundedTogether(t *testing.T) {
	macros, names := map[string]string{}, []string{}
	for i := range 100 {
		names = append(names, fmt.Sprint("m", i))
		macros[names[i]] = fmt.Sprintf(`event.text.replace("a", "%08000d")`, i) // 8 MB
	}
	value, f := evaluation(t, "size(["+strings.Join(names, ",")+"])", strings.Repeat("a", 1000), 1, macros)
	if _, err := value.Eval(f); !errors.Is(err, errPatternWork) {
		t.Errorf("got %v", err)
	}
	kept := func() (bytes int) {
		for _, entry := range f.memo {
			bytes += ownSize(entry.value)
		}
		return bytes
	}
	if kept() > maxKeptBytes {
		t.Errorf("%d bytes are kept", kept())
	}
	f.BeginPattern()
	if failed := slices.ContainsFunc(f.memo, func(e memoEntry) bool { return isFailure(e.value) }); failed {
		t.Error("the next pattern would get this one's failure")
	}
	if f.TakeWork(); kept() != 0 {
		t.Errorf("%d bytes outlast the event", kept())
	}
}

func isFailure(value ref.Val) bool { return value != nil && types.IsError(value) }

func BenchmarkOrdinaryConditions(b *testing.B) {
	for _, source := range []string{
		`event.text.lowerAscii().contains("refund")`, `event.args.l.exists(x, x.endsWith("@a.test"))`,
		`size(event.args.l) > 2 && event.args.m.a + 1 > 5`, `event.text.matches("^[a-z]+$")`, `event.args.s in event.args.l`,
	} {
		b.Run(source, func(b *testing.B) {
			value, f := evaluation(b, source, "Please send the invoice", 3, nil)
			for b.Loop() {
				f.Event.stamp++
				f.BeginPattern()
				value.eval(f)
			}
		})
	}
}
