package shell

import (
	"regexp"
	"slices"
	"strings"
)

// alwaysReadOnly holds the programs that no argument makes write a file or run another.
var alwaysReadOnly = setOf(`: [ test true false echo pwd cd pushd popd dirs exit return break continue shift wait sleep read set unset
	export local declare typeset readonly type which whereis ls dir cat tac nl head tail wc cut tr rev paste join comm cmp diff fold
	fmt column expand seq expr grep egrep fgrep jq stat du df basename dirname realpath readlink strings od hexdump zcat more
	md5sum sha1sum sha256sum sha512sum shasum cksum whoami id groups uname arch nproc uptime free ps pgrep printenv locale tty cal`)

// readOnlyUnless holds, for programs that mostly read, the options that make them do more.
var readOnlyUnless = byName(map[string][]string{
	"sort":          {"-o", "--output", "--compress-program"},
	"tree":          {"-o", "-R"},
	"base64 base32": {"-o", "--output"},
	"less":          {"-o", "-O", "--log-file"},
	"rg":            {"--pre", "--hostname-bin"},
	"ag":            {"--pager"},
	"fd":            nil, // its -x is judged as a command of its own
	"file":          {"-C", "--compile"},
	"date":          {"-s", "--set"},
	"printf":        {"-v"},
	"yq":            {"-i", "--inplace", "-s", "--split-exp"},
})

var (
	findWriters = setOf("-delete -fprint -fprint0 -fprintf -fls")
	awkEffects  = regexp.MustCompile(`system|getline|@load|@include|printf?\b[^;}]*[>|]`)
	// versionReporters are known to do nothing else when asked for their version.
	versionReporters = setOf("python pip node npm git go cargo rustc ruby perl java gcc clang make docker")
)

func isReadOnly(c *Command) bool {
	if alwaysReadOnly[c.Name] {
		return true
	}
	if len(c.Args) == 1 && (c.Args[0] == "--version" || c.Name == "go" && c.Args[0] == "version") && versionReporters[family(c.Name)] {
		return true
	}
	if c.Name == "printf" && len(c.words) > 0 && !c.words[0].unknown {
		return !isOption(c.Args[0])
	}
	if slices.ContainsFunc(c.words, couldBeOption) {
		return false
	}
	use := fileUses[c.Name]
	if options, found := readOnlyUnless[c.Name]; found {
		return !split(c.words, use.valued).has(options...)
	}
	switch {
	case c.Name == "find":
		return !slices.ContainsFunc(c.Args, func(arg string) bool { return findWriters[arg] })
	case c.Name == "uniq" || c.Name == "xxd":
		return len(split(c.words, use.valued).operands) < 2 // a second is written
	case c.Name == "hostname":
		return len(split(c.words).operands) == 0
	case c.Name == "sed":
		return sedOnlyReads(split(c.words, use.valued))
	case awks[c.Name]:
		a := split(c.words, use.valued)
		return !a.has("-f", "-e", "-i", "-l", "-E", "-o", "-p", "-d", "--file", "--source", "--include", "--load", "--exec") &&
			!awkEffects.MatchString(a.operand(0))
	case c.Name == "git":
		return gitOnlyReads(c)
	}
	return false
}

func couldBeOption(w word) bool { return w.unknown && (w.splits || strings.HasPrefix(w.text, "$")) }

var (
	gitReaders = setOf(`status log diff show blame annotate grep shortlog describe rev-parse rev-list ls-files ls-tree cat-file
		merge-base name-rev show-ref for-each-ref diff-tree check-ignore count-objects whatchanged cherry version`)
	gitListOptions = setOf("-a -r -v -l -n --all --remotes --verbose --list --show-current --contains --merged --no-merged --sort --format")
)

func gitOnlyReads(c *Command) bool {
	global := splitLeading(c.words, globalOptions["git"])
	a := split(skip(global.operands, 1))
	switch subcommand := global.operand(0); subcommand {
	case "branch", "tag":
		return (len(a.operands) == 0 || a.has("-l", "--list", "--contains", "--merged", "--no-merged")) &&
			!slices.ContainsFunc(a.options, func(o option) bool { return !gitListOptions[o.name] })
	case "remote":
		return len(a.operands) == 0 || a.operand(0) == "get-url"
	case "stash", "worktree":
		return (a.operand(0) == "list" || a.operand(0) == "show") && !a.has("--output")
	case "reflog":
		return (len(a.operands) == 0 || a.operand(0) == "show") && !a.has("--output")
	case "config":
		return a.has("--get", "--get-all", "--get-regexp", "--list", "-l") || a.operand(0) == "get" || a.operand(0) == "list" ||
			len(a.options) == 0 && len(a.operands) == 1 && strings.Contains(a.operand(0), ".")
	default:
		return gitReaders[subcommand] && !a.has("--output", "--ext-diff", "--open-files-in-pager") && (subcommand != "grep" || !a.has("-O"))
	}
}

func sedOnlyReads(a arguments) bool {
	scripts := texts(a.values("-e", "--expression"))
	if len(scripts) == 0 {
		scripts = []string{a.operand(0)}
	}
	return !a.has("-i", "-I", "--in-place", "-f", "--file") && sedScriptOnlyReads(strings.Join(scripts, "\n"))
}

// sedScriptOnlyReads knows addresses, substitutions and the commands without arguments. Anything else may write or run.
func sedScriptOnlyReads(script string) bool {
	for script != "" {
		command := script[0]
		script = script[1:]
		switch {
		case command == '/':
			script = afterDelimiter(script, '/')
		case (command == 's' || command == 'y') && script != "":
			script = afterDelimiter(afterDelimiter(script[1:], script[0]), script[0])
			script = strings.TrimLeft(script, "giImMp0123456789")
		case strings.IndexByte("0123456789,$~+!;{} \t\nIpPdDnNgGhHxqQlz=", command) < 0:
			return false
		}
	}
	return true
}

// afterDelimiter gives "?", which is no command, if the delimiter never comes.
func afterDelimiter(script string, delimiter byte) string {
	for i := 0; i < len(script); i++ {
		switch script[i] {
		case '\\':
			i++
		case delimiter:
			return script[i+1:]
		}
	}
	return "?"
}
