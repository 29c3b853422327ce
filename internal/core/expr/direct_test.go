package expr

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/google/cel-go/common/types"
)

// grammar gives the forms of a truth, a text, a number and a list of texts. The first three of each end the recursion.
var grammar = map[string][]string{
	"<B>": {
		`event.check`, `has(event.args.s)`, `has(event.args.absent)`,
		`(<B> && <B>)`, `(<B> || <B>)`, `!<B>`, `(<T> == <T>)`, `(<N> > 1)`, `(<N> <= <N>)`, `(<T> in <L>)`, `(<T> in ["a", "b"])`,
		`<L>.exists(x, x == <T> || <B>)`, `<L>.all(x, <L>.exists(y, x != y))`, `<L>.exists_one(x, x.startsWith(<T>))`,
		`<T>.matches("^a")`, `(session.age < duration("5m"))`, `has(event.text)`, `event.args.m.exists(k, k == <T>)`, `event.args.m.a`,
	},
	"<T>": {
		`event.text`, `"a"`, `event.args.s`,
		`(<T> + <T>)`, `(<B> ? <T> : <T>)`, `event.args.?s.orValue(<T>)`, `event.args.?absent.orValue(<T>)`, `event.args.absent`,
		`<L>.join(<T>)`, `string(<N>)`, `cel.bind(x, <T>, <L>.map(y, x + y).join() + x)`, `<T>.upperAscii()`, `<L>[0]`,
	},
	"<N>": {`2`, `event.args.m.a`, `session.calls`, `size(<L>)`, `size(<T>)`, `(<N> + <N>)`, `(<N> / <N>)`, `int("7")`},
	"<L>": {
		`event.labels`, `event.args.l`, `["a", "b"]`,
		`[<T>, <T>]`, `(<L> + <L>)`, `<L>.filter(x, x != <T>)`, `<L>.map(x, x + <T>)`, `<L>.map(x, <B>, x)`, `<T>.split("a")`,
		`<L>.sortBy(x, size(x))`, `cel.bind(l, <L>, l + l.filter(x, <B>))`,
	},
}

var placeholder = regexp.MustCompile(`<[BTNL]>`)

func expand(r *rand.Rand, text string, depth int) string {
	return placeholder.ReplaceAllStringFunc(text, func(kind string) string {
		forms := grammar[kind]
		if depth == 0 {
			forms = forms[:3]
		}
		return expand(r, forms[r.IntN(len(forms))], depth-1)
	})
}

// A clause must stop at its limit in the same place, whichever way it is evaluated.
func TestDirectGivesTheInterpretersValueAtItsPrice(t *testing.T) {
	const rounds = 400
	r, answered := rand.New(rand.NewPCG(1, 2)), 0
	for round := range rounds {
		source := expand(r, []string{"<B>", "<T>", "<N>", "<L>"}[round%4], 1+round%3)
		value, f := evaluation(t, source, strings.Repeat("ab", 1+round%2*shortText), 3, nil)
		if value.direct == nil {
			continue
		}
		got, price := value.direct(f), f.used
		if got == nil {
			continue
		}
		answered++
		if want := f.interpret(value.program); types.IsError(want) || Text(got) != Text(want) || got.Type() != want.Type() || price != f.used {
			t.Errorf("%s: got %.80v for %+v; the interpreter gives %.80v for %+v", source, got, price, want, f.used)
		}
	}
	if answered < rounds/2 {
		t.Errorf("only %d of %d expressions were evaluated directly", answered, rounds)
	}
}
