package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/cepd/cepd/internal/inspect/code"
)

const (
	maxValues    = 64       // that one word or variable is followed through
	maxTextBytes = 16 << 20 // that all expansions of a line may build
	wordBytes    = 32       // counted for each word built, beside its text
)

// word is an argument after expansion.
type word struct {
	text     string
	unknown  bool // part of it has a value that the line does not give
	guessed  bool // part of it is a value that the line gives, but might not hold by then
	splits   bool // such a part stands unquoted, so it may become several words
	download bool // part of it was fetched
	secret   bool // part of it is a variable with a secret's name
	optional bool // it is a variable from outside the line, for which the line gives a default

	captures captureSet // whose output it holds
}

func (w word) plus(next word) word {
	return word{
		w.text + next.text, w.unknown || next.unknown, w.guessed || next.guessed,
		w.splits || next.splits, w.download || next.download, w.secret || next.secret, false, w.captures | next.captures,
	}
}

func (w word) with(text string) word {
	w.text = text
	return w
}

func texts(words []word) []string {
	list := make([]string, len(words))
	for i, w := range words {
		list[i] = w.text
	}
	return list
}

// joined gives the words as one, the way eval and ssh put them together.
func joined(words []word) word {
	var all word
	for _, w := range words {
		all = all.plus(w.with(""))
	}
	return all.with(strings.Join(texts(words), " "))
}

// quoting says what a backslash means.
type quoting uint8

const (
	unquoted quoting = iota
	inQuotes
	inDocument
	verbatim
)

func (r *reader) appendWord(words []word, w word) []word {
	if r.words++; r.words > MaxWords {
		r.exceed("words", MaxWords)
		return words
	}
	return append(words, w)
}

func (r *reader) expandAll(list []*syntax.Word, s scope) []word {
	words := make([]word, 0, len(list))
	for _, w := range list {
		words = r.expand(words, w, s)
	}
	return words
}

// expand appends the words that w stands for. A variable with several values gives a word for each.
func (r *reader) expand(words []word, w *syntax.Word, s scope) []word {
	if w == nil || r.words > MaxWords {
		return words
	}
	if text := w.Lit(); text != "" && !strings.Contains(text, "{") {
		return r.appendWord(words, word{text: unescape(text, unquoted)})
	}
	w = &syntax.Word{Parts: w.Parts} // splitting changes it, and it may be read again
	if !r.splitBraces(w) {
		return r.fields(words, w, s)
	}
	count := 0
	for alternative, err := range expand.BracesSeq(nil, w) {
		if count++; err != nil || count > maxValues {
			if hasBraceList(w) {
				r.exceed("alternatives in braces", maxValues)
			}
			break // the rest of {1..1000} is more of the same
		}
		words = r.fields(words, alternative, s)
	}
	return words
}

func (r *reader) splitBraces(w *syntax.Word) bool {
	count := 0
	for _, part := range w.Parts {
		if lit, ok := part.(*syntax.Lit); ok {
			count += strings.Count(lit.Value, "{")
		}
	}
	if count > MaxDepth {
		r.exceed("braces in a word", MaxDepth)
		return false
	}
	return count > 0 && syntax.SplitBraces(w)
}

func hasBraceList(w *syntax.Word) bool {
	return slices.ContainsFunc(w.Parts, func(part syntax.WordPart) bool {
		braces, ok := part.(*syntax.BraceExp)
		return ok && !braces.Sequence
	})
}

func (r *reader) fields(words []word, w *syntax.Word, s scope) []word {
	for _, value := range r.join(w.Parts, unquoted, s) {
		// In a word of several parts the spaces may be quoted ones.
		words = r.appendFields(words, value, value.splits && len(w.Parts) == 1)
	}
	return words
}

func (r *reader) appendFields(words []word, value word, splits bool) []word {
	if !splits || !strings.ContainsAny(value.text, " \t\n") {
		return r.appendWord(words, value)
	}
	for field := range strings.FieldsSeq(value.text) {
		words = r.appendWord(words, value.with(field))
	}
	return words
}

// join gives the values, one at least, that the parts of a word can have together.
func (r *reader) join(parts []syntax.WordPart, q quoting, s scope) []word {
	if len(parts) == 0 {
		return []word{{}}
	}
	values := r.part(parts[0], q, s)
	for _, part := range parts[1:] {
		values = r.product(values, r.part(part, q, s))
	}
	return values
}

func (r *reader) product(heads, tails []word) []word {
	if r.built += len(heads) * len(tails) * wordBytes; r.built > maxTextBytes {
		r.exceed("bytes of expansions", maxTextBytes)
		return heads[:1]
	}
	var values []word
	for _, head := range heads {
		for _, tail := range tails {
			if r.built += len(head.text) + len(tail.text); r.built > maxTextBytes {
				r.exceed("bytes of expansions", maxTextBytes)
				return heads[:1]
			}
			if len(values) == maxValues {
				return append(values, partOf(slices.Concat(heads, tails))...)
			}
			values = append(values, head.plus(tail))
		}
	}
	return values
}

