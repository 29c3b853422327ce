package powershell

import (
	"slices"
	"strings"

	"github.com/cepd/cepd/internal/inspect/powershell/syntax"
	"github.com/cepd/cepd/internal/inspect/windows"
)

var (
	nameProperties = windows.Set("name key processname")
	comparisons    = windows.Set("-eq -like -match -in")
)

// comparedNames gives the texts in a condition such as "Name -like a* -or Name -eq b", and nil for any other sort.
func comparedNames(condition []string) (names []string) {
	words := slices.DeleteFunc(slices.Clone(condition), func(word string) bool { return word == "$_" || word == "-property" })
	for clause := range strings.SplitSeq(strings.Join(words, "\n"), "\n-or\n") {
		terms := strings.Split(clause, "\n")
		isComputed := func(term string) bool { return term == "" || strings.ContainsAny(term[:1], "?$-") }
		if len(terms) < 3 || !nameProperties[terms[0]] || !comparisons[terms[1]] || slices.ContainsFunc(terms[2:], isComputed) {
			return nil
		}
		names = append(names, terms[2:]...)
	}
	return names
}

// spelling gives the words of simple syntax in lower case, and "?" for anything that could do something.
func spelling(nodes []syntax.Node) (words []string) {
	for _, node := range nodes {
		switch n := node.(type) {
		case *syntax.Text:
			words = append(words, strings.ToLower(n.Value))
		case *syntax.Parameter:
			words = append(words, strings.ToLower(n.Name))
		case *syntax.Variable:
			words = append(words, "$"+key(n.Name))
		case *syntax.ScriptBlock:
			words = append(words, spelling(n.Body.Statements)...)
		case *syntax.Block:
			words = append(words, spelling(n.Statements)...)
		case *syntax.List:
			words = append(words, spelling(n.Items)...)
		case *syntax.Member:
			words = append(words, spelling(append([]syntax.Node{n.Target, n.Name}, n.Args...))...)
		case *syntax.Operation:
			words = slices.Concat(words, spelling([]syntax.Node{n.Left}), []string{n.Operator}, spelling([]syntax.Node{n.Right}))
		case *syntax.Pipeline:
			for _, s := range n.Stages {
				words = append(words, spelling([]syntax.Node{s.Node})...)
			}
		default:
			words = append(words, "?")
		}
		if len(words) > maxValues {
			return []string{"?"}
		}
	}
	return words
}
