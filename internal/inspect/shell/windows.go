package shell

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/cepd/cepd/internal/inspect/batch"
	"github.com/cepd/cepd/internal/inspect/code"
	"github.com/cepd/cepd/internal/inspect/filepaths"
	"github.com/cepd/cepd/internal/inspect/hosts"
	"github.com/cepd/cepd/internal/inspect/powershell"
	"github.com/cepd/cepd/internal/inspect/windows"
)

// This file joins the readers of PowerShell and cmd to the reader of Bash, which judges their commands too.

// windowsScript reads a script in one of Windows's languages.
func (r *reader) windowsScript(language windows.Language, text string, s scope) {
	if r.bytes += len(text); r.bytes > MaxBytes {
		r.exceed("bytes", MaxBytes)
		return
	}
	w := &windowsReader{r: r, s: s}
	if language == windows.Cmd {
		batch.Read(text, w)
	} else {
		powershell.Read(text, w)
	}
	r.shown |= w.outputs &^ w.consumed
}

// windowsReader is the windows.Reader of one script.
type windowsReader struct {
	r *reader
	s scope

	// Output counts as kept only if it reaches a command or the environment, and is shown nowhere.
	outputs, consumed captureSet
}

func (w *windowsReader) Dir() string { return w.r.dir }

func (w *windowsReader) Variable(name string) windows.Word {
	name = strings.ToUpper(name)
	if folder, found := filepaths.WindowsFolder(name); found {
		return windows.Word{Text: folder}
	}
	values := w.r.lookUp(name)
	last := values[len(values)-1]
	last.captures = partOf(values)[0].captures
	return toWindows(last)
}

func (w *windowsReader) IsPlainSetting(text string) bool {
	_, isFolder := filepaths.WindowsFolder(text)
	return isFolder || harmlessVariables.MatchString(text)
}

func (w *windowsReader) Show(value windows.Word) { w.r.shown |= captureSet(value.Outputs) }

func (w *windowsReader) Unreadable(why string) {
	if !w.s.quiet && len(w.r.line.Commands) < MaxCommands {
		w.r.line.Commands = append(w.r.line.Commands, &Command{Unreadable: why})
	}
}

// stepBytes is counted for each step, beside the text that it builds.
const stepBytes = 128

func (w *windowsReader) Spend(bytes int) bool {
	if w.r.built += stepBytes + bytes; w.r.built > maxTextBytes {
		w.r.exceed("bytes of expansions", maxTextBytes)
	}
	return w.r.built <= maxTextBytes
}

func (w *windowsReader) SetVariable(name string, value windows.Word) {
	w.consumed |= captureSet(value.Outputs)
	setting := name + "=" + value.Text
	w.s.env = append(slices.Clip(w.s.env[max(0, len(w.s.env)-maxValues):]), setting)
	w.r.tampered = w.r.tampered || changesWhatRuns(setting)
	w.r.assign(name, []word{fromWindows(value)})
	if strings.HasSuffix(name, "_PROXY") && name != "NO_PROXY" {
		w.r.reach(fromWindows(value))
	}
}

func (w *windowsReader) Run(call windows.Call) windows.Stream {
	r, s := w.r, w.s
	from, downloads := r.mark(), r.downloads
	if call.Input.Open {
		in := call.Input
		s.stdin = stream{open: true, known: in.Known, text: in.Text, download: in.Download, fromFile: in.Source != "", source: in.Source}
	}
	written := r.redirectWindows(call, &s)
	opened := len(r.line.Paths)

	words := r.fromWindows(call.Words)
	var out stream
	if call.Meaning == nil {
		out = r.runOnWindows(words, s)
	} else if len(words) > 0 && r.enter(&s) {
		out = r.explained(words, call.Meaning, s)
	}
	noteText(r.line.Paths[from.paths:opened], out.text)
	if out.download = out.download || s.stdin.download || r.downloads > downloads; out.download {
		for _, name := range written {
			r.noteDownload(name)
		}
	}
	result := windows.Stream{Word: windows.Word{Text: out.text, Download: out.download}, Known: out.known}
	if out.fromFile {
		result.Source = out.source
	}
	if len(r.line.Commands) > from.commands {
		result.Outputs = uint64(w.trace(call, from))
	}
	return result
}

