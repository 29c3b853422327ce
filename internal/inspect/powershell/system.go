package powershell

import (
	"regexp"
	"slices"
	"strings"

	"github.com/cepd/cepd/internal/inspect/windows"
)

func webRequest(c *invocation) {
	request := windows.Fetch(c.get("uri").words, c.get("outfile").words)
	add := func(option string, v value) {
		if !v.isEmpty() {
			request = append(request, windows.Word{Text: option}, v.word())
		}
	}
	add("-X", c.get("method").each(func(w windows.Word) windows.Word { return w.With(strings.ToUpper(w.Text)) }))
	add("--data-raw", c.get("body").and(c.input))
	add("-H", c.get("headers", "token", "credential"))
	add("-T", c.get("infile"))
	add("-x", c.get("proxy"))
	for _, field := range c.get("form").fields {
		if field.value.items == files {
			add("-T", field.value)
		} else {
			add("--form-string", field.value)
		}
	}
	c.meaning.Like = request
}

func bitsTransfer(c *invocation) {
	source, destination := c.get("source"), c.get("destination")
	switch {
	case c.is("transfertype", "upload"):
		c.meaning.Like = windows.Command("curl -T", source.word(), destination.word())
	case destination.isEmpty():
		c.like("curl -O", source.words...)
	default:
		c.meaning.Like = windows.Fetch(source.words, destination.words)
	}
}

func testConnection(c *invocation) {
	if host := c.get("computername", "targetname"); c.has("port") {
		c.like("nc -z", host.word(), c.get("port").word())
	} else {
		c.like("ping", host.words...)
	}
	c.gives(measured())
}

func sendMail(c *invocation) {
	c.like("nc", c.get("smtpserver").word(), c.get("port").or(literal("25")).word())
	c.meaning.Reads = c.get("attachments").words
}

func invokeExpression(c *invocation) {
	script := c.get("command").or(c.input)
	c.means(c.meaningOfEvaluating(script))
	c.then = func() value { return c.evaluateText(script) }
}

// isWritten reports whether the script holds all the text, but for the values of some arguments.
func isWritten(text value) bool {
	return !slices.ContainsFunc(text.words, func(w windows.Word) bool { return w.Unknown && strings.HasPrefix(w.Text, "$") })
}

func (e *evaluator) meaningOfEvaluating(text value) windows.Meaning {
	const why = "it runs the output of another command"
	switch {
	case text.origin().Download, !isWritten(text) && e.fetched:
		return windows.Meaning{RunsDownload: true}
	case isWritten(text):
		return windows.Meaning{ReadOnly: true}
	case text.isSetUp:
		return windows.Meaning{Doubt: "it runs a tool's set-up script"}
	case text.source != "":
		return windows.Meaning{Doubt: why, Executes: literal(text.source).words} // much as if it were given the file
	}
	return windows.Meaning{Unreadable: why}
}

func (e *evaluator) evaluateText(text value) (out value) {
	if !isWritten(text) || !e.enter() {
		return unknown()
	}
	defer func() { e.calls-- }()
	for _, w := range text.words {
		out = out.and(e.script(w.Text))
	}
	return out
}

// opening explains starting a program whose arguments are one text, as Windows passes them.
func opening(program, args value) windows.Meaning {
	return windows.Open(append(slices.Clone(program.words[:min(1, len(program.words))]), windows.Split(args.word())...))
}

func startProcess(c *invocation) {
	c.means(opening(c.get("path").or(c.input), c.get("argumentlist")))
	c.meaning.Writes = c.get("redirectstandardoutput", "redirectstandarderror").words
	c.meaning.Reads = c.get("redirectstandardinput").words
	if c.is("verb", "runas", "runasuser") || c.has("credential") {
		c.like("sudo")
	}
	c.gives(asItems(unknown(), processes))
}

func scheduledAction(c *invocation) { c.means(opening(c.get("execute"), c.get("argument"))) }

func addType(c *invocation) {
	c.meaning.Executes = c.get("path").words
	c.meaning.RunsDownload = c.get("typedefinition").origin().Download
}

func newObject(c *invocation) {
	typeName := strings.TrimPrefix(strings.ToLower(c.get("typename", "comobject").word().Text), "system.")
	var args []value
	for _, w := range c.get("argumentlist").words {
		args = append(args, single(w))
	}
	c.meaning.ReadOnly = true
	c.then = func() value { return c.useMember(value{typeName: typeName}, "new", args) }
}

// setExecutionPolicy gives the key that is written when any script may run from now on. Other policies are routine.
func setExecutionPolicy(c *invocation) {
	if !c.is("scope", "process") && c.is("executionpolicy", "bypass", "unrestricted") {
		key := literal(`HKCU\Software\Microsoft\PowerShell\1\ShellIds\Microsoft.PowerShell`)
		c.meaning.Writes = windows.RegistryValues(key.words, windows.Command("ExecutionPolicy"))
	}
}

func getProcess(c *invocation) {
	if c.has("id") {
		c.computes(asItems(unknown(), processes))
	} else {
		c.computes(asItems(c.get("name").or(literal("*")), processes))
	}
}

func stopProcess(c *invocation) {
	c.means(killing(asItems(c.get("name"), processes).or(c.get("id", "inputobject")).or(c.input)))
}

func killing(targets value) windows.Meaning {
	if targets.items == processes && !targets.origin().Unknown {
		return windows.Kill(targets.words, nil)
	}
	return windows.Kill(nil, targets.words)
}

var nameFilter = regexp.MustCompile(`(?i)^\s*name\s*=\s*['"]([^'"]+)['"]\s*$`)

func getInstance(c *invocation) {
	switch class := strings.ToLower(c.get("classname", "query").word().Text); {
	case strings.Contains(class, "win32_shadowcopy"):
		c.computes(asItems(unknown(), shadowCopies))
	case class == "win32_process" && !c.has("filter"):
		c.computes(asItems(literal("*"), processes))
	case class == "win32_process":
		c.computes(asItems(unknown(), processes))
		if match := nameFilter.FindStringSubmatch(c.get("filter").word().Text); match != nil {
			c.out = asItems(literal(match[1]), processes)
		}
	default:
		c.computes(unknown())
		c.meaning.DumpsEnv = strings.Contains(class, "win32_environment")
	}
}

func changeInstance(c *invocation) {
	switch {
	case c.input.items == shadowCopies:
		c.like("vssadmin delete shadows")
	case c.input.items == processes:
		c.means(killing(c.input))
	case c.is("classname", "win32_process"):
		line := c.get("argumentlist").or(c.get("arguments").field("commandline"))
		c.meaning.Starts = []windows.Start{{Language: windows.Cmd, Words: []windows.Word{line.word()}}}
	}
}
