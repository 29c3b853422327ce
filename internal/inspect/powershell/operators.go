package powershell

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cepd/cepd/internal/inspect/powershell/syntax"
	"github.com/cepd/cepd/internal/inspect/windows"
)

func (e *evaluator) operation(n *syntax.Operation) value {
	left, right := e.evaluate(n.Left), e.evaluate(n.Right)
	switch n.Operator {
	case ",":
		return right
	case "+":
		return e.add(left, right)
	case "??":
		return left.and(right).guessed()
	case "-join":
		if n.Left == nil {
			return e.join(right, "")
		}
		return e.join(left, right.word().Text)
	case "-f":
		return e.format(left, right)
	case "-replace", "-ireplace", "-creplace":
		if len(right.words) > 0 && right.words[0].Text == regexp.QuoteMeta(right.words[0].Text) {
			return e.replace(left, right.words[0], windows.Join(right.words[1:], ""))
		}
		out := derived(left, right)
		out.source = left.source
		return out
	case "-match", "-imatch", "-cmatch":
		e.variables["matches"] = derived(left)
		return picked(left)
	case "-notmatch", "-like", "-notlike", "-ne":
		return picked(left)
	case "-split", "-isplit", "-csplit", "-as", "*":
		return derived(left, right)
	}
	return measured()
}

// picked gives the result of a comparison: a truth for one text, but some of the lines of a command's output.
func picked(lines value) value {
	out := derived(lines)
	out.words[0].Secret = false
	return out
}

// add appends to a list, or to a text.
func (e *evaluator) add(left, right value) value {
	if left.isList {
		all := left.and(right)
		all.isList = true
		return all
	}
	return e.product(left, right)
}

func (e *evaluator) join(items value, separator string) value {
	if !e.Spend(len(items.words)*len(separator) + len(items.word().Text)) {
		return derived(items)
	}
	return single(windows.Join(items.words, separator))
}

func (e *evaluator) replace(text value, old, replacement windows.Word) value {
	if old.Text == "" || old.Unknown {
		return derived(text)
	}
	return text.each(func(w windows.Word) windows.Word {
		if !e.Spend(len(w.Text) + strings.Count(w.Text, old.Text)*len(replacement.Text)) {
			return derived(text).words[0]
		}
		return w.Plus(replacement.With("")).With(strings.ReplaceAll(w.Text, old.Text, replacement.Text))
	})
}

var placeholder = regexp.MustCompile(`\{(\d+)[^{}]*\}`)

func (e *evaluator) format(pattern, args value) value {
	out := pattern.word().Plus(args.origin())
	out.Text = placeholder.ReplaceAllStringFunc(out.Text, func(found string) string {
		i, err := strconv.Atoi(placeholder.FindStringSubmatch(found)[1])
		if err != nil || i >= len(args.words) || !e.Spend(len(args.words[i].Text)) {
			out.Unknown = true
			return "$_"
		}
		return args.words[i].Text
	})
	return single(out)
}

func (e *evaluator) cast(n *syntax.Cast) value {
	if e.all(n.Code); n.Operand == nil {
		return value{typeName: n.Type}
	}
	operand := e.evaluate(n.Operand)
	switch n.Type {
	case "void":
		return value{}
	case "bool", "boolean":
		return measured()
	case "char", "char[]":
		return operand.each(func(w windows.Word) windows.Word {
			if code, err := strconv.ParseInt(w.Text, 0, 32); err == nil {
				return w.With(string(rune(code)))
			}
			return w
		})
	case "io.fileinfo", "io.directoryinfo":
		operand.items = files
	}
	return operand
}

func (e *evaluator) index(n *syntax.Index) value {
	target, index := e.evaluate(n.Target), e.evaluate(n.Index)
	if len(target.fields) > 0 {
		return target.field(strings.ToLower(index.word().Text))
	}
	i, err := strconv.Atoi(index.word().Text)
	switch {
	case target.items != 0:
		return target.narrowed()
	case len(target.words) < 2: // it may pick letters
		return derived(target)
	case err == nil && 0 <= i && i < len(target.words) && !target.origin().Guessed:
		return single(target.words[i])
	}
	return target.guessed()
}

func (v value) field(name string) value {
	for _, field := range slices.Backward(v.fields) {
		if field.name == name {
			return field.value
		}
	}
	return derived(v)
}

// narrowed gives some of the files or processes that a value lists, which is no longer all of them.
func (v value) narrowed() value {
	if v.items == 0 {
		return v
	}
	v.recursive = false
	return v.each(func(w windows.Word) windows.Word {
		if folder, isAll := strings.CutSuffix(w.Text, "*"); isAll && (folder == "" || strings.HasSuffix(folder, "/")) {
			return w.With(folder).Plus(windows.Unknown())
		}
		return w
	})
}