// trace notes what becomes of the outputs that a command was given, and gives the mark of its own.
func (w *windowsReader) trace(call windows.Call, from mark) captureSet {
	c, given := w.r.line.Commands[from.commands], captureSet(call.Input.Outputs)
	switch {
	case call.Meaning != nil && call.Meaning.Like == nil && call.Meaning.ReadOnly && len(call.Meaning.Starts) == 0 && len(call.Writes) == 0:
		return given // the script's own reader follows it further
	case takesSecret(c):
		w.consumed |= given
	default:
		w.r.shown |= given
		c.DumpsEnv = c.DumpsEnv || call.Input.Secret && !c.Network
	}
	w.consumed |= joined(c.words).captures // follow has marked those that are shown
	own := w.r.captured(from)
	w.outputs |= own
	return own
}

func (r *reader) redirectWindows(call windows.Call, s *scope) (written []string) {
	for _, file := range r.fromWindows(call.Reads) {
		s.stdin = stream{open: true, file: true, source: r.resolve(file.text), download: r.isDownload(file)}
		r.touch(file, read)
	}
	for _, file := range r.fromWindows(call.Writes) {
		if r.shown |= file.captures; !strings.EqualFold(file.text, "nul") {
			s.writes, written = true, append(written, r.resolve(file.text))
			r.spills++
			r.touch(file, write)
		}
	}
	return written
}

func fromWindows(w windows.Word) word {
	return word{text: w.Text, unknown: w.Unknown, guessed: w.Guessed, download: w.Download, secret: w.Secret, captures: captureSet(w.Outputs)}
}

func toWindows(w word) windows.Word {
	return windows.Word{Text: w.text, Unknown: w.unknown, Guessed: w.guessed, Download: w.download, Secret: w.secret, Outputs: uint64(w.captures)}
}

func (r *reader) fromWindows(list []windows.Word) (words []word) {
	for _, w := range list {
		if r.built += len(w.Text); r.built > maxTextBytes {
			r.exceed("bytes of expansions", maxTextBytes)
			break
		}
		words = r.appendWord(words, fromWindows(w))
	}
	return words
}

