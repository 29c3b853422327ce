package shell

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/cepd/cepd/internal/inspect/filepaths"
	"github.com/cepd/cepd/internal/inspect/hosts"
)

// maxPathBytes is Linux's limit: a longer word opens nothing.
const maxPathBytes = 4096

// access is what a command does to a path.
type access uint8

const (
	look access = 1 << iota
	read
	write
	tree
)

// fileUse says which of a program's arguments are paths.
type fileUse struct {
	operands access // 0 if they are not paths
	last     access // of the last operand, if that differs
	text     bool   // the first operand is a pattern, script or mode, unless one of textOptions gives it
	valued   set    // options whose value is no path
	reads    set    // options whose value is a file to read
	writes   set    // or to write
	recurses set    // options that make it go through folders
}

var (
	awks        = setOf("awk gawk mawk nawk")
	textOptions = []string{"-e", "-f", "--regexp", "--expression", "--file", "--from-file", "--reference", "--files"}
	recursive   = setOf("-r -R -a --recursive --archive")
	grepValued  = setOf(`-e -m -A -B -C -d -D --regexp --max-count --include --exclude --exclude-dir --context --label
		--after-context --before-context`)
)

var fileUses = byName(map[string]fileUse{
	`echo printf : true false basename dirname which whereis export unset declare local readonly typeset set sleep seq expr tr
		kill pkill pgrep man help read printenv exit return venv virtualenv`: {},

	"cat tac nl wc less more bat strings od xxd hexdump base64 base32 rev comm cmp paste join fold column zcat md5sum sha1sum " +
		"sha256sum sha512sum shasum cksum get-content gc batcat view pr sdiff expand fmt shuf split iconv bzip2 xz": {operands: read},
	"ls dir tree du":                        {operands: look, valued: setOf("-I -L -P -d --ignore --exclude")},
	"cd pushd stat file readlink realpath":  {operands: look},
	"mkdir rmdir touch tee truncate unlink": {operands: write, valued: setOf("-m -s -d -t")},
	"rm shred del rd remove-item":           {operands: write, recurses: recursive},
	"vi vim nano emacs ed gzip gunzip":      {operands: read | write},

	"head tail":          {operands: read, valued: setOf("-n -c --lines --bytes")},
	"cut":                {operands: read, valued: setOf("-d -f -c -b --delimiter --fields")},
	"diff":               {operands: read, valued: setOf("-x -I -U --exclude"), recurses: recursive},
	"sort":               {operands: read, valued: setOf("-k -t -S --key"), writes: setOf("-o --output")},
	"uniq":               {operands: read, valued: setOf("-f -s -w")},
	"grep egrep fgrep":   {operands: read, text: true, valued: grepValued, reads: setOf("-f --file"), recurses: setOf("-r -R --recursive")},
	"rg ag ack":          {operands: read | tree, text: true, valued: setOf("-e -g -t -T -m -A -B -C -r --regexp --glob --iglob --type"), reads: setOf("-f --file")},
	"fd":                 {operands: look, text: true, valued: setOf("-e -t -E -d")},
	"sed":                {operands: read, text: true, valued: setOf("-e --expression"), reads: setOf("-f --file")},
	"awk gawk mawk nawk": {operands: read, text: true, valued: setOf("-F -v -e"), reads: setOf("-f --file")},
	"jq yq":              {operands: read, text: true, valued: setOf("--arg --argjson --indent"), reads: setOf("-f --from-file")},
	"chmod chown chgrp":  {operands: write, text: true, recurses: setOf("-R --recursive")},
	"cp install copy":    {operands: read, last: write, valued: setOf("-m"), writes: setOf("-t --target-directory"), recurses: recursive},
	"ln":                 {operands: read, last: write},
	"mv move":            {operands: read | write | tree, last: write, writes: setOf("-t --target-directory")},
	"tar":                {operands: read | tree, valued: setOf("--exclude"), reads: setOf("-f --file -T --files-from"), writes: setOf("-C --directory")},
	"zip 7z":             {operands: read | tree, valued: setOf("-x")},
})

// touchArguments notes the paths among a command's arguments.
func (r *reader) touchArguments(c *Command, s scope) {
	switch c.Name {
	case "git":
		r.git(c)
	case "find":
		r.findRoots(c)
	case "test", "[", "type":
		for _, arg := range c.words {
			if looksLikePath(arg.text) && c.Name == "type" {
				r.touch(arg, read) // on Windows it shows the file
			} else if looksLikePath(arg.text) {
				r.touch(arg, look)
			}
		}
	case "dd":
		for _, arg := range c.words {
			if name, found := strings.CutPrefix(arg.text, "if="); found {
				r.touch(arg.with(name), read)
			} else if name, found := strings.CutPrefix(arg.text, "of="); found {
				r.touch(arg.with(name), write)
			}
		}
	case "apply_patch":
		for _, name := range PatchedFiles(joined(c.words).text + "\n" + s.stdin.text) {
			r.touch(word{text: name}, write)
		}
	default:
		if use, known := fileUses[c.Name]; known {
			r.use(c, use)
		} else {
			r.guessArguments(c.words)
		}
	}
}

