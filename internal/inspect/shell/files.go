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
	hand // what is read is neither shown nor sent
)

func handIf(holds bool) access {
	if holds {
		return hand
	}
	return 0
}

// fileUse says which of a program's arguments are paths.
type fileUse struct {
	operands access // 0 if they are not paths
	copies   bool   // the other operands go to the last, or to the folder that one of writes names
	text     bool   // the first operand is a pattern, script or mode, unless one of textOptions gives it
	valued   set    // options whose value is no path
	reads    set    // options whose value is a file to read
	writes   set    // or to write
	picks    set    // options whose value is a glob for the files to read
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
	"ls dir tree du":                               {operands: look, valued: setOf("-I -L -P -d --ignore --exclude")},
	"cd pushd stat file readlink realpath":         {operands: look},
	"mkdir rmdir touch tee sponge truncate unlink": {operands: write, valued: setOf("-m -s -d -t")},
	"rimraf":                            {operands: write | tree},
	"rm shred trash del rd remove-item": {operands: write, recurses: recursive},
	"vi vim nvim ex nano emacs ed gzip gunzip": {operands: read | write},
	"dos2unix unix2dos crudini plistbuddy":     {operands: read | write},

	"head tail":                        {operands: read, valued: setOf("-n -c --lines --bytes")},
	"cut":                              {operands: read, valued: setOf("-d -f -c -b --delimiter --fields")},
	"diff":                             {operands: read, valued: setOf("-x -I -U --exclude"), recurses: recursive},
	"sort":                             {operands: read, valued: setOf("-k -t -S --key"), writes: setOf("-o --output")},
	"uniq":                             {operands: read, valued: setOf("-f -s -w")},
	"grep egrep fgrep":                 {operands: read, text: true, valued: grepValued, picks: setOf("--include"), reads: setOf("-f --file"), recurses: setOf("-r -R --recursive")},
	"rg ag ack":                        {operands: read | tree, text: true, valued: setOf("-e -g -t -T -m -A -B -C -r --regexp --glob --iglob --type"), picks: setOf("-g --glob --iglob"), reads: setOf("-f --file")},
	"fd":                               {operands: look, text: true, valued: setOf("-e -t -E -d")},
	"sed":                              {operands: read, text: true, valued: setOf("-e --expression"), reads: setOf("-f --file")},
	"awk gawk mawk nawk":               {operands: read, text: true, valued: setOf("-F -v -e -i"), reads: setOf("-f --file")},
	"jq yq":                            {operands: read, text: true, valued: setOf("--arg --argjson --indent"), reads: setOf("-f --from-file")},
	"sd":                               {operands: write, text: true},
	"unzip":                            {operands: read, valued: setOf("-x -P"), writes: setOf("-d")},
	"patch":                            {operands: write, valued: setOf("-p -d -F"), reads: setOf("-i --input"), writes: setOf("-o --output")},
	"chmod chown chgrp chattr chflags": {operands: write, text: true, recurses: setOf("-R --recursive")},
	"cp install copy":                  {operands: read, copies: true, valued: setOf("-m -o -g"), writes: setOf("-t --target-directory"), recurses: recursive},
	"ln":                               {operands: read, copies: true, writes: setOf("-t --target-directory")},
	"mv move":                          {operands: read | write | tree, copies: true, writes: setOf("-t --target-directory")},
	"tar":                              {operands: read | tree, valued: setOf("--exclude"), reads: setOf("-f --file -T --files-from"), writes: setOf("-C --directory")},
	"zip 7z":                           {operands: read | tree, valued: setOf("-x")},
})

// touchArguments notes the paths among a command's arguments.
func (r *reader) touchArguments(c *Command, s scope) {
	switch c.Name {
	case "git":
		r.git(c)
		if c.Subcommand() == "apply" {
			r.patch(s.stdin.text)
		}
	case "openssl":
		r.openssl(c)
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
		r.patch(joined(c.words).text + "\n" + s.stdin.text)
	case "patch":
		r.use(c, fileUses[c.Name])
		r.patch(s.stdin.text)
	default:
		if use, known := fileUses[c.Name]; known {
			r.use(c, use)
		} else {
			r.guess(c.words, read|handIf(ownsItsFiles(c))|writeIf(editsInPlace(c)))
		}
	}
}

func writeIf(holds bool) access {
	if holds {
		return write
	}
	return 0
}

// treeIfHidden takes what is unpacked or restored into a folder of settings, such as .claude, to replace all of it.
func treeIfHidden(folder word) access {
	if name := path.Base(folder.text); name[0] == '.' && strings.Trim(name, ".") != "" {
		return tree
	}
	return 0
}

// inPlaceArguments holds, for programs that mostly read their files, the arguments that make them edit those.
var inPlaceArguments = byName(map[string]set{
	"json":            setOf("-I"),
	"dasel":           setOf("put delete"),
	"plutil":          setOf("-insert -replace -remove"),
	"defaults":        setOf("write delete import"),
	"toml tomlq gsed": setOf("set -i"),
})

func editsInPlace(c *Command) bool {
	return slices.ContainsFunc(c.Args, func(arg string) bool { return inPlaceArguments[c.Name][arg] || arg == "--in-place" })
}

