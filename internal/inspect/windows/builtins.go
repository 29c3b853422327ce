package windows

import (
	"slices"
	"strings"
)

// builtIns holds cmd's own commands, and the programs whose names mean something else outside Windows.
var builtIns = ByName(map[string]program{
	"del erase rd rmdir": {explain: deletes},
	"copy":               {explain: copies},
	"move":               {explain: func(a arguments) Meaning { return like("mv", a.operands) }},
	"ren rename":         {explain: func(a arguments) Meaning { return Rename(a.between(0, 1), a.between(1, 2)) }},
	"md mkdir":           {explain: func(a arguments) Meaning { return like("mkdir", a.operands) }},
	"mklink":             {explain: func(a arguments) Meaning { return like("ln -s", append(a.between(1, 2), a.between(0, 1)...)) }},
	"type more":          {explain: func(a arguments) Meaning { return like("cat", a.operands) }},
	"sort":               {"o", func(a arguments) Meaning { return sortLines(a.operands, a.values("o")) }},
	"dir tree":           {explain: func(a arguments) Meaning { return like("ls", a.operands) }},
	"cd chdir pushd":     {explain: changeFolder},
	"find":               {explain: func(a arguments) Meaning { return findText(a.without("c")) }},
	"where":              {"r", func(a arguments) Meaning { return like("which", a.operands) }},
	"ping tracert":       {"n l w i h", func(a arguments) Meaning { return like("ping", a.operands) }},
	"start":              {explain: start},
	"format":             {explain: func(arguments) Meaning { return Meaning{Like: Command("mkfs")} }},

	"cls color title pause ver vol popd exit goto shift setlocal endlocal timeout choice": {explain: reads},
})

// ExplainBuiltIn says what a command does in cmd, if its name is one of cmd's own, and gives nil otherwise.
func ExplainBuiltIn(words []Word) *Meaning {
	if name := strings.ToLower(words[0].Text); strings.ContainsAny(name, `/\`) && !strings.Contains(name, "system32") {
		return nil
	}
	return explainFrom(builtIns, words)
}

// IsBuiltIn reports whether ExplainBuiltIn knows a name, given in lower case.
func IsBuiltIn(name string) bool {
	_, found := builtIns[name]
	return found
}

func (a arguments) without(name string) arguments {
	a.switches = slices.DeleteFunc(slices.Clone(a.switches), func(s namedSwitch) bool { return s.name == name })
	return a
}

// Delete gives the command that deletes files, or whole folders.
func Delete(paths []Word, recursive bool) []Word {
	if recursive {
		return Command("rm -r", Operands(paths)...)
	}
	return Command("rm", Operands(paths)...)
}

func deletes(a arguments) Meaning {
	var paths []Word
	for _, operand := range a.operands {
		if strings.Contains(operand.Text, " ") { // it was quoted
			paths = append(paths, operand)
			continue
		}
		for name := range strings.FieldsFuncSeq(operand.Text, func(c rune) bool { return c == ',' || c == ';' }) {
			paths = append(paths, operand.With(name))
		}
	}
	return Meaning{Like: Delete(paths, a.has("s", "r"))}
}

func copies(a arguments) Meaning {
	var paths []Word
	for _, operand := range a.operands {
		for name := range strings.SplitSeq(operand.Text, "+") { // it appends one file to another
			if name != "" && !strings.EqualFold(name, "nul") {
				paths = append(paths, operand.With(name))
			}
		}
	}
	switch last := len(paths) - 1; {
	case last > 0 && strings.EqualFold(paths[last].Text, "con"):
		return like("cat", paths[:last])
	case last == 0 && len(a.operands) > 1:
		return like("tee", paths)
	case last == 0:
		paths = append(paths, Word{Text: "."})
	}
	if a.has("s", "e") {
		return like("cp -r", paths)
	}
	return like("cp", paths)
}

// Rename explains giving a file a new name in the folder where it lies.
func Rename(paths, names []Word) Meaning {
	if len(paths) == 0 || len(names) == 0 {
		return Meaning{Writes: paths}
	}
	folder := paths[0].Text[:strings.LastIndexAny(paths[0].Text, `/\`)+1]
	return like("mv", append(slices.Clone(paths), paths[0].With(folder).Plus(names[0])))
}

func sortLines(files, outputs []Word) Meaning {
	if len(outputs) > 0 {
		return Meaning{Reads: files, Writes: outputs}
	}
	return like("sort", files)
}

func changeFolder(a arguments) Meaning {
	if len(a.operands) == 0 {
		return Meaning{Like: Command("pwd")}
	}
	return like("cd", []Word{Join(a.operands, " ")})
}

// start has had its title taken off by the reader, which alone sees the quotes that mark one.
func start(a arguments) Meaning {
	args := a.all
	for len(args) > 0 && (args[0].Text == "" || oneSwitch.MatchString(args[0].Text)) {
		if strings.EqualFold(args[0].Text, "/d") && len(args) > 1 {
			args = args[1:]
		}
		args = args[1:]
	}
	if len(args) > 0 && !isLink(args[0]) {
		return runs(Cmd, commandLine(append(slices.Clone(args), Word{Text: "\t"})))
	}
	return Open(args)
}
