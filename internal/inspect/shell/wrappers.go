package shell

import (
	"slices"
	"strings"

	"github.com/cepd/cepd/internal/inspect/filepaths"
)

// wrapper is a program that runs the command in its arguments.
type wrapper struct {
	valued   set  // its options that take a value
	operands int  // how many of its own come before the command
	acts     bool // it does something itself, so it is not read-only
	runner   bool // it runs the command elsewhere, or from a project's own tools
	joins    bool // it hands its arguments to a shell as one text
	script   set  // its options whose value it hands to a shell
}

var wrappers = byName(map[string]wrapper{
	"nohup setsid builtin busybox toybox caffeinate unbuffer chronic noglob": {},

	"command":    {},
	"exec":       {valued: setOf("-a")},
	"env":        {valued: setOf("-u --unset -C --chdir -P -a --argv0 -S --split-string")},
	"time":       {valued: setOf("-f --format -o --output")},
	"nice":       {valued: setOf("-n --adjustment")},
	"ionice":     {valued: setOf("-c --class -n --classdata")},
	"stdbuf":     {valued: setOf("-i -o -e --input --output --error")},
	"watch":      {valued: setOf("-n --interval"), joins: true},
	"xargs":      {valued: setOf("-a -d -E -I -J -L -n -P -s --arg-file --delimiter --max-args --max-procs --max-chars")},
	"parallel":   {valued: setOf("-j -n -N -a -S -I --jobs"), joins: true, acts: true},
	"flock":      {valued: setOf("-w -E --timeout --wait"), operands: 1, acts: true, script: setOf("-c --command")},
	"script":     {operands: 1, acts: true, script: setOf("-c --command")},
	"chroot":     {valued: setOf("--userspec --groups"), operands: 1, acts: true},
	"su runuser": {valued: setOf("-s -g -u --shell"), operands: 1, acts: true, script: setOf("-c --command")},

	"timeout gtimeout":      {valued: setOf("-s --signal -k --kill-after"), operands: 1},
	"taskset chrt":          {operands: 1},
	"sudo doas pkexec run0": {valued: setOf("-u -g -h -p -C -D -R -T -U -r -t --user --group --chdir"), acts: true},
	"strace ltrace":         {valued: setOf("-e -o -p -s -u -E"), acts: true},
	"sshpass":               {valued: setOf("-p -f -d"), acts: true},
	"xvfb-run":              {valued: setOf("-s -n -e -f --server-args"), acts: true},

	"unshare nsenter fakeroot valgrind proxychains proxychains4 torsocks systemd-run firejail setpriv prlimit": {acts: true},

	"npx bunx uvx": {valued: setOf("-p --package --from --with --python"), runner: true, script: setOf("-c --call")},
	"ssh":          {valued: sshValued, operands: 1, runner: true, joins: true},
})

var (
	projectRunner = wrapper{runner: true, valued: setOf("-n --name -p --prefix --with --python --project --directory --package --group --extra --env-file")}
	container     = wrapper{runner: true, operands: 1, valued: setOf(`-e -u -w -v -p -c -n -l -h -m --env --user --workdir --volume --publish
		--name --network --env-file --mount --platform --entrypoint --container --namespace --label --memory --cpus
		--context --kubeconfig --pid --ipc --net --userns --cap-add --cap-drop --device --security-opt --restart --add-host --gpus
		--hostname --shm-size --tmpfs --pull --index`)}

	// subcommandWrappers wrap a command only under one subcommand.
	subcommandWrappers = map[[2]string]wrapper{
		{"uv", "run"}: projectRunner, {"poetry", "run"}: projectRunner, {"pipenv", "run"}: projectRunner, {"pdm", "run"}: projectRunner,
		{"pipx", "run"}: projectRunner, {"conda", "run"}: projectRunner, {"micromamba", "run"}: projectRunner,
		{"bundle", "exec"}: projectRunner, {"npm", "exec"}: projectRunner, {"pnpm", "exec"}: projectRunner, {"yarn", "exec"}: projectRunner,
		{"docker", "exec"}: container, {"docker", "run"}: container, {"podman", "exec"}: container, {"podman", "run"}: container,
		{"docker-compose", "exec"}: container, {"docker-compose", "run"}: container, {"kubectl", "exec"}: container, {"oc", "exec"}: container,
		{"pnpm", "dlx"}: projectRunner, {"yarn", "dlx"}: projectRunner,
		{"doppler", "run"}: projectRunner, {"op", "run"}: projectRunner, {"dotenvx", "run"}: {runner: true, valued: setOf("-f -e --env-file")},
		{"aws-vault", "exec"}: {runner: true, operands: 1},
	}
)

