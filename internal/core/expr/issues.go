package expr

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"

	"github.com/cepd/cepd/internal/text/suggest"
)

func offsetOf(source string, location common.Location) int {
	offset, _ := common.NewTextSource(source).LocationOffset(location)
	return max(0, int(offset))
}

var (
	expecting      = regexp.MustCompile(` expecting .*`)
	undefinedField = regexp.MustCompile(`^undefined field '(\w+)'`)
	undeclared     = regexp.MustCompile(`^undeclared reference to '([\w.]+)'`)
	noOverload     = regexp.MustCompile(`^found no matching overload for '(.+)' applied to '(.*)'`)
)

// syntaxIssue keeps the first complaint: the rest follow from it.
func syntaxIssue(source string, found *cel.Issues) []Issue {
	first := found.Errors()[0]
	message := expecting.ReplaceAllString(strings.TrimPrefix(first.Message, "Syntax error: "), "")
	switch {
	case strings.Contains(message, "'<EOF>'"):
		message = "the expression ends too soon"
	case strings.Contains(message, "at: '="):
		message = `"=" is no operator; did you mean "=="?`
	case strings.HasSuffix(strings.ToLower(message), "'and'"):
		message += `; did you mean "&&"?`
	case strings.HasSuffix(strings.ToLower(message), "'or'"):
		message += `; did you mean "||"?`
	}
	return []Issue{{offsetOf(source, first.Location), "syntax error: " + message}}
}

func (c *Compiler) typeIssues(source string, scope *Scope, found *cel.Issues) []Issue {
	var issues []Issue
	for _, problem := range found.Errors() {
		issue := Issue{offsetOf(source, problem.Location), problem.Message}
		if parts := undefinedField.FindStringSubmatch(issue.Message); parts != nil {
			issue = Issue{issue.Offset + 1, fmt.Sprintf("no field %q%s", parts[1], suggest.Hint(parts[1], c.library.fieldNames()))}
		} else if parts := undeclared.FindStringSubmatch(issue.Message); parts != nil {
			issue.Message = c.unknownName(parts[1], scope)
		} else if parts := noOverload.FindStringSubmatch(issue.Message); parts != nil {
			name, isOperator := operators.FindReverse(parts[1])
			if !isOperator || name == "" {
				name = parts[1]
			}
			operands := strings.Replace(parts[2], "("+c.library.event.Type.String()+", ", "(", strings.Count(name, hiddenPrefix))
			issue.Message = fmt.Sprintf("%q does not apply to %s", strings.TrimPrefix(name, hiddenPrefix), operands)
		}
		issues = append(issues, issue)
	}
	return issues
}

func (l *Library) fieldNames() []string {
	var names []string
	for _, typeName := range slices.Sorted(maps.Keys(l.structs)) {
		names = append(names, slices.Sorted(maps.Keys(l.structs[typeName]))...)
	}
	return names
}

func (c *Compiler) unknownName(name string, scope *Scope) string {
	message := fmt.Sprintf("unknown name %q", name)
	if _, isField := c.library.fieldNeeds[name]; isField {
		return fmt.Sprintf("%s; did you mean %q?", message, "event."+name)
	}
	if slices.Contains([]string{"sum", "min", "max", "distinct"}, name) && scope.aggregate("count") {
		return fmt.Sprintf("%s; give the window a %q expression", message, name)
	}
	known := []string{"event", "session", "lists", "values", "has", "exists", "all", "filter", "map"}
	if scope != nil {
		known = slices.Concat(known, scope.Steps, scope.Aggregates)
	}
	known = slices.AppendSeq(known, maps.Keys(c.macroSource))
	for function := range c.env.Functions() {
		known = append(known, strings.TrimPrefix(function, hiddenPrefix))
	}
	slices.Sort(known)
	return message + suggest.Hint(name, known)
}

// undefinedConstant reports lists.x or values.x where there is no x.
func (c *Compiler) undefinedConstant(parsed *ast.AST, e ast.Expr) []Issue {
	space, name := e.AsSelect().Operand().AsIdent(), e.AsSelect().FieldName()
	if space != "lists" && space != "values" || c.constants[space+"."+name] != nil || c.varied[space+"."+name] != nil {
		return nil
	}
	var known []string
	for _, constant := range slices.Concat(slices.Sorted(maps.Keys(c.constants)), slices.Sorted(maps.Keys(c.varied))) {
		if short, inSpace := strings.CutPrefix(constant, space+"."); inSpace {
			known = append(known, short)
		}
	}
	message := fmt.Sprintf("no %s is named %q%s", strings.TrimSuffix(space, "s"), name, suggest.Hint(name, known))
	return []Issue{{nodeOffset(parsed, e) + 1, message}}
}

func nodeOffset(in *ast.AST, e ast.Expr) int {
	offsets, _ := in.SourceInfo().GetOffsetRange(e.ID())
	return int(offsets.Start)
}
