package main

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/metrics"
	"github.com/open-policy-agent/opa/v1/rego"

	"github.com/cepd/cepd/bench/workload"
)

// opa decides the events of a History workload that follow its lead. It keeps
// no state, so each input holds the session's last `depth` events, already parsed.
func opa(depth int) contender {
	return contender{"OPA", func(w workload.Workload, passes int) ([]pass, error) {
		ctx := context.Background()
		query, err := rego.New(
			rego.Query("data.guard.matches"),
			rego.Module("guard.rego", policy(w.Rules)),
			rego.GenerateJSON(func(term *ast.Term, _ *rego.EvalContext) (any, error) { return term.Value, nil }),
		).PrepareForEval(ctx)
		if err != nil {
			return nil, err
		}
		inputs, err := opaInputs(w, depth)
		if err != nil {
			return nil, err
		}
		return repeat(passes, func() (result pass, err error) {
			result.CPU = cpuOf(func() {
				for i, input := range inputs {
					var answers rego.ResultSet
					if answers, err = query.Eval(ctx, rego.EvalParsedInput(input), rego.EvalMetrics(metrics.NoOp())); err != nil {
						return
					}
					answers[0].Expressions[0].Value.(ast.Set).Foreach(func(rule *ast.Term) {
						match := workload.Match{Rule: string(rule.Value.(ast.String)), Event: workload.ID(w.Lead + i)}
						result.Matches = append(result.Matches, match)
					})
				}
			})
			return result, err
		})
	}}
}

func opaInputs(w workload.Workload, depth int) ([]ast.Value, error) {
	var inputs []ast.Value
	var sessions [workload.HistorySessions][]*ast.Term
	for i, data := range w.Events {
		event, err := ast.ValueFromReader(bytes.NewReader(data))
		if err != nil {
			return nil, err
		}
		history := &sessions[i%len(sessions)]
		if i >= w.Lead {
			inputs = append(inputs, ast.NewObject(
				ast.Item(ast.StringTerm("event"), ast.NewTerm(event)),
				ast.Item(ast.StringTerm("history"), ast.ArrayTerm((*history)[len(*history)-depth:]...)),
			))
		}
		*history = append(*history, ast.NewTerm(event))
	}
	return inputs, nil
}

// policy lets OPA index the rules by the event and, where one earlier event
// is enough, stop at the first. The most selective clause on history leads.
func policy(rules []workload.Rule) string {
	var module strings.Builder
	module.WriteString("package guard\n")
	for i, rule := range rules {
		past := rule.First.Clauses("past")
		past[0], past[1] = past[1], past[0]
		if rule.Shape == workload.Join {
			past = append(past, "past.args.path == input.event.args.path")
		}
		body := fmt.Sprintf("past := input.history[_]; %s; past.time >= since", strings.Join(past, "; "))
		if rule.Shape == workload.Count {
			body = fmt.Sprintf("count([1 | %s]) >= %d", body, rule.MoreThan)
		}
		fmt.Fprintf(&module, "matches contains %q if { %s; history_%d }\n", rule.ID, strings.Join(rule.Last.Clauses("input.event"), "; "), i)
		fmt.Fprintf(&module, "history_%d if { since := input.event.time - %d; %s }\n", i, rule.WithinMs, body)
	}
	return module.String()
}
