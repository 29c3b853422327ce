package expr

import (
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"github.com/cepd/cepd/internal/core/event"
)

// Condition is an expression that gives true or false.
type Condition struct {
	*Value
	Source   string
	Clauses  Clauses   // the parts that && joins
	Triggers []Trigger // an event that fits none of these makes it false
	Kinds    event.Kind
	CanFail  bool
	// AnyKindTriggers are the triggers for a scope, which sees fed-back matches without asking.
	AnyKindTriggers []Trigger
}

// Clause is a part of a condition.
type Clause struct {
	*Value
	Join *Join // set if it equates something of the event with something of one step

	operator string // && or || or !, over parts; empty for a leaf
	parts    Clauses
	test     test // a leaf's shortcut, if it has one
	triggers []Trigger
	canFail  bool
}

// Clauses hold if all of them do.
type Clauses []*Clause

// maxExpanded bounds the clauses that macros unfold into; the rest are left to cel-go.
const maxExpanded = 512

func (c *Compiler) condition(whole *Value, source string) *Condition {
	room := maxExpanded
	root := c.clause(whole.term, &room)
	condition := &Condition{Value: whole, Source: source, Clauses: Clauses{root}, CanFail: root.canFail, AnyKindTriggers: root.triggers}
	if root.operator == operators.LogicalAnd {
		condition.Clauses = root.parts
	}
	visible := event.AnyKind
	if !whole.SeesMatches {
		visible &^= event.Match
	}
	condition.Triggers = Restrict(root.triggers, visible)
	condition.Kinds = KindsOf(condition.Triggers)
	return condition
}

func (c *Compiler) clause(t term, room *int) *Clause {
	if *room--; *room > 0 {
		t = t.resolved()
	}
	value, _ := c.value(t) // the whole was planned, so its parts can be
	clause := &Clause{Value: value}
	function, operands := t.call()
	if function != operators.LogicalAnd && function != operators.LogicalOr && function != operators.LogicalNot || *room <= 0 {
		// Patterns that share a leaf share its memory too, so that it stays in the cache.
		if twin := c.leaves[value.Fingerprint]; twin != nil {
			return twin
		} else if value.memo >= 0 {
			c.leaves[value.Fingerprint] = clause
		}
		clause.test, clause.triggers, clause.canFail = nativeTest(t)
		if clause.Join = c.join(function, operands); clause.Join != nil {
			clause.test = clause.Join.test()
		}
		return clause
	}
	clause.operator = function
	for _, operand := range operands {
		part := c.clause(operand, room)
		clause.canFail = clause.canFail || part.canFail
		if part.operator == function && function != operators.LogicalNot {
			clause.parts = append(clause.parts, part.parts...)
		} else {
			clause.parts = append(clause.parts, part)
		}
	}
	clause.triggers = combinedTriggers(function, clause.parts)
	return clause
}

// Holds evaluates the condition. A fed-back match makes it false, unless it asks for matches.
func (c *Condition) Holds(f *Frame) (bool, error) {
	if c.Kinds&f.Event.Event.Kind == 0 {
		return false, nil
	}
	return c.Clauses.Hold(f)
}

// Hold evaluates the clauses as && does: one that is false outweighs another's failure.
func (clauses Clauses) Hold(f *Frame) (bool, error) { return clauses.all(f, true) }

// all returns want if every clause gives want, and the opposite if one gives that.
func (clauses Clauses) all(f *Frame, want bool) (bool, error) {
	var failure error
	for _, clause := range clauses {
		holds, err := clause.Holds(f)
		if err == nil && holds != want {
			return holds, nil
		}
		if failure == nil {
			failure = err
		}
	}
	return want && failure == nil, failure
}

// Holds evaluates the clause.
func (c *Clause) Holds(f *Frame) (bool, error) {
	if c.test != nil {
		if holds, sure := c.test(f); sure {
			return holds, nil
		}
	}
	if c.memo >= 0 && f.memo[c.memo].stamp == f.Event.stamp {
		if holds, isBool := f.memo[c.memo].value.(types.Bool); isBool {
			return bool(holds), nil
		}
	}
	if c.operator != "" {
		holds, err := c.partsHold(f)
		if err == nil && c.memo >= 0 {
			f.memo[c.memo] = memoEntry{f.Event.stamp, types.Bool(holds)}
		}
		return holds, err
	}
	value, err := c.Eval(f)
	if err != nil {
		return false, err
	}
	holds, isBool := value.(types.Bool)
	if !isBool {
		return false, c.wrongType("true or false", value)
	}
	return bool(holds), nil
}

func (c *Clause) partsHold(f *Frame) (bool, error) {
	if c.operator == operators.LogicalNot {
		holds, err := c.parts[0].Holds(f)
		return !holds && err == nil, err
	}
	return c.parts.all(f, c.operator == operators.LogicalAnd)
}

// Join is a clause such as event.args.path == write.args.path.
type Join struct {
	Own, Other *JoinKey // of the event, and of the step
	Step       int
}

// JoinKey is one side of a Join: an expression over a single event.
type JoinKey struct {
	// Shape is equal for keys that compute the same of whatever event they are given.
	Shape uint64

	value  *Value
	native operand
	step   int // -1 if it calls its event "event"
}

func (c *Compiler) join(function string, operands []term) *Join {
	if function != operators.Equals {
		return nil
	}
	for i, own := range operands {
		other := operands[1-i]
		ownFacts, otherFacts := own.facts(), other.facts()
		if !ownFacts.ReadsEvent || len(ownFacts.Steps) > 0 || otherFacts.ReadsEvent || len(otherFacts.Steps) != 1 {
			continue
		}
		for step := range otherFacts.Steps {
			return &Join{c.joinKey(own, "event", -1), c.joinKey(other, other.scope.Steps[step], step), step}
		}
	}
	return nil
}

func (c *Compiler) joinKey(t term, variable string, step int) *JoinKey {
	value, _ := c.value(t)
	return &JoinKey{Shape: t.fingerprint(variable), value: value, native: operandOn(t, variable), step: step}
}

// Of returns the Hash of the key for an event, or 0 if it fails to evaluate.
func (k *JoinKey) Of(f *Frame, v *View) uint64 {
	if k.native != nil {
		if s := f.read(k.native, v); s.kind == textScalar {
			return hashText(s.text)
		}
	}
	outerEvent, outerSteps := f.Event, f.Steps
	if f.Event = v; k.step >= 0 {
		f.Steps = make([]*View, k.step+1)
		f.Steps[k.step] = v
	}
	hash, _ := k.value.Hash(f)
	f.Event, f.Steps = outerEvent, outerSteps
	return hash
}