// runOnWindows runs a program as Windows finds it: also in the current folder, and without its ending.
func (r *reader) runOnWindows(words []word, s scope) stream {
	if len(words) == 0 {
		return stream{}
	}
	program := &words[0]
	program.text = strings.ReplaceAll(program.text, `\`, "/")
	isDownload := r.isDownload(*program) || r.isDownload(program.with(program.text+".exe")) || isRemoteCode(program.text)
	first := len(r.line.Commands)
	out := r.run(words, s)
	if len(r.line.Commands) == first {
		return out
	}
	c := r.line.Commands[first]
	if isDownload {
		c.Risk = RunsDownload
	}
	if path.Ext(program.text) == "" && !c.ReadOnly {
		for _, ending := range []string{".bat", ".cmd", ".ps1"} {
			c.Runs = append(c.Runs, r.resolve(program.text+ending))
		}
	} else if c.path == "" && scriptLanguage(program.text) != "" {
		c.Runs = append(c.Runs, r.resolve(program.text))
	}
	return out
}

// isRemoteCode holds for a web address, and for a share that Windows opens over the web.
func isRemoteCode(name string) bool {
	share, isShare := strings.CutPrefix(strings.ReplaceAll(strings.ToLower(name), `\`, "/"), "//")
	return hosts.HasScheme(name) && isFetchable(name) || isShare && (strings.Contains(share, "@") || strings.Contains(share, "/davwwwroot/"))
}

// windowsProgram reads a command if it is one of Windows's own programs, whatever shell starts it.
func (r *reader) windowsProgram(words []word, s scope) (out stream, found bool) {
	if !windows.IsProgram(words[0].text) {
		return stream{}, false
	}
	list := make([]windows.Word, len(words))
	for i, w := range words {
		list[i] = toWindows(w)
	}
	return r.explained(words, windows.Explain(list), s), true
}

// explained reads a command by its meaning. Until the line is finished, it stands there as the POSIX command that it is like.
func (r *reader) explained(words []word, m *windows.Meaning, s scope) (out stream) {
	written := newCommand(words)
	if strings.HasPrefix(filepaths.Normal(written.path), "C:/windows/system32/") {
		written.path = ""
	}
	c, first := written, len(r.line.Commands)
	if m.Like != nil {
		out = r.run(r.fromWindows(m.Like), s)
	}
	if len(r.line.Commands) > first {
		c = r.line.Commands[first]
		c.written, c.path = written, written.path
	} else {
		r.line.Commands = append(r.line.Commands, c)
		c.tampered, c.delegated = s.tampered || r.tampered, s.delegated
		c.Input, c.Env = s.stdin.text, s.env
		c.ReadOnly = m.ReadOnly && !s.writes
		if !m.ReadOnly || len(m.Starts) > 0 {
			r.shown |= joined(words).captures
		}
	}
	if plain := r.fromWindows(m.Plain); len(plain) > 0 {
		if c.plain = newCommand(plain); c.written == nil {
			c.alias, c.plain = c.plain, nil
		}
	}
	if words[0].unknown {
		c.Doubt = "its program is only known when it runs"
	}
	if words[0].download || c.path != "" && r.isDownload(words[0]) {
		c.Risk = RunsDownload
	}
	r.apply(m, c, s)

	wraps := len(m.Starts) > 0 || m.RunsText != ""
	harmless := c.path == "" && c.Unreadable == "" && c.Doubt == "" && c.Risk == "" && len(m.Writes)+len(m.Executes) == 0
	c.ReadOnly = c.ReadOnly && harmless && (!wraps || !c.tampered)
	c.passesOn = harmless && wraps && m.ReadOnly && m.Like == nil && !c.tampered
	return out
}

// apply adds what a command does beside what the POSIX command that it is like does.
func (r *reader) apply(m *windows.Meaning, c *Command, s scope) {
	r.touchAll(r.fromWindows(m.Looks), look)
	r.touchAll(r.fromWindows(m.Reads), read)
	r.touchAll(r.fromWindows(m.Writes), write)
	c.DumpsEnv = c.DumpsEnv || m.DumpsEnv || slices.ContainsFunc(m.Reads, isStoredSecret)
	if m.Unreadable != "" {
		c.cannotRead(m.Unreadable, s)
	}
	if m.Doubt != "" {
		c.Doubt = m.Doubt
	}
	if m.RunsDownload {
		c.Risk = RunsDownload
	}
	for _, file := range r.fromWindows(m.Executes) {
		if r.isDownload(file) || isRemoteCode(file.text) {
			c.Risk = RunsDownload
		}
		if !hosts.HasScheme(file.text) {
			r.touch(file, read)
			c.Runs = append(c.Runs, r.resolve(file.text))
		}
	}
	if m.RunsText != "" && s.stdin.known && !s.stdin.download {
		r.start(c, m.RunsText, []word{{text: s.stdin.text}}, s)
	} else if m.RunsText != "" {
		r.scriptFile(c, nil, s)
	}
	for _, start := range m.Starts {
		r.start(c, start.Language, r.fromWindows(start.Words), s)
	}
}

// isStoredSecret holds for the place in the registry of a variable with a secret's name.
func isStoredSecret(key windows.Word) bool {
	_, name, found := strings.Cut(key.Text, "/environment/")
	return found && strings.HasPrefix(key.Text, windows.RegistryRoot) && code.IsSecretName(strings.ToUpper(name))
}

// start reads the script or program that c starts.
func (r *reader) start(c *Command, language windows.Language, words []word, s scope) {
	script := joined(words)
	switch language {
	case "":
		r.runOnWindows(words, s)
	case windows.Bash:
		r.innerScript(c, script, s)
	default:
		if script.download {
			c.Risk = RunsDownload
		}
		if script.unknown && strings.HasPrefix(script.text, "$") && !strings.ContainsAny(script.text, ` =./\:`) {
			c.cannotRead("its script is only known when it runs", s)
			return
		}
		if script.unknown { // the outer shell has put in values, which may be secrets or well-known folders
			script.text = respell(script.text, language)
		}
		dir := r.dir
		r.windowsScript(language, script.text, s)
		r.dir = dir
	}
}

var unknownValue = regexp.MustCompile(`\$[A-Z][A-Z0-9_]*\b`)

// respell writes the secrets and folders that an outer shell put in a script as the script's own language names them.
func respell(script string, language windows.Language) string {
	return unknownValue.ReplaceAllStringFunc(script, func(variable string) string {
		name := variable[1:]
		switch _, isFolder := filepaths.WindowsFolder(name); {
		case !isFolder && !code.IsSecretName(name):
			return variable
		case language == windows.Cmd:
			return "%" + name + "%"
		}
		return "${env:" + name + "}"
	})
}

// restoreNames gives each command that was judged as a POSIX one its own name and arguments back.
func (r *reader) restoreNames() {
	for _, c := range r.line.Commands {
		if written := c.written; written != nil {
			like := *c
			like.path = ""
			c.Name, c.Args, c.words, c.alias = written.Name, written.Args, written.words, &like
		}
	}
}
