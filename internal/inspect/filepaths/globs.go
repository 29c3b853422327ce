package filepaths

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Globs is a list of path globs.
//
// A glob that starts at a root, a drive or "~" is anchored there; any other fits at any depth,
// in any letter case. "**" stands for any number of folders, or none. An entry that starts
// with "!" is an exception, and the last entry that fits a path decides.
type Globs struct {
	globs    []glob
	segments int // of all globs, each once for every way to choose among its {alternatives}
}

type glob struct {
	segments []segment
	anchored bool
	except   bool
	needle   string // lower-case text that every literal path which fits contains
	pairs    pairs  // of the needle
}

type segment struct {
	text    string
	wild    bool
	needles []string // every name that fits contains one of them
}

func (s *segment) matches(name string) bool {
	return slices.ContainsFunc(s.needles, func(needle string) bool { return strings.Contains(name, needle) }) &&
		doublestar.MatchUnvalidated(s.text, name)
}

const wildcards = "*?[{"

// NewGlobs compiles a list. An anchored entry without wildcards, and any that ends in a slash,
// also fits all that lies inside it.
func NewGlobs(entries []string) *Globs {
	list := &Globs{}
	for _, entry := range entries {
		entry, except := strings.CutPrefix(entry, "!")
		text := Normal(entry)
		if text == "" {
			continue
		}
		g := glob{anchored: IsAbs(text), except: except}
		if strings.HasSuffix(entry, "/") || g.anchored && !strings.ContainsAny(text, wildcards) {
			text = strings.TrimSuffix(text, "/") + "/**"
		}
		if !g.anchored {
			text = "**/" + strings.ToLower(strings.TrimPrefix(text, "**/"))
		}
		for part := range strings.SplitSeq(text, "/") {
			g.segments = append(g.segments, segment{part, strings.ContainsAny(part, wildcards), needlesOf(part)})
			if literal := literalRun(part); len(literal) > len(g.needle) {
				g.needle = strings.ToLower(literal)
			}
		}
		g.pairs = pairsOf(g.needle)
		list.globs = append(list.globs, g)
		list.segments += len(g.segments) * (1 + len(text)/longGlob) * choices(text)
	}
	return list
}

// A glob counts once more for each so many bytes.
const longGlob = 128

// choices bounds the ways to read a glob's {alternatives}, each of which may be tried.
func choices(text string) int {
	const tooMany = 1 << 28
	ways := 1
	for _, group := range strings.Split(text, "{")[1:] {
		ways = min(ways*(1+strings.Count(group, ",")), tooMany)
	}
	return ways
}

// Work bounds that of Has, in the units that expressions are metered in.
func (l *Globs) Work(name string) int {
	const bytesPerPart, partWork, tooMany = 64, 4, 1 << 32
	parts := 1 + strings.Count(name, "/") + len(name)/bytesPerPart
	return 4*len(name) + partWork*parts*min(l.segments, tooMany)
}

// needlesOf gives a literal run for each way through a segment's braces, such as ".pem" and ".key" for "*.{pem,key}".
func needlesOf(part string) []string {
	const maxBraces = 2
	before, rest, _ := strings.Cut(part, "{")
	options, after, closed := strings.Cut(rest, "}")
	if !closed || strings.ContainsAny(options, "[{") || strings.LastIndex(before, "[") > strings.LastIndex(before, "]") ||
		strings.Count(after, "{") >= maxBraces {
		return []string{literalRun(part)}
	}
	var needles []string
	for choice := range strings.SplitSeq(options, ",") {
		needles = append(needles, needlesOf(before+choice+after)...)
	}
	return needles
}

// literalRun gives the longest text of a segment that is no wildcard, and lies before or after all its brackets and braces.
func literalRun(part string) (longest string) {
	if end := strings.IndexAny(part, "[{"); end >= 0 {
		part = part[:end] + "*" + part[strings.LastIndexAny(part, "[]{}")+1:]
	}
	for run := range strings.FieldsFuncSeq(part, func(r rune) bool { return r == '*' || r == '?' }) {
		if len(run) > len(longest) {
			longest = run
		}
	}
	return longest
}

// Has reports whether a normal path fits the list. A path that has wildcards
// of its own, as on a command line, fits if it could expand to one that does.
func (l *Globs) Has(name string) bool {
	if len(l.globs) == 0 {
		return false
	}
	forms := append(make([]form, 0, 5), newForm(name))
	for _, alias := range aliases(name) {
		forms = append(forms, newForm(alias))
	}
	for i := len(l.globs) - 1; i >= 0; i-- {
		g := &l.globs[i]
		for j := range forms {
			if f := &forms[j]; (g.anchored || j == 0) && (f.wild || g.pairs.within(&f.pairs)) && g.fits(f) {
				return !g.except
			}
		}
	}
	return false
}

// form is one way to write a path.
type form struct {
	text, lower string
	wild, abs   bool
	pairs       pairs // of lower

	parts, lowerParts []part // made on demand
}

func newForm(name string) form {
	f := form{text: name, lower: strings.ToLower(name), wild: strings.ContainsAny(name, "*?["), abs: IsAbs(name)}
	f.pairs = pairsOf(f.lower)
	return f
}

// pairs is a set of a text's adjacent bytes, hashed. It rules out most needles without a search.
type pairs [4]uint64

func pairsOf(text string) (p pairs) {
	for i := 1; i < len(text); i++ {
		bit := text[i-1]*31 + text[i]
		p[bit/64] |= 1 << (bit % 64)
	}
	return p
}