func (r *reader) use(c *Command, use fileUse) {
	if use.operands == 0 {
		return
	}
	a := split(c.words, use.valued, use.reads, use.writes)
	how, operands := use.operands, a.operands
	for _, o := range a.options {
		switch {
		case use.reads[o.name]:
			r.touch(o.value, read)
		case use.writes[o.name]:
			r.touch(o.value, write)
			use.last = 0
		case use.recurses[o.name]:
			how |= tree
		}
	}
	if use.text && !a.has(textOptions...) {
		operands = skip(operands, 1)
	}
	if (c.Name == "sed" || c.Name == "yq") && a.has("-i", "--in-place", "--inplace") {
		how |= write
	}
	if last := len(operands) - 1; use.last != 0 && last > 0 {
		r.touchAll(operands[:last], how)
		r.touch(operands[last], use.last)
		return
	}
	r.touchAll(operands, how)
}

func (r *reader) findRoots(c *Command) {
	how := look
	if slices.Contains(c.Args, "-delete") {
		how = write
		if !slices.ContainsFunc(c.Args, func(arg string) bool { return strings.HasSuffix(arg, "name") || strings.HasSuffix(arg, "path") }) {
			how |= tree
		}
	}
	for _, arg := range c.words {
		if arg.text == "-L" || arg.text == "-H" || arg.text == "-P" {
			continue
		}
		if isOption(arg.text) || arg.text == "(" || arg.text == "!" {
			break
		}
		r.touch(arg, how)
	}
}

var (
	gitValued  = setOf("-m -e -S -G -b -B --message --grep --author --format --pretty --since --until --exclude")
	gitListing = setOf("check-ignore ls-files status rm")
)

func (r *reader) git(c *Command) {
	global := splitLeading(c.words, globalOptions["git"])
	dir := r.dir
	for _, folder := range global.values("-C") {
		r.touch(folder, look)
		r.dir = filepaths.Join(r.dir, folder.text)
	}
	subcommand, a := global.operand(0), split(skip(global.operands, 1), gitValued)
	switch subcommand {
	case "clone", "fetch", "pull", "push", "ls-remote", "remote", "submodule":
		r.gitRemotes(c, subcommand, a)
	case "config", "branch", "tag":
	default:
		how := read
		if gitListing[subcommand] || subcommand == "log" && !a.has("-p", "--patch") {
			how = look
		}
		if subcommand == "grep" && !a.has("-e") {
			a.operands = skip(a.operands, 1)
		}
		for _, arg := range a.operands {
			name := arg.text[strings.IndexByte(arg.text, ':')+1:] // HEAD:path
			if looksLikePath(name) && !strings.HasPrefix(name, "!") {
				r.touch(arg.with(name), how)
			}
		}
	}
	r.dir = dir
}

// passesOver holds options whose value a program excludes, matches or loads without showing it.
var passesOver = setOf("--exclude --ignore --ignore-pattern --env-file --message -m -k")

// dottedName is more likely a module, a test or a setting than a file, unless an option asks for it.
var dottedName = regexp.MustCompile(`^\w+(\.\w+)*\.(env|key)$`)

// guessArguments takes an unknown program to read what looks like a path, and to fetch what looks like a web address.
func (r *reader) guessArguments(args []word) {
	for i, arg := range args {
		text := arg.text
		if i > 0 && passesOver[args[i-1].text] {
			continue
		}
		if name, value, found := strings.Cut(text, "="); found && !hosts.HasScheme(text) {
			if text = value; passesOver[name] {
				continue
			}
		}
		switch text = strings.TrimPrefix(text, "@"); {
		case strings.HasPrefix(text, "file:"):
			r.touch(arg.with(text), read)
		case hosts.HasScheme(text):
			if link := strings.TrimPrefix(text, "git+"); isFetchable(link) {
				r.reach(arg.with(link))
			}
		case text == arg.text && dottedName.MatchString(text) && (i == 0 || !isOption(args[i-1].text)):
		case len(text) > 2 && text[0] == '-' && filepaths.IsAbs(text[2:]): // -C/srv
			r.touch(arg.with(text[2:]), look)
		case !isOption(text) && looksLikePath(text):
			r.touch(arg.with(text), read)
		}
	}
}

func looksLikePath(text string) bool {
	if strings.ContainsAny(text, " \n") {
		return filepaths.IsAbs(text) && !strings.Contains(text, "\n")
	}
	return strings.ContainsAny(text, `/\.`) || strings.HasPrefix(text, "~") || strings.HasPrefix(text, "id_")
}

func (r *reader) touchAll(files []word, how access) {
	for _, file := range files {
		r.touch(file, how)
	}
}

func (r *reader) touch(file word, how access) {
	if file.text == "-" || file.text == "{}" || file.text == "$_" || file.text == substitutedFile || len(file.text) > maxPathBytes {
		return
	}
	if len(r.line.Paths) >= MaxWords {
		r.exceed("paths", MaxWords)
		return
	}
	if r.built += len(r.dir); r.built > maxTextBytes {
		r.exceed("bytes of expansions", maxTextBytes)
		return
	}
	name := filepaths.Join(r.dir, file.text)
	if how == look && strings.HasSuffix(name, "*") {
		name = path.Dir(name) // "ls .*" shows no more than "ls -a"
	}
	if name != "" && !isStandardStream(name) {
		r.line.Paths = append(r.line.Paths, Path{name, how&read != 0, how&write != 0, how&tree != 0})
	}
}

var patchHeaders = []string{"*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "}

// PatchedFiles gives the files that a patch in Codex's apply_patch format names.
func PatchedFiles(patch string) []string {
	var names []string
	for line := range strings.Lines(patch) {
		for _, header := range patchHeaders {
			if name, found := strings.CutPrefix(strings.TrimSpace(line), header); found {
				names = append(names, name)
			}
		}
	}
	return names
}
