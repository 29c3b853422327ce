package patterns

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/cel-go/common/types"
	"github.com/zeebo/xxh3"
	"go.yaml.in/yaml/v3"

	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/expr"
	"github.com/cepd/cepd/internal/core/rule"
	"github.com/cepd/cepd/internal/text/duration"
	"github.com/cepd/cepd/schemas"
)

// builder compiles one draft.
type builder struct {
	*report
	*rule.Pattern
	draft    *draft
	compiler *expr.Compiler

	outcomeScope *expr.Scope // what then and unless may name
	expressions  []written
	faulty       bool
	// The texts that the pattern's two hashes are made from.
	remembered, decided []byte
}

// written is a compiled expression and where it stands.
type written struct {
	*expr.Value
	at        node
	offset    int             // within the scalar
	condition *expr.Condition // if it selects events
	harmless  bool            // its failure changes no action
}

func (r *report) issues(at node, offset int, issues []expr.Issue) {
	for _, issue := range issues {
		r.fail(at.inside(offset+issue.Offset), "%s", issue.Message)
	}
}

// expression reports whether n can hold CEL.
func (r *report) expression(n node) bool {
	// YAML takes "!" for the start of a tag, and would drop the negation in silence.
	if n.Node != nil && strings.HasPrefix(n.restOfLine(), "!") {
		r.fail(n, `put the whole expression in single quotes, since it starts with "!"`)
		return false
	}
	return r.scalar(n, "a CEL expression")
}

func (r *report) duration(n node) time.Duration {
	if !r.scalar(n, "a duration") {
		return 0
	}
	length, err := duration.Parse(n.Value)
	if err != nil {
		r.fail(n, "%v", err)
	}
	return length
}

func (b *builder) condition(n node, scope *expr.Scope) *expr.Condition {
	if !b.expression(n) {
		return nil
	}
	condition, issues := b.compiler.Condition(n.Value, scope)
	b.issues(n, 0, issues)
	if b.faulty = b.faulty || condition == nil; condition != nil {
		b.expressions = append(b.expressions, written{Value: condition.Value, at: n})
	}
	return condition
}

// selector compiles a condition by which events concern the pattern.
func (b *builder) selector(n node, scope *expr.Scope) *expr.Condition {
	condition := b.condition(n, scope)
	if condition != nil {
		b.expressions[len(b.expressions)-1].condition = condition
		b.Triggers = append(b.Triggers, condition.Triggers...)
	}
	return condition
}

func (b *builder) value(n node, scope *expr.Scope, want ...*types.Type) *expr.Value {
	if !b.expression(n) {
		return nil
	}
	return b.valueOf(n.Value, written{at: n}, scope, want...)
}

func (b *builder) valueOf(source string, place written, scope *expr.Scope, want ...*types.Type) *expr.Value {
	value, issues := b.compiler.Value(source, scope, want...)
	b.issues(place.at, place.offset, issues)
	if b.faulty = b.faulty || value == nil; value != nil {
		place.Value = value
		b.expressions = append(b.expressions, place)
	}
	return value
}

// note adds settings and expressions to one of the texts that are hashed.
func note(text *[]byte, parts ...any) {
	for _, part := range parts {
		if condition, ok := part.(*expr.Condition); ok && condition != nil {
			part = condition.Value
		}
		switch v := part.(type) {
		case *expr.Condition:
			part = nil
		case *expr.Value:
			if part = nil; v != nil {
				part = v.Fingerprint
			}
		}
		*text = fmt.Appendf(*text, "%v\x00", part)
	}
}

func (b *builder) build(bySeverity map[schemas.Severity]schemas.Action) {
	f, before := b.draft.fields, len(b.errors)
	b.Title = b.text(f.get("title"))
	b.Severity = choice(b.report, f.get("severity"), "severity", schemas.Medium, rule.Severities...)
	b.Mode = choice(b.report, f.get("mode"), "mode", schemas.Enforce, schemas.Enforce, schemas.Shadow, schemas.Disabled)
	b.Canary = b.whole(f.get("canary"), 100, 0, 100)
	b.Priority = b.whole(f.get("priority"), 0, -100_000, 100_000)
	b.SkipErrors = choice(b.report, f.get("on_error"), "on_error", "report", "report", "skip") == "skip"
	b.Review = choice(b.report, f.get("review"), "review", rule.ReviewNever, rule.ReviewNever, rule.ReviewOptional, rule.ReviewRequired)
	b.Within, b.Cooldown, b.Consume = b.within(f.get("within")), b.duration(f.get("cooldown")), b.flag(f.get("consume"))
	b.Scope = b.condition(f.get("scope"), nil)
	b.readKey(f.get("by"))
	note(&b.remembered, b.ID, b.Scope, b.By, b.Key, int64(b.Within))
	if b.Consume {
		note(&b.remembered, "consume")
	}
	b.readShape(f)

	outcomeFrom := len(b.expressions)
	for _, unless := range b.draft.unless {
		b.readException(unless)
	}
	b.readThen(f.get("then"), bySeverity[b.Severity])
	note(&b.decided, b.Severity, b.Priority, int64(b.Cooldown), b.SkipErrors)
	if b.Review != rule.ReviewNever {
		note(&b.decided, b.Review)
	}
	if b.faulty || len(b.errors) > before || f.unknown {
		return
	}
	b.findReads(outcomeFrom)
	b.applyScope()
	b.StateID = xxh3.Hash(b.remembered)
	b.Hash = fmt.Sprintf("%016x", xxh3.Hash(append(b.remembered, b.decided...)))
}