func (p *pairs) within(other *pairs) bool {
	return p[0]&^other[0]|p[1]&^other[1]|p[2]&^other[2]|p[3]&^other[3] == 0
}

// part is one name of a path, with what each glob would otherwise work out again.
type part struct {
	text  string
	wild  bool
	start string // what precedes the first wildcard
}

func (f *form) split(anyCase bool) []part {
	text, parts := f.text, &f.parts
	if anyCase {
		text, parts = f.lower, &f.lowerParts
	}
	if *parts == nil {
		*parts = make([]part, 0, strings.Count(text, "/")+1)
		for name := range strings.SplitSeq(text, "/") {
			p := part{text: name, wild: strings.ContainsAny(name, "*?[")}
			if p.wild {
				p.start = name[:strings.IndexAny(name, `*?[\`)]
			}
			*parts = append(*parts, p)
		}
	}
	return *parts
}

// anyUser stands for the name of the home folder. No normal path holds it.
const anyUser = "\x00*"

// aliases gives other anchored paths that may be the same file.
func aliases(name string) []string {
	if rest, found := strings.CutPrefix(name+"/", "~/"); found {
		return []string{
			path.Join("/root", rest), path.Join("/home", anyUser, rest), path.Join("/Users", anyUser, rest),
			path.Join("C:/users", anyUser, strings.ToLower(rest)),
		}
	}
	if strings.HasPrefix(name, "../../") { // it may well have reached the root
		for strings.HasPrefix(name, "../") {
			name = name[len("../"):]
		}
		if strings.HasPrefix(name, "*") { // but then it would name the folder that it is after
			return nil
		}
		return append(aliases("/"+name), "/"+name)
	}
	if !IsAbs(name) {
		return nil
	}
	if rest, found := strings.CutPrefix(name+"/", "/root/"); found {
		return []string{path.Join("~", rest)}
	}
	for _, homes := range []string{"/home/", "/Users/", "C:/users/"} {
		if rest, found := strings.CutPrefix(name, homes); found {
			_, rest, _ = strings.Cut(rest, "/")
			return []string{path.Join("~", rest)}
		}
	}
	if strings.HasPrefix(name, "/private/") { // macOS keeps /etc, /tmp and /var there
		return []string{name[len("/private"):]}
	}
	if drive, found := onDrive(name); found {
		return append(aliases(drive), drive)
	}
	return nil
}

func (g *glob) fits(f *form) bool {
	if !f.wild && !strings.Contains(f.lower, g.needle) || g.anchored && !f.abs {
		return false
	}
	parts := f.split(!g.anchored)
	if g.failsAtAnEnd(parts) {
		return false
	}
	// reached[i] says that the path so far can have used up i of the glob's segments.
	reached := append(make([]bool, 0, 16), make([]bool, len(g.segments)+1)...)
	reached[0] = true
	g.skipEmptyRuns(reached)
	for at := range parts {
		part := &parts[at]
		if part.text == "**" && g.anchored && !g.except && slices.Contains(reached, true) {
			return true
		}
		reached[len(g.segments)] = false
		for i, s := range slices.Backward(g.segments) {
			if s.text != "**" {
				reached[i+1] = reached[i+1] || reached[i] && g.segmentFits(i, part)
				reached[i] = false
			}
		}
		g.skipEmptyRuns(reached)
	}
	return reached[len(g.segments)]
}

// failsAtAnEnd turns most paths away cheaply: by the glob's first segments or, if it fits at any depth, its last.
func (g *glob) failsAtAnEnd(parts []part) bool {
	if !g.anchored {
		last := len(g.segments) - 1
		if g.segments[last].text != "**" {
			return !g.segmentFits(last, &parts[len(parts)-1])
		}
		for i := range parts {
			if g.segments[last-1].text == "**" || g.segmentFits(last-1, &parts[i]) {
				return false
			}
		}
		return true
	}
	for i := range min(len(parts), len(g.segments)) {
		if g.segments[i].text == "**" || parts[i].text == "**" {
			break
		}
		if !g.segmentFits(i, &parts[i]) {
			return true
		}
	}
	return false
}

func (g *glob) skipEmptyRuns(reached []bool) {
	for i, s := range g.segments {
		if reached[i] && s.text == "**" {
			reached[i+1] = true
		}
	}
}

// aimsAt tells ".e*" and "cred*" from "c*" and ".*rc", which fit a listed name only by chance.
func aimsAt(wildcard, name string) bool {
	star := strings.IndexByte(wildcard, '*')
	return star < 0 || star >= 4 || wildcard[0] == '.' && (star >= 2 || wildcard == ".*") ||
		2*(len(wildcard)-strings.Count(wildcard, "*")) > len(name)
}

func (g *glob) segmentFits(i int, p *part) bool {
	s, part := &g.segments[i], p.text
	if part == anyUser { // it is a user's name, and not a file that may lie at any depth
		return s.text == "*" || !g.except && i > 0 && g.segments[i-1].text != "**"
	}
	if s.text == part || s.wild && s.matches(part) {
		return true
	}
	if g.except || !p.wild || s.text == "" || !strings.HasPrefix(s.text, p.start) {
		return false
	}
	// "*" and "*.json" are everyday words that aim at no name in particular,
	// and a shell's wildcard does not stand for a leading dot.
	if part[0] == '*' && !g.anchored || s.text[0] == '.' && part[0] != '.' {
		return false
	}
	if !g.anchored && !aimsAt(part, s.text) {
		return false
	}
	if s.wild {
		return g.anchored && strings.Trim(part, "*") == ""
	}
	fits, _ := path.Match(strings.ReplaceAll(part, "[!", "[^"), s.text)
	return fits
}
