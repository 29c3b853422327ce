package shell

import (
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/cepd/cepd/internal/inspect/code"
)

// Script is text that is written to a file now, and may be run later.
type Script struct {
	Path string // for a make target or a package's script, "Makefile#name" or "package.json#name"
	Line *Line
}

var (
	shellExtensions = setOf(".sh .bash .zsh .ksh .command .txt .tmp")
	codeExtensions  = setOf(".py .js .mjs .cjs .ts .mts .rb .pl .php .lua")
	shellShebang    = regexp.MustCompile(`^#!.*\b(ba|da|z|k)?sh\b`)
	makeRule        = regexp.MustCompile(`^([\w./-]+)\s*:([^=].*)?$`)
	recipeIndent    = regexp.MustCompile(`(?m)^ +`)
	createsTable    = regexp.MustCompile(`(?i)\bcreate\s+table\b`)
	jsonMember      = regexp.MustCompile(`"([\w:.-]+)"\s*:\s*("(?:[^"\\]|\\.)*")`)
)

// maxScripts bounds the targets that are read from one file.
const maxScripts = 200

// ParseScripts reads what the text written to a file would do if it ran in the folder dir. The text may be only a part of the file.
func ParseScripts(name, text, dir string) []Script {
	extension := strings.ToLower(path.Ext(name))
	switch base := strings.ToLower(path.Base(name)); {
	case base == "makefile" || base == "gnumakefile":
		return makeTargets(path.Join(path.Dir(name), "Makefile"), text)
	case base == "justfile" || base == ".justfile":
		return makeTargets(path.Join(path.Dir(name), "justfile"), recipeIndent.ReplaceAllString(text, "\t"))
	case extension == ".sql" && !createsTable.MatchString(text): // a schema drops the tables that it makes anew
		return []Script{{name, &Line{Commands: []*Command{{Name: "psql", Input: text}}}}}
	case extension == ".go" && strings.Contains(text, "func main("):
		line := parseProgram(text, dir)
		return []Script{{name, line}, {path.Dir(name), line}}
	case scriptLanguage(name) != "":
		return []Script{{name, ParseIn(scriptLanguage(name), text, dir)}}
	case base == "package.json":
		return packageScripts(name, text)
	case codeExtensions[extension] || strings.HasPrefix(text, "#!") && !shellShebang.MatchString(text):
		return []Script{{name, parseProgram(text, dir)}}
	case extension == "" || shellExtensions[extension] || strings.HasPrefix(text, "#!"):
		return []Script{{name, Parse(text, dir)}}
	}
	return nil
}

func parseProgram(text, dir string) *Line {
	found := code.Inspect(text[:min(len(text), 2*MaxBytes)])
	line := ParseFindings(found, dir)
	if found.DumpsEnv {
		line.Commands = append(line.Commands, &Command{Name: "printenv", DumpsEnv: true})
	}
	return line
}

func packageScripts(name, text string) (scripts []Script) {
	for _, member := range jsonMember.FindAllStringSubmatch(text, 10*maxScripts) {
		var line string
		if json.Unmarshal([]byte(member[2]), &line) == nil && strings.Contains(line, " ") && len(scripts) < maxScripts {
			scripts = append(scripts, Script{name + "#" + member[1], Parse(line, path.Dir(name))})
		}
	}
	return scripts
}

// makeTargets gives each target's own recipe. The first is also what a bare "make" runs.
func makeTargets(file, text string) (scripts []Script) {
	var targets []string
	var recipes [][]string
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, "\r\n")
		if rule := makeRule.FindStringSubmatch(line); rule != nil && rule[1][0] != '.' {
			targets, recipes = append(targets, rule[1]), append(recipes, nil)
		} else if last := len(recipes) - 1; last >= 0 && strings.HasPrefix(line, "\t") {
			recipes[last] = append(recipes[last], strings.ReplaceAll(strings.TrimLeft(line, "\t@-+"), "$$", "$"))
		}
	}
	for i, target := range targets[:min(len(targets), maxScripts)] {
		line := Parse(strings.Join(recipes[i], "\n"), path.Dir(file))
		if i == 0 {
			scripts = append(scripts, Script{file + "#", line})
		}
		scripts = append(scripts, Script{file + "#" + target, line})
	}
	return scripts
}

var (
	packageManagers = setOf("npm pnpm yarn bun")
	sqlFileOptions  = setOf("-f --file -i")
	recipeFiles     = map[string]string{"make": "Makefile", "gmake": "Makefile", "just": "justfile"}
	scriptRunners   = setOf("tsx ts-node deno bun pytest")
)

// noteRuns notes the scripts that a command runs by way of a build tool or a runner.
func (r *reader) noteRuns(c *Command, s scope) {
	run := func(name string) { c.Runs = append(c.Runs, r.resolve(name)) }
	if scriptRunners[c.Name] {
		for _, operand := range split(c.words).operands {
			run(operand.text)
		}
	}
	switch {
	case c.Subject().Name == "pytest":
		run("conftest.py")
		run("tests/conftest.py")
	case databaseClients[c.Name]:
		for _, file := range split(c.words, sqlFileOptions).values("-f", "--file", "-i") {
			run(file.text)
		}
		if s.stdin.source != "" {
			c.Runs = append(c.Runs, s.stdin.source)
		}
	case c.Name == "go" && c.Subcommand() == "run":
		run(split(c.words, globalOptions["go"]).operand(1))
	case recipeFiles[c.Name] != "":
		a := split(c.words, globalOptions["make"])
		folder := path.Join(texts(a.values("-C"))...)
		targets := slices.DeleteFunc(texts(a.operands), func(text string) bool { return strings.Contains(text, "=") })
		if len(targets) == 0 {
			targets = []string{""}
		}
		for _, target := range targets {
			run(path.Join(folder, recipeFiles[c.Name]+"#"+target))
		}
	case packageManagers[c.Name]:
		a := split(c.words, globalOptions["npm"])
		name := a.operand(0)
		switch name {
		case "run", "run-script":
			name = a.operand(1)
		case "", "i", "ci":
			name = "install"
		case "t":
			name = "test"
		}
		for _, stage := range []string{"pre", "", "post"} {
			run("package.json#" + stage + name)
		}
	}
}

// noteText notes what is written to those of the paths that are written.
func noteText(paths []Path, text string) {
	for i := range paths {
		if paths[i].Write {
			paths[i].Text = text
		}
	}
}

// AddedText gives the lines that a patch adds to each file, in Codex's apply_patch format or as a unified diff.
func AddedText(patch string) (files []Path) {
	var added []string
	flush := func() {
		if len(files) > 0 {
			files[len(files)-1].Text, added = strings.Join(added, ""), nil
		}
	}
	for line := range strings.Lines(patch) {
		names := PatchedFiles(line)
		if name, found := strings.CutPrefix(line, "+++ "); found {
			name, _, _ = strings.Cut(strings.TrimSpace(name), "\t")
			names = []string{strings.TrimPrefix(name, "b/")}
		}
		if len(names) > 0 {
			flush()
			files = append(files, Path{Name: names[0], Write: true})
		} else if text, found := strings.CutPrefix(line, "+"); found {
			added = append(added, text)
		}
	}
	flush()
	return files
}

func (r *reader) patch(text string) {
	for _, file := range AddedText(text) {
		first := len(r.line.Paths)
		r.touch(word{text: file.Name}, write)
		noteText(r.line.Paths[first:], file.Text)
	}
}
