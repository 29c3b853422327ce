package window_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cepd/cepd/internal/core/codec"
	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/expr"
	"github.com/cepd/cepd/internal/core/rule"
	"github.com/cepd/cepd/internal/core/state"
	"github.com/cepd/cepd/patterns"
	"github.com/cepd/cepd/window"
)

// bench drives a matcher with one pattern and one session, and no engine around it.
type bench struct {
	*testing.T
	rules   *rule.Set
	frame   *expr.Frame
	space   *state.Space
	session *state.Key
	matcher *window.Matcher

	agent  string
	second int
	order  uint64
}

const roomy = 1 << 20

// newBench takes a pattern without its id.
func newBench(t *testing.T, pattern string, eventsPerKey int) *bench {
	t.Helper()
	set, err := patterns.Compile(patterns.Source{Name: "test", Files: []patterns.File{{Path: "test.yaml", Text: "id: p\n" + pattern}}})
	if err != nil {
		t.Fatal(err)
	}
	b := &bench{T: t, rules: set.Rules(), agent: "a"}
	b.empty(eventsPerKey)
	return b
}

func (b *bench) empty(eventsPerKey int) {
	b.frame, b.space = b.rules.Compiler.NewFrame(), state.NewSpace()
	b.session = &state.Key{Account: b.space.Account("a"), Name: "s"}
	b.space.Add(b.session)
	b.matcher = window.NewMatcher(b.space)
	b.matcher.Use(b.rules.Patterns, b.frame, eventsPerKey, time.Hour)
}

func (b *bench) at(second int) *bench {
	b.second = second
	return b
}

// judge takes a call written as "ID TOOL" or "ID TOOL ARGS".
func (b *bench) judge(call string) *window.Judgement {
	b.Helper()
	parts := append(strings.SplitN(call, " ", 3), "{}")
	text := fmt.Sprintf(`{"id":%q,"agent":%q,"session":"s","kind":"tool_call","tool":%q,"args":%s}`, parts[0], b.agent, parts[1], parts[2])
	e := new(event.Event)
	if err := e.Decode([]byte(text)); err != nil {
		b.Fatal(err)
	}
	b.order++
	e.Position, e.Time = b.order, int64(b.second)*int64(time.Second)
	j := &window.Judgement{View: b.frame.Open(new(expr.View), e, nil), Session: b.session, Account: b.space.Account(b.agent), Order: b.order}
	b.matcher.Judge(j)
	return j
}

// happen judges and remembers a call. It wants the evidence's ids, "error", or nothing.
func (b *bench) happen(call, want string) *window.Judgement {
	b.Helper()
	j := b.judge(call)
	if got := describe(j); got != want {
		b.Fatalf("%s gave %q, want %q: %+v", call, got, want, j.Hits)
	}
	j.PassOver()
	b.matcher.Remember(j)
	return j
}

func describe(j *window.Judgement) string {
	var words []string
	for _, hit := range j.Hits {
		if hit.Err != nil {
			return "error"
		}
		for _, ref := range hit.Evidence {
			words = append(words, ref.Name())
		}
	}
	return strings.Join(words, " ")
}

// restart moves the session's state into a new matcher, as a snapshot does.
func (b *bench) restart() {
	b.Helper()
	var w state.Encoder
	w.Parts(b.session, nil)
	bytes := b.space.Bytes
	b.empty(roomy)
	r := state.Decoder{Reader: codec.Reader{Rest: string(w.Bytes)}, Space: b.space, Readers: map[uint64]func(*state.Decoder) state.Part{}}
	b.matcher.Readers(r.Readers)
	r.Parts(b.session)
	if r.Err != nil || r.Rest != "" || b.space.Bytes != bytes {
		b.Fatalf("restored %d bytes of %d, with %d unread: %v", b.space.Bytes, bytes, len(r.Rest), r.Err)
	}
}