// unwrap reads the commands or code that c runs. If wraps is set, that is all c does with its arguments.
func (r *reader) unwrap(c *Command, s scope) (out stream, readOnly, wraps bool) {
	if w, found := wrappers[c.Name]; found {
		return r.wrapped(c, w, c.words, s)
	}
	if shells[c.Name] {
		return stream{}, r.shell(c, s), true
	}
	switch c.Name {
	case "eval":
		r.innerScript(c, joined(c.words), s)
		return stream{}, false, true
	case "trap":
		if a := splitLeading(c.words); len(a.operands) > 1 && a.operand(0) != "-" {
			r.innerScript(c, a.operands[0], s)
		}
		return stream{}, true, true
	case "alias":
		for _, definition := range c.words {
			if _, body, found := strings.Cut(definition.text, "="); found {
				r.innerScript(c, definition.with(body), s)
			}
		}
		return stream{}, false, true
	case "source", ".":
		r.scriptFile(c, c.words, s)
		return stream{}, false, true
	case "find", "fd":
		r.executions(c, s)
	case "git":
		r.gitSettings(c, s)
	case "tmux", "screen":
		r.terminal(c, s)
	}
	if globals, found := globalOptions[c.Name]; found {
		a := splitLeading(c.words, globals)
		if (c.Name == "docker" || c.Name == "podman") && (a.operand(0) == "compose" || a.operand(0) == "container") {
			a = splitLeading(a.operands[1:], globals)
		}
		if w, found := subcommandWrappers[[2]string{c.Name, a.operand(0)}]; found {
			return r.wrapped(c, w, a.operands[1:], s)
		}
	}
	return stream{}, false, r.interpret(c, s)
}

func (r *reader) wrapped(c *Command, w wrapper, args []word, s scope) (out stream, readOnly, wraps bool) {
	a := splitLeading(args, w.valued, w.script)
	inner := a.operands
	if w.operands > 0 { // options may follow its own operands too
		rest := splitLeading(skip(inner, w.operands), w.valued, w.script)
		a.options, inner = append(a.options, rest.options...), rest.operands
	}
	s.delegated = s.delegated || w.runner
	readOnly = !w.acts && !w.runner
	for _, o := range a.options {
		if w.script[o.name] {
			r.innerScript(c, o.value, s)
		}
	}
	switch c.Name {
	case "command":
		if a.has("-v", "-V") {
			return stream{known: len(inner) == 1, text: located(a.operand(0))}, true, true
		}
	case "env":
		for len(inner) > 0 && (inner[0].text == "-" || strings.Contains(inner[0].text, "=") || holdsSettings(inner)) {
			if holdsSettings(inner) {
				c.Doubt = "its settings are only known when it runs"
			}
			s.env = append(slices.Clip(s.env), inner[0].text)
			s.tampered, inner = s.tampered || changesWhatRuns(inner[0].text), inner[1:]
		}
		for _, folder := range a.values("-C", "--chdir") {
			defer func(dir string) { r.dir = dir }(r.dir)
			r.touch(folder, look)
			r.dir = filepaths.Join(r.dir, folder.text)
		}
		if script := a.values("-S", "--split-string"); len(script) > 0 {
			inner, w.joins = append(script, inner...), true
		}
		c.DumpsEnv = len(inner) == 0 && !a.has("-i", "--help", "--version")
	case "time":
		for _, file := range a.values("-o", "--output") {
			r.touch(file, write)
			readOnly = false
		}
	case "xargs":
		for _, file := range a.values("-a", "--arg-file") {
			r.touch(file, read)
		}
		inner, s.stdin = r.withInput(inner, a, s.stdin), stream{}
	case "ssh":
		r.contact(c)
	case "docker", "podman", "docker-compose", "kubectl", "oc":
		for _, volume := range a.values("-v", "--volume") {
			source, _, _ := strings.Cut(volume.text, ":")
			r.touch(volume.with(source), look)
		}
		defer r.markContained(c, a, r.mark())
	}
	if w.joins && len(inner) > 0 {
		r.innerScript(c, joined(inner), s)
		return stream{}, readOnly, true
	}
	return r.run(inner, s), readOnly, true
}

// holdsSettings reports whether env's first word is like the one in "env $(xargs < .env) make".
func holdsSettings(words []word) bool {
	return len(words) > 1 && words[0].text == "$_" && words[0].captures != 0 && !words[0].download
}

