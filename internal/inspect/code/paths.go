package code

import (
	"slices"
	"strings"
)

// paths holds the variables that a program has set to a path.
type paths map[string]string

var (
	homes       = set("Path.home pathlib.Path.home os.homedir homedir process.env.HOME Dir.home")
	pathMakers  = set("join expanduser abspath resolve Path home homedir expand_path")
	pathReaders = set("read_text read_bytes open")
	pathWriters = set("write_text write_bytes unlink")
)

const maxPathBytes = 4096

func lastName(dotted string) string { return dotted[strings.LastIndexByte(dotted, '.')+1:] }

// assign reads what follows "name =".
func (p paths) assign(variable string, value []token) {
	delete(p, variable)
	if len(value) > 0 && (value[0].kind == literal || pathMakers[lastName(value[0].text)] || p[value[0].text] != "") {
		p[variable] = p.read(value)
	}
}

// read gives the path that an expression builds from literals, known variables and the home folder, or "".
func (p paths) read(tokens []token) string {
	var text strings.Builder
	depth, known, separator := 0, false, ""
	add := func(part string, isKnown bool) {
		text.WriteString(separator + part)
		known, separator = known || isKnown, "/"
	}
	tokens = tokens[:min(len(tokens), maxArgumentTokens)]
	for i, t := range tokens {
		switch {
		case t.is(".homedir"):
			add("~", true)
		case t.is("require") || i > 1 && tokens[i-2].is("require"):
		case t.is("("):
			depth++
		case depth == 0 && (t.is(",") || t.is(")") || t.is("\n") || t.is(";") || t.is("if") || t.is("%") || t.kind == name && t.text[0] == '.'):
			return keepIf(known, text.String())
		case t.is(")"):
			depth--
		case t.is("+"):
			separator = ""
		case t.kind == literal && t.text == "HOME" || t.kind == name && homes[t.text]:
			add("~", true)
		case t.kind == literal:
			add(t.text, true)
		case t.kind == name && p[t.text] != "":
			add(p[t.text], true)
		case t.kind == name && !slices.ContainsFunc(tokens[i+1:min(i+2, len(tokens))], opensArguments):
			add("$"+t.text, false)
		}
		if text.Len() > maxPathBytes {
			return ""
		}
	}
	return keepIf(known, text.String())
}

// notePath notes a path object, by what the rest of its statement does with it.
func (f *inspection) notePath(path string, statement []token) {
	for _, t := range statement[:min(len(statement), maxArgumentTokens)] {
		if t.is("\n") || t.is(";") || path == "" {
			break
		}
		if method := lastName(t.text); t.kind == name && (pathWriters[method] || pathReaders[method]) {
			f.Files = append(f.Files, File{path, pathWriters[method]})
			return
		}
	}
	f.noteNamed(path)
}

func (f *inspection) noteNamed(path string) {
	if path != "" {
		f.Named = append(f.Named, path)
	}
}

func opensArguments(t token) bool { return t.is("(") || t.is("[") }

func keepIf(holds bool, text string) string {
	if holds && !strings.Contains(text, "\n") {
		return text
	}
	return ""
}