func (r *report) within(n node) time.Duration {
	if !n.absent() && strings.EqualFold(strings.TrimSpace(n.Value), "session") {
		return rule.WithinSession
	}
	return r.duration(n)
}

var exceptionKeys = []string{"when", "until", "description"}

// readException reads a condition, or a mapping that also says when it expires.
func (b *builder) readException(n node) {
	var exception rule.Exception
	if n.Kind == yaml.MappingNode {
		f := b.fields(n, "an exception", exceptionKeys)
		n, exception.Until = b.require(f, "an exception", "when"), b.moment(f.get("until"))
	}
	exception.Condition = b.condition(n, b.outcomeScope)
	b.Unless = append(b.Unless, exception)
	if note(&b.decided, exception.Condition); !exception.Until.IsZero() {
		note(&b.decided, exception.Until.UnixNano())
	}
}

func (b *builder) readKey(by node) {
	if by.absent() {
		return
	}
	if by.Kind == yaml.SequenceNode {
		if parts := by.items(); len(parts) == 2 && parts[0].Value == "session" {
			b.By, b.Key = rule.ByPartOfSession, b.value(parts[1], nil)
		} else {
			b.fail(by, `a list in "by" must be [session, EXPRESSION]`)
		}
		return
	}
	if i := slices.Index(rule.ByNames, strings.ToLower(strings.TrimSpace(by.Value))); i >= 0 {
		b.By = rule.By(i)
		return
	}
	b.By, b.Key = rule.ByExpression, b.value(by, nil)
}

// findReads works out what has to be kept of each step's event.
func (b *builder) findReads(outcomeFrom int) {
	b.Reads.Fields = event.FieldKind | event.FieldUser | event.FieldRoot
	for _, e := range b.expressions {
		b.ReadsFlow = b.ReadsFlow || e.ReadsFlow
		b.Reads.Add(e.Event)
		b.Reads.Add(e.Steps[rule.Previous])
		for index, step := range b.Steps() {
			if use, isRead := e.Steps[index]; isRead {
				step.Read = true
				step.Keep.Add(use)
				b.Reads.Add(use)
			}
		}
	}
	if s, isSequence := b.Shape.(*rule.Sequence); isSequence {
		for _, e := range b.expressions[outcomeFrom:] {
			s.TimerKeep.Add(e.Event)
			if e.ReadsRuns && len(s.Trailing) > 0 {
				b.fail(e.at, `with a "not" last, only "having" can use events()`)
			}
		}
		s.ReadsRuns = slices.ContainsFunc(b.expressions, func(e written) bool { return e.ReadsRuns })
		s.TimerKeep.Add(s.Steps[s.LastStep].Keep)
		s.TimerKeep.Add(rule.FeedbackUse)
		s.TimerKeep.Fields |= event.FieldKind
	}
}

// applyScope narrows the triggers by the scope. One that can fail must be
// evaluated wherever it might, since its failure is reported.
func (b *builder) applyScope() {
	if b.Scope == nil {
		return
	}
	kinds := event.AnyKind&^event.Match | expr.KindsOf(b.Triggers)
	if scope := b.Scope.AnyKindTriggers; b.Scope.CanFail {
		b.Triggers = expr.Restrict(scope, kinds)
	} else {
		b.Triggers = expr.Both(b.Triggers, scope)
	}
}

func (b *builder) info(source string) Info {
	f, by := b.draft.fields, "session"
	if !f.get("by").absent() {
		var parts []string
		for _, part := range f.get("by").items() {
			parts = append(parts, strings.TrimSpace(part.Value))
		}
		by = strings.Join(parts, ", ")
	}
	return Info{
		ID: b.ID, Title: b.Title, Description: b.text(f.get("description")), Guidance: b.text(f.get("guidance")),
		Tags: b.texts(f.get("tags")), Severity: b.Severity, Action: b.Then.Action, Mode: b.Mode, Canary: b.Canary,
		By: by, Hash: b.Hash, Source: source, File: f.file.path, Line: f.Line,
	}
}