func (r *reader) part(part syntax.WordPart, q quoting, s scope) []word {
	switch p := part.(type) {
	case *syntax.Lit:
		return []word{{text: unescape(p.Value, q)}}
	case *syntax.SglQuoted:
		if p.Dollar {
			text, _, _ := strings.Cut(decodeEscapes(p.Value), "\x00")
			return []word{{text: text}}
		}
		return []word{{text: p.Value}}
	case *syntax.DblQuoted:
		return r.join(p.Parts, inQuotes, s)
	case *syntax.ExtGlob:
		return []word{{text: "*"}}
	}
	values := []word{{text: "$_", unknown: true}}
	if !r.enter(&s) {
		return values
	}
	s.writes = false
	switch p := part.(type) {
	case *syntax.ParamExp:
		values = r.parameter(p, s)
	case *syntax.CmdSubst:
		from := r.mark()
		out := r.subshell(p.Stmts, s)
		if values[0].download = out.download; out.known {
			text := strings.TrimRight(out.text, "\n")
			values[0] = word{text: text, guessed: true, unknown: strings.Contains(text, "$"), download: out.download}
		} else if out.found != "" {
			values[0] = word{text: "./" + out.found, guessed: true}
		}
		values[0].captures = r.captured(from)
	case *syntax.ProcSubst:
		if p.Op == syntax.CmdOut {
			s.stdin = stream{open: true, download: r.downloads > 0}
		}
		return []word{{text: substitutedFile, download: r.subshell(p.Stmts, s).download}}
	default:
		r.inside(part, s)
	}
	for i := range values {
		values[i].splits = q == unquoted && (values[i].unknown || values[i].guessed)
	}
	return values
}

// substitutedFile is the name that Bash gives to <(command).
const substitutedFile = "/dev/fd/63"

func (r *reader) parameter(p *syntax.ParamExp, s scope) []word {
	if p.Param == nil || p.Excl || p.Length || p.Slice != nil || p.Repl != nil || p.Index != nil {
		r.inside(p, s)
		if p.Param == nil || p.Length {
			return []word{{text: "$_", unknown: true}}
		}
		return partOf(r.lookUp(p.Param.Value))
	}
	values := r.lookUp(p.Param.Value)
	if p.Exp == nil || p.Exp.Word == nil {
		return values
	}
	operand := r.join(p.Exp.Word.Parts, unquoted, s)
	switch p.Exp.Op {
	case syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull:
		for i := range operand {
			operand[i].guessed = true
		}
		values[0].optional = len(r.variables[p.Param.Value]) == 0 && operand[0].text != ""
		return append(operand, values...)
	case syntax.AlternateUnset, syntax.AlternateUnsetOrNull:
		return partOf(operand)
	}
	return partOf(values)
}

// partOf gives a value that is cut out of others.
func partOf(values []word) []word {
	part := word{text: "$_", unknown: true}
	for _, value := range values {
		part.captures |= value.captures
	}
	return []word{part}
}

// lookUp gives a fresh list of a variable's values.
func (r *reader) lookUp(name string) []word {
	if values := r.variables[name]; len(values) > 0 {
		return slices.Clone(values)
	}
	switch name {
	case "HOME":
		return []word{{text: "~"}}
	case "PWD":
		return []word{{text: path.Clean(r.dir)}}
	}
	return []word{{text: "$" + name, unknown: true, secret: code.IsSecretName(name)}}
}

// assign adds to a variable's values rather than replacing them, since the assignment may not be reached.
func (r *reader) assign(name string, values []word) {
	if r.variables == nil {
		r.variables = map[string][]word{}
	}
	for _, value := range values {
		if value.guessed = true; len(r.variables[name]) < maxValues {
			r.variables[name] = append(r.variables[name], value)
		} else {
			r.variables[name][maxValues-1] = word{text: "$" + name, unknown: true}
		}
	}
}

func unescape(text string, q quoting) string {
	if q == verbatim || !strings.Contains(text, `\`) || q == unquoted && isWindowsPath(text) {
		return text
	}
	var b strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) {
			next := text[i+1]
			if q == unquoted || next == '$' || next == '`' || next == '\\' || next == '"' && q == inQuotes {
				i++
			}
		}
		b.WriteByte(text[i])
	}
	return b.String()
}

// isWindowsPath spares backslashes that were meant for a Windows shell.
func isWindowsPath(text string) bool {
	return len(text) > 2 && text[1:3] == `:\` || strings.HasPrefix(text, `\\.\`) || strings.HasPrefix(text, `\\?\`)
}

// decodeEscapes reads \n, \x72 and the like.
func decodeEscapes(text string) string {
	decoded, _, err := expand.Format(&expand.Config{}, text, nil)
	if err != nil {
		return text
	}
	return decoded
}
