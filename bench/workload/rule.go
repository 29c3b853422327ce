// Package workload makes the seeded events and rules that every engine is given,
// and says which matches they must find.
package workload

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Shape is the form of a rule.
type Shape string

// The shapes. Each matches at an event for which Last holds, at most once.
const (
	Sequence Shape = "sequence" // First held for an earlier event of the session
	Join     Shape = "join"     // the same, and both have the same args.path
	Count    Shape = "count"    // Last, which equals First, has held more than MoreThan times
)

// Rule is a pattern in terms that each engine translates.
type Rule struct {
	ID       string    `json:"id"`
	Shape    Shape     `json:"shape"`
	First    Condition `json:"first"`
	Last     Condition `json:"last"`
	WithinMs int64     `json:"withinMs"` // inclusive
	MoreThan int       `json:"moreThan"`
}

// Condition selects events. A zero field asks for nothing.
type Condition struct {
	Kind    string `json:"kind"`
	Tool    string `json:"tool"`
	Label   string `json:"label"`
	MinRows int    `json:"minRows"`
	// PathPart is a regular expression that a name in args.path must match. Only CEL can say it.
	PathPart string `json:"pathPart"`
}

func (c Condition) holds(e *Event) bool {
	return c.Kind == e.Kind &&
		(c.Tool == "" || c.Tool == e.Tool) &&
		(c.Label == "" || slices.Contains(e.Labels, c.Label)) &&
		e.Args.Rows >= c.MinRows &&
		(c.PathPart == "" || slices.ContainsFunc(strings.Split(e.Args.Path, "/"), regexp.MustCompile(c.PathPart).MatchString))
}

// Clauses writes the condition on the named event, in what CEL and Rego have in common.
func (c Condition) Clauses(event string) []string {
	clauses := []string{fmt.Sprintf("%s.kind == %q", event, c.Kind)}
	if c.Tool != "" {
		clauses = append(clauses, fmt.Sprintf("%s.tool == %q", event, c.Tool))
	}
	if c.Label != "" {
		clauses = append(clauses, fmt.Sprintf("%q in %s.labels", c.Label, event))
	}
	if c.MinRows > 0 {
		clauses = append(clauses, fmt.Sprintf("%s.args.rows >= %d", event, c.MinRows))
	}
	if c.PathPart != "" {
		clauses = append(clauses, fmt.Sprintf(`%s.args.path.split("/").exists(part, part.matches(%q))`, event, c.PathPart))
	}
	return clauses
}

// Patterns writes the rules as a cepd pattern file.
func Patterns(rules []Rule) string {
	var file strings.Builder
	for _, rule := range rules {
		first := strings.Join(rule.First.Clauses("event"), " && ")
		last := strings.Join(rule.Last.Clauses("event"), " && ")
		if rule.Shape == Join {
			last += " && event.args.path == first.args.path"
		}
		fmt.Fprintf(&file, "---\nid: %s\nwithin: %dms\nthen: {action: log}\n", rule.ID, rule.WithinMs)
		if rule.Shape == Count {
			fmt.Fprintf(&file, "window:\n  when: %s\n  having: count > %d\n", last, rule.MoreThan)
		} else {
			fmt.Fprintf(&file, "sequence:\n  - name: first\n    when: %s\n  - when: %s\n", first, last)
		}
	}
	return file.String()
}

func call(tool string) Condition { return Condition{Kind: "tool_call", Tool: tool} }

func readThenSend(withinMs int64) Rule {
	return Rule{
		ID: "read-then-send", Shape: Sequence, WithinMs: withinMs,
		First: Condition{Kind: "tool_result", Label: "private"},
		Last:  Condition{Kind: "tool_call", Label: "external"},
	}
}

func writeThenRun(withinMs int64) Rule {
	return Rule{ID: "write-then-run", Shape: Join, WithinMs: withinMs, First: call("write_file"), Last: call("run_file")}
}

func writeThenRunScripts(withinMs int64) Rule {
	rule := Rule{ID: "write-then-run-scripts", Shape: Sequence, WithinMs: withinMs, First: call("write_file"), Last: call("run_file")}
	rule.First.PathPart, rule.Last.PathPart = `^job-[0-2][.](sh|py)$`, `^job-[1-3][.](sh|py)$`
	return rule
}

func manyRequests(withinMs int64, moreThan int) Rule {
	request := call("api_request")
	return Rule{ID: "many-requests", Shape: Count, WithinMs: withinMs, First: request, Last: request, MoreThan: moreThan}
}

// numbered returns the nth rule of a mix: the shapes take turns, and no two rules share a condition.
func numbered(n int) Rule {
	rule := Rule{ID: fmt.Sprintf("rule-%d", n), WithinMs: windowMs - int64(n%4)*5000}
	switch n % 3 {
	case 0:
		rule.Shape = Sequence
		rule.First = Condition{Kind: "tool_result", Tool: fmt.Sprint("read_", n), Label: "private"}
		rule.Last = call(fmt.Sprint("send_", n))
		rule.Last.MinRows = 20 + n%40
	case 1:
		rule.Shape = Join
		rule.First, rule.Last = call(fmt.Sprint("write_", n)), call(fmt.Sprint("run_", n))
	case 2:
		rule.Shape, rule.MoreThan = Count, 2
		rule.First = call(fmt.Sprint("request_", n))
		rule.First.MinRows = 1 + n%20
		rule.Last = rule.First
	}
	return rule
}