// withInput gives xargs's command with what it reads put in place.
func (r *reader) withInput(command []word, a arguments, stdin stream) []word {
	if len(command) == 0 {
		return nil
	}
	input := word{text: "$_", unknown: true, download: stdin.download}
	if stdin.known {
		input = word{text: strings.TrimSpace(stdin.text), guessed: true}
	} else if stdin.found != "" {
		input = word{text: "./" + stdin.found, guessed: true}
	}
	marks := a.values("-I", "-J")
	if a.has("-i", "--replace") {
		marks = append(marks, word{text: "{}"})
	}
	command = slices.Clone(command)
	if len(marks) == 0 || marks[0].text == "" {
		for field := range strings.FieldsSeq(input.text) {
			command = r.appendWord(command, input.with(field))
		}
		return command
	}
	for i, w := range command {
		if before, after, found := strings.Cut(w.text, marks[0].text); found {
			command[i] = r.product([]word{w.with(before)}, []word{input.plus(word{text: after})})[0]
		}
	}
	return command
}

var executeOptions = map[string]set{
	"find": setOf("-exec -execdir -ok -okdir"),
	"fd":   setOf("-x -X --exec --exec-batch"),
}

// executions reads the commands in "find -exec command ;".
func (r *reader) executions(c *Command, s scope) {
	name := soughtName(c.Args)
	for i := 0; i < len(c.words); i++ {
		if !executeOptions[c.Name][c.Args[i]] {
			continue
		}
		start := i + 1
		for i < len(c.words) && c.Args[i] != ";" && (c.Args[i] != "+" || c.Args[i-1] != "{}") {
			i++
		}
		inner := slices.Clone(c.words[start:i])
		for j := 1; j < len(inner) && name != ""; j++ {
			if inner[j].text == "{}" {
				inner[j].text = "./" + name
			}
		}
		r.run(inner, s)
	}
}

// soughtName gives what find's first -name asks for, unless it is negated.
func soughtName(args []string) string {
	at := slices.IndexFunc(args, func(arg string) bool { return arg == "-name" || arg == "-iname" })
	if at < 0 || at+1 == len(args) || at > 0 && (args[at-1] == "!" || args[at-1] == "-not") || slices.Contains(args, "-prune") {
		return ""
	}
	return args[at+1]
}

var harmlessGitSettings = []string{"color.", "user.", "core.quotepath", "core.autocrlf", "advice.", "log.", "safe.directory", "init.", "commit.gpgsign"}

// gitSettings notes "git -c name=value", by which git can be made to run anything, and "git submodule foreach".
func (r *reader) gitSettings(c *Command, s scope) {
	a := splitLeading(c.words, globalOptions["git"])
	c.tampered = c.tampered || a.has("--exec-path", "--config-env")
	for _, setting := range a.values("-c") {
		name := strings.ToLower(setting.text)
		if strings.HasPrefix(name, "alias.") {
			c.cannotRead("it defines a git alias", s)
		}
		harmless := slices.ContainsFunc(harmlessGitSettings, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
		c.tampered = c.tampered || !harmless && name != "core.pager=cat"
	}
	s.delegated = true
	switch a.operand(0) + " " + a.operand(1) {
	case "submodule foreach", "bisect run":
		r.innerScript(c, joined(splitLeading(a.operands[2:]).operands), s)
	}
	if a.operand(0) == "rebase" {
		for _, script := range split(a.operands, setOf("-x --exec")).values("-x", "--exec") {
			r.innerScript(c, script, s)
		}
	}
}

var codeVariables = setOf(`PATH BASH_ENV ENV IFS SHELLOPTS PS4 PROMPT_COMMAND PAGER MANPAGER EDITOR VISUAL LESSOPEN LESSCLOSE
	LD_PRELOAD LD_AUDIT LD_LIBRARY_PATH DYLD_INSERT_LIBRARIES DYLD_LIBRARY_PATH RIPGREP_CONFIG_PATH PERL5OPT RUBYOPT
	GIT_PAGER GIT_EDITOR GIT_EXTERNAL_DIFF GIT_SSH GIT_SSH_COMMAND GIT_ASKPASS GIT_EXEC_PATH`)

// changesWhatRuns reports whether setting a variable, given as NAME or NAME=value, can make a harmless program run other code.
func changesWhatRuns(setting string) bool {
	variable, value, _ := strings.Cut(setting, "=")
	if variable == "NODE_OPTIONS" { // it mostly sets a memory limit
		return !strings.HasPrefix(value, "--max") || strings.ContainsAny(value, " \t$")
	}
	return codeVariables[variable] || strings.HasPrefix(variable, "GIT_CONFIG")
}