// withoutVariables drops jq's "--arg name value", whose two values no other option has.
func withoutVariables(args []word) (rest []word) {
	for i := 0; i < len(args); i++ {
		if args[i].text == "--arg" || args[i].text == "--argjson" {
			i += 2
		} else {
			rest = append(rest, args[i])
		}
	}
	return rest
}

// takesAwayMode is a mode that looks like an option.
var takesAwayMode = regexp.MustCompile(`^-[rwx]+$`)

func (r *reader) use(c *Command, use fileUse) {
	if use.operands == 0 {
		return
	}
	args := c.words
	switch c.Name {
	case "jq":
		args = withoutVariables(args)
	case "zip":
		if at := slices.Index(c.Args, "-x"); at >= 0 {
			args = args[:at] // all that follows is left out
		}
	case "chmod":
		use.text = !slices.ContainsFunc(c.Args, takesAwayMode.MatchString)
	}
	a := split(args, use.valued, use.reads, use.writes)
	how, operands := use.operands|handIf(hidesInput(c)), a.operands
	var folder word
	for _, o := range a.options {
		switch {
		case use.reads[o.name]:
			r.touch(o.value, read)
		case use.writes[o.name] && use.copies:
			folder = o.value
		case use.writes[o.name]:
			r.touch(o.value, write|treeIfHidden(o.value))
		case use.picks[o.name] && !strings.HasPrefix(o.value.text, "!"):
			r.touch(o.value, read|handIf(hidesInput(c)))
		case use.recurses[o.name]:
			how |= tree
		}
	}
	if use.text && !a.has(textOptions...) {
		operands = skip(operands, 1)
	}
	if (c.Name == "sed" || c.Name == "yq" || awks[c.Name]) && a.has("-i", "--in-place", "--inplace") {
		how |= write
	}
	switch last := len(operands) - 1; {
	case folder.text != "":
		r.copyFiles(operands, how, folder, true)
	case use.copies && last > 0:
		r.copyFiles(operands[:last], how, operands[last], false)
	default:
		r.touchAll(operands, how)
	}
}

func (r *reader) findRoots(c *Command) {
	how := look
	if slices.Contains(c.Args, "-delete") {
		how = write
		narrows := func(arg string) bool { return strings.HasSuffix(arg, "name") || strings.HasSuffix(arg, "path") }
		if !slices.ContainsFunc(c.Args, narrows) || soughtName(c.Args) == "*" {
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
	gitValued         = setOf("-m -e -S -G -b -B --message --grep --author --format --pretty --since --until --exclude")
	gitListing        = setOf("check-ignore ls-files status rm reset update-index")
	excludingPathspec = regexp.MustCompile(`^:?[!^]|^:\([^)]*exclude`)
	gitSummaries      = []string{"--stat", "--numstat", "--name-only", "--name-status", "--quiet"}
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
	case "checkout", "restore", "mv":
		for _, arg := range a.operands {
			if looksLikePath(arg.text) && !a.has("--staged") {
				r.touch(arg, write|treeIfHidden(arg))
			}
		}
	default:
		how := read
		if gitListing[subcommand] || (subcommand == "log" || a.has(gitSummaries...)) && !a.has("-p", "--patch") {
			how = look
		}
		if subcommand == "rm" && !a.has("--cached") {
			how = write
		}
		if subcommand == "grep" && !a.has("-e") {
			a.operands = skip(a.operands, 1)
		}
		for _, arg := range a.operands {
			name := arg.text[strings.IndexByte(arg.text, ':')+1:] // HEAD:path
			if looksLikePath(name) && !excludingPathspec.MatchString(arg.text) {
				r.touch(arg.with(name), how)
			}
		}
	}
	r.dir = dir
}

// passesOver holds options whose value a program excludes, matches or loads without showing it.
var passesOver = setOf("--exclude --ignore --ignore-pattern --env-file --message -m -k --jq --query --filter --format --template")

// dottedName is more likely a module, a test or a setting than a file, unless an option asks for it.
var dottedName = regexp.MustCompile(`^\w+(\.\w+)*\.(env|key)$`)

// guessArguments takes an unknown program to read what looks like a path, and to fetch what looks like a web address.
func (r *reader) guessArguments(args []word) { r.guess(args, read) }

func (r *reader) guess(args []word, usual access) {
	for i, arg := range args {
		text, option := arg.text, ""
		if i > 0 && !strings.Contains(args[i-1].text, "=") {
			option = args[i-1].text
		}
		if i > 0 && passesOver[args[i-1].text] {
			continue
		}
		if name, value, found := strings.Cut(text, "="); found && !hosts.HasScheme(text) {
			if option, text = name, value; passesOver[name] {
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
			r.touch(arg.with(text), usual|handIf(isOption(option) && settingOption.MatchString(option)))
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
	if strings.ContainsAny(file.text, "*?[") {
		if r.wildcards++; r.wildcards > MaxWildcards {
			r.exceed("paths with wildcards", MaxWildcards)
			return
		}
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
		r.line.Paths = append(r.line.Paths, Path{
			Name: name, Read: how&read != 0, Write: how&write != 0, Tree: how&tree != 0, Handed: how&hand != 0,
		})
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
