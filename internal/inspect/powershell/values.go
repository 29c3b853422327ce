package powershell

import (
	"slices"
	"strings"

	"github.com/cepd/cepd/internal/inspect/windows"
)

// maxValues is how many items or possible values one expression is followed through.
const maxValues = 256

// value is what is known of an expression's result.
type value struct {
	words  []windows.Word // its items, or the values that it may have
	fields []parameter    // a hash table's

	typeName  string // it is this type, or an object of it
	isList    bool   // it was written as an array
	isBlock   bool   // it is a script block, and words are its output
	source    string // the local file that it is the text of, if so
	isSetUp   bool   // it is what a version manager prints for a shell to evaluate
	items     itemKind
	recursive bool // the files that it lists are all those below a folder
}

// itemKind says what the words of a value name, where they are more than text.
type itemKind uint8

const (
	files     itemKind = iota + 1
	processes          // by name, or "*" for all
	shadowCopies
)

func literal(text string) value { return single(windows.Word{Text: text}) }

func single(w windows.Word) value { return value{words: []windows.Word{w}} }

func unknown() value { return single(windows.Unknown()) }

// derived gives an unknown value that is made from others.
func derived(sources ...value) value {
	w := windows.Unknown()
	for _, source := range sources {
		w = w.Plus(source.origin())
	}
	return single(w)
}

// origin gives a word without text that has the origins of all the items.
func (v value) origin() (all windows.Word) {
	for _, w := range v.words {
		all = all.Plus(w.With(""))
	}
	return all
}

// word gives the value as PowerShell puts it in a string.
func (v value) word() windows.Word { return windows.Join(v.words, " ") }

// wordCost is counted for each item, beside its text.
const wordCost = 32

func (v value) size() int {
	size := wordCost * len(v.fields)
	for _, w := range v.words {
		size += wordCost + len(w.Text)
	}
	return size
}

func (v value) isEmpty() bool { return len(v.words) == 0 }

// and gives the items of both values.
func (v value) and(other value) value {
	switch {
	case v.isEmpty():
		return other
	case other.isEmpty():
		return v
	}
	all := value{words: slices.Concat(v.words, other.words), items: max(v.items, other.items), recursive: v.recursive || other.recursive}
	all.isList = v.isList || other.isList
	if len(all.words) > maxValues {
		all.words = append(all.words[:maxValues-1], derived(all).words...)
	}
	return all
}

// each gives the value with every item changed.
func (v value) each(change func(windows.Word) windows.Word) value {
	v.words = slices.Clone(v.words)
	for i, w := range v.words {
		v.words[i] = change(w)
	}
	return v
}

func (v value) guessed() value {
	return v.each(func(w windows.Word) windows.Word {
		w.Guessed = true
		return w
	})
}

// measured gives a number or a truth that depends on a value, but discloses nothing of it.
func measured() value { return unknown() }

// stream gives the value as a program gets it on its input.
func (v value) stream(open bool) windows.Stream {
	all := windows.Join(v.words, "\n")
	known := open && !v.isEmpty() && v.items == 0 && !strings.HasPrefix(all.Text, "$_")
	return windows.Stream{Word: all, Open: open, Known: known, Source: v.source}
}

// product gives each item of one value followed by each of another.
func (e *evaluator) product(heads, tails value) value {
	if heads.isEmpty() || tails.isEmpty() {
		return heads.and(tails)
	}
	out := value{recursive: heads.recursive || tails.recursive}
	for _, head := range heads.words {
		for _, tail := range tails.words {
			if len(out.words) == maxValues || !e.Spend(len(head.Text)+len(tail.Text)) {
				return out.and(derived(heads, tails))
			}
			out.words = append(out.words, head.Plus(tail))
		}
	}
	return out
}

func (e *evaluator) joinPaths(parts ...value) (out value) {
	for i, part := range parts {
		if i > 0 {
			out = out.each(func(w windows.Word) windows.Word { return windows.Inside(w, windows.Word{}) })
		}
		out = e.product(out, part)
	}
	return out
}
