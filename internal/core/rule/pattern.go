// Package rule is the compiled form of patterns: package patterns makes it,
// and packages window and correct run it. Nothing here changes once it is made.
package rule

import (
	"cmp"
	"math"
	"time"

	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/expr"
	"github.com/cepd/cepd/schemas"
)

// Set is all that was loaded.
type Set struct {
	Patterns  []*Pattern // by precedence
	Catalogue *Catalogue
	Compiler  *expr.Compiler
	Tests     []*Test
}

// Pattern is a shape, with what its matches lead to.
type Pattern struct {
	// What each event that concerns it reads comes first, to share cache lines.
	Scope   *expr.Condition
	Shape   Shape
	StateID uint64 // of all that decides what it remembers; its state is filed under this
	Within  time.Duration
	By      By

	Key        *expr.Value // for ByExpression
	Cooldown   time.Duration
	SkipErrors bool
	Consume    bool // the events of a match fill no later one

	ID       string
	Title    string
	Hash     string // of all that decides its matches and actions
	Severity schemas.Severity
	Mode     schemas.Mode
	Canary   int // the percentage of sessions in which it is enforced
	Priority int
	Review   Review

	Unless []Exception
	Then   Then

	Triggers  []expr.Trigger // an event that fits none of them does not concern it
	Reads     event.Use      // all that it reads of any event
	ReadsFlow bool
}

// Severities are in rising order.
var Severities = []schemas.Severity{schemas.Info, schemas.Low, schemas.Medium, schemas.High, schemas.Critical}

// WithinSession is the Within of a pattern that has no time limit.
const WithinSession = time.Duration(math.MaxInt64)

// Exception is a condition under which a pattern does not match.
type Exception struct {
	*expr.Condition
	Until time.Time // when it expires; zero for never
}

// AppliesAt reports whether it has not expired by a time in Unix nanoseconds.
func (e Exception) AppliesAt(now int64) bool { return e.Until.IsZero() || now < e.Until.UnixNano() }

// Review says what the reviewer has to do with a pattern's asks.
type Review string

// The choices, as files name them.
const (
	ReviewNever    Review = "never"
	ReviewOptional Review = "optional" // the reviewer, if there is one, may clear them
	ReviewRequired Review = "required" // likewise, and the pattern matches only calls that can be reviewed
)

// By says what a pattern's state is keyed by.
type By byte

// The keys. They are stored in snapshots: only add to the end.
const (
	BySession By = iota
	ByAgent
	ByUser
	ByRoot
	ByExpression
	ByPartOfSession // Key too, within each session; an empty value means the session itself
)

// InSession reports whether no key holds the events of two sessions.
func (b By) InSession() bool { return b == BySession || b == ByPartOfSession }

// ByNames lists the keys as files name them.
var ByNames = []string{"session", "agent", "user", "root"}

// Steps returns the steps of a sequence or an all.
func (p *Pattern) Steps() []*Step { return p.Shape.steps() }

// Step is a step of a sequence or an all.
type Step struct {
	Name  string
	When  *expr.Condition
	Not   bool
	Times int // its slots in a filling
	Next  bool
	Range *Range // if the number of its events is not fixed

	Kinds   event.Kind   // When's
	Own     expr.Clauses // the clauses that read only the step's event
	Joined  expr.Clauses // those that read other steps too
	Chained expr.Clauses // those that read its own previous event
	Key     *expr.JoinKey
	Read    bool      // whether anything reads the event after it has arrived
	Keep    event.Use // and what
}

// Range is how many events fill a step.
type Range struct{ Min, Max int }

// Unbounded is the Max of a Range that has none.
const Unbounded = math.MaxInt

// Previous is the index under which a step's conditions see the event before, in the same step. It is above any step's.
const Previous = 16

// Optional reports whether a filling may leave the step out.
func (s *Step) Optional() bool { return s.Range != nil && s.Range.Min == 0 }

// Repeats reports whether several events may fill the step.
func (s *Step) Repeats() bool { return s.Times > 1 || s.Range != nil && s.Range.Max > 1 }

// Admits reports whether the frame's event can fill the step, as far as it alone can tell.
func (s *Step) Admits(f *expr.Frame) (bool, error) {
	if s.Kinds&f.Event.Event.Kind == 0 {
		return false, nil
	}
	return s.Own.Hold(f)
}

// Then is what a match leads to.
type Then struct {
	Action schemas.Action
	Reason []ReasonPart
	Cites  *expr.Value // gives the passage that a match quotes
	To     string
	Tool   string
	Args   []Argument
	Text   *expr.Value
}

// ReasonPart is fixed text, then perhaps an expression.
type ReasonPart struct {
	Text  string
	Value *expr.Value
}

// Argument is one that a modification sets or, with null, removes.
type Argument struct {
	Name  string
	Value *expr.Value
}

// Hit is a pattern that matched at an event, or failed to be evaluated there.
type Hit struct {
	Pattern    *Pattern
	Key        string // the value of By, unless that is the session
	Err        error
	Evidence   []event.Ref
	Steps      []*expr.View   // of the steps that are Read
	Runs       [][]*expr.View // all the events of those steps, if anything reads them
	Aggregates expr.Aggregates
}

// FeedbackUse is what a fed-back match takes from its event.
var FeedbackUse = event.Use{Fields: event.FieldSession | event.FieldTool | event.FieldArgs | event.FieldCallID |
	event.FieldLabels | event.FieldTargetArgs}

// Compare orders patterns by precedence: the higher priority, then the lower id.
func (p *Pattern) Compare(other *Pattern) int {
	return cmp.Or(cmp.Compare(other.Priority, p.Priority), cmp.Compare(p.ID, other.ID))
}

// SharedKey names the state of a key other than the session.
func (p *Pattern) SharedKey(value string) string { return string(rune('0'+p.By)) + value }

// CooldownID is what the pattern's cooldowns are filed under.
func (p *Pattern) CooldownID() uint64 { return ^p.StateID }

// Alone returns the set with only that pattern, enforced and in need of no reviewer. If there is none, it has no pattern.
func (s *Set) Alone(id string) *Set {
	alone := &Set{Catalogue: s.Catalogue, Compiler: s.Compiler}
	for _, p := range s.Patterns {
		if p.ID == id {
			enforced := *p
			enforced.Mode, enforced.Canary = schemas.Enforce, 100
			if p.Review == ReviewRequired {
				enforced.Review = ReviewOptional
			}
			alone.Patterns = append(alone.Patterns, &enforced)
		}
	}
	return alone
}
