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
}

type segment struct {
	text string
	wild bool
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
			g.segments = append(g.segments, segment{part, strings.ContainsAny(part, wildcards)})
			if literal := literalRun(part); len(literal) > len(g.needle) {
				g.needle = strings.ToLower(literal)
			}
		}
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

// literalRun gives the first text of a segment that is no wildcard.
func literalRun(part string) string {
	part = strings.TrimLeft(part, "*?")
	if end := strings.IndexAny(part, wildcards); end >= 0 {
		return part[:end]
	}
	return part
}

// Has reports whether a normal path fits the list. A path that has wildcards
// of its own, as on a command line, fits if it could expand to one that does.
func (l *Globs) Has(name string) bool {
	if len(l.globs) == 0 {
		return false
	}
	forms := append(make([]form, 0, 4), newForm(name))
	for _, alias := range aliases(name) {
		forms = append(forms, newForm(alias))
	}
	for i := len(l.globs) - 1; i >= 0; i-- {
		g := &l.globs[i]
		for j := range forms {
			if (g.anchored || j == 0) && g.fits(&forms[j]) {
				return !g.except
			}
		}
	}
	return false
}

// form is one way to write a path.
type form struct {
	text, lower string
	wild        bool
}

func newForm(name string) form {
	return form{name, strings.ToLower(name), strings.ContainsAny(name, "*?[")}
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
	if !f.wild && !strings.Contains(f.lower, g.needle) || g.anchored && !IsAbs(f.text) {
		return false
	}
	text := f.lower
	if g.anchored {
		text = f.text
	}
	// reached[i] says that the path so far can have used up i of the glob's segments.
	reached := append(make([]bool, 0, 16), make([]bool, len(g.segments)+1)...)
	reached[0] = true
	g.skipEmptyRuns(reached)
	for part := range strings.SplitSeq(text, "/") {
		if part == "**" && g.anchored && !g.except && slices.Contains(reached, true) {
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

func (g *glob) segmentFits(i int, part string) bool {
	s := g.segments[i]
	if part == anyUser { // it is a user's name, and not a file that may lie at any depth
		return s.text == "*" || !g.except && i > 0 && g.segments[i-1].text != "**"
	}
	if s.text == part || s.wild && doublestar.MatchUnvalidated(s.text, part) {
		return true
	}
	if g.except || !strings.ContainsAny(part, "*?[") || s.text == "" {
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
