// Package hostlog is the one reading of what Claude Code, Codex and Gemini CLI do. A hook's input and
// the lines of a session log both become Acts, and only an Act becomes events, so replay equals live.
package hostlog

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"regexp"
	"strings"
	"time"

	"github.com/cepd/cepd/internal/text/eventjson"
	"github.com/cepd/cepd/schemas"
)

// The hosts, whose names are also their agents'.
const (
	ClaudeCode = "claude-code"
	Codex      = "codex"
	Gemini     = "gemini"
)

// Moment is when a hook fires, whatever its host calls it.
type Moment int

// The moments, in a session's order.
const (
	SessionStart Moment = iota
	BeforePrompt
	BeforeTool
	AfterTool
	AfterFailure
	AfterReply
	SubagentEnd
	SessionEnd
)

// Act is one thing that a host does, in the terms of its hooks.
type Act struct {
	Host   string
	Moment Moment
	Time   time.Time // zero in a hook

	Session  string // the host's own id, which its sub-agents share
	Subagent string
	Cwd      string
	Mode     string // of permissions

	Tool     string
	CallID   string
	Args     any
	Response any
	Failure  string
	Text     string // of a prompt or a reply

	Workdir   string // where a command of Codex runs
	Piped     bool   // that command is known to have no terminal, so nothing can be typed into it
	Approved  bool   // the host asked its user about the call, and then ran it
	Scheduled bool   // the model wrote this prompt, for a timer to send
	Unhooked  bool   // no hook fires for it: only the log tells, afterwards
}

// SessionName is the act's session in cepd. Each sub-agent has its own.
func (a Act) SessionName() string {
	if a.Subagent == "" {
		return a.Session
	}
	if name := a.Session + "/" + a.Subagent; len(name) <= schemas.MaxNameBytes {
		return name
	}
	return Digest(a.Session, a.Subagent)
}

// Events returns the act's events, without ids. Only a prompt can give more than one.
func (a Act) Events() []schemas.Event {
	e := a.event()
	switch a.Moment {
	case SessionStart:
		e.Kind, e.Check = schemas.KindSessionStart, false
	case SessionEnd:
		e.Kind, e.Check = schemas.KindSessionEnd, false
	case BeforePrompt:
		return a.promptEvents()
	case AfterReply:
		e.Kind, e.Text = schemas.KindOutput, a.Text
	case SubagentEnd:
		// Its parent's hook checks the report, as a result. The sub-agent may yet be resumed.
		e.Kind, e.Text, e.Check = schemas.KindOutput, a.Text, false
	case BeforeTool:
		e.Kind = schemas.KindToolCall
		a.describeCall(&e)
		if a.Host == Codex && a.Tool == codexShell && !a.Piped {
			e.Attrs["unseen_input"] = true
		}
	case AfterTool, AfterFailure:
		// The model reads a failure whatever the hook says, so that is a report and no check.
		e.Kind, e.Check = schemas.KindToolResult, e.Check && a.Moment == AfterTool
		a.describeCall(&e)
		e.Text, e.Error = a.result()
		if a.Approved {
			e.Attrs["approved"] = true
		}
	}
	return []schemas.Event{e}
}

func (a Act) event() schemas.Event {
	e := schemas.Event{
		Time: a.Time, Agent: a.Host, Session: a.SessionName(), Root: a.Session,
		Check: !a.Unhooked, Attrs: map[string]any{"host": a.Host},
	}
	cwd := a.Cwd
	if a.Workdir != "" {
		if cwd = a.Workdir; a.Cwd != "" && !absolute.MatchString(cwd) {
			cwd = a.Cwd + "/" + cwd
		}
	}
	for name, value := range map[string]string{"cwd": cwd, "permission_mode": a.Mode, "subagent": a.Subagent} {
		if value != "" {
			e.Attrs[name] = value
		}
	}
	if a.Unhooked {
		e.Attrs["unchecked"] = true
	}
	return e
}

func (a Act) describeCall(e *schemas.Event) {
	e.Tool, e.Args, e.CallID = a.Tool, eventjson.Args(a.Args), a.Call()
	if name, targets := a.HiddenTargets(); name != "" {
		e.Args = maps.Clone(e.Args)
		e.Args[name] = targets
	}
}

// Call is the id that joins a call to its result. Where the host gives none, it is made from the call.
func (a Act) Call() string {
	if a.CallID != "" {
		return a.CallID
	}
	data, _ := eventjson.Marshal([]any{a.Tool, a.Args}) // it was decoded from JSON
	return Digest(string(data))
}

var (
	absolute    = regexp.MustCompile(`^([/\\~]|[A-Za-z]:)`)
	patchedFile = regexp.MustCompile(`(?m)^\s*\*\*\* (?:(?:Add|Update|Delete) File|Move to): *(.*?)\s*$`)
	webAddress  = regexp.MustCompile(`(?i)(\bhttps?://\S+)`)
)

// HiddenTargets lists what a call names only inside a text, as an argument that patterns can use.
func (a Act) HiddenTargets() (name string, targets []string) {
	args := eventjson.Args(a.Args)
	var finder *regexp.Regexp
	var within string
	switch a.Tool {
	case "apply_patch":
		name, finder, within = "paths", patchedFile, text(args, "command")
	case "web_fetch":
		name, finder, within = "urls", webAddress, text(args, "prompt")
	}
	if within == "" {
		return "", nil
	}
	targets = []string{}
	for _, found := range finder.FindAllStringSubmatch(within, -1) {
		targets = append(targets, found[1])
	}
	return name, targets
}

// MCPTool names a server's tool as Claude Code and Codex do, so that one label fits it in every host.
func MCPTool(server, tool string) string { return "mcp__" + server + "__" + tool }

var (
	// Gemini CLI wraps what a tool returns, and ends a command's output with lines of its own.
	geminiWrapper = regexp.MustCompile(`(?m)^(?:<untrusted_context(?: source="[\w-]*")?>\n|</untrusted_context>$)`)
	geminiTrailer = regexp.MustCompile(`(?:\nExit Code: (-?\d+))?((?:\n(?:Signal|Background PIDs): .*)*)(?:\nProcess Group PGID: .*)?$`)
)

// Trailers are short, and a regular expression that ends at the end still reads from the start.
const maxTrailerBytes = 512

func (a Act) result() (output, failure string) {
	output, failure = Text(a.Response), cmp.Or(a.Failure, responseError(a.Response))
	if a.Host != Gemini {
		return output, failure
	}
	if strings.Contains(output, "<untrusted_context") {
		output = strings.TrimSuffix(geminiWrapper.ReplaceAllString(output, ""), "\n")
	}
	if a.Tool != "run_shell_command" {
		return output, failure
	}
	end := output[max(0, len(output)-maxTrailerBytes):]
	trailer := geminiTrailer.FindStringSubmatch(end)
	if trailer[1] != "" {
		failure = cmp.Or(failure, exitFailure(trailer[1]))
	}
	return strings.TrimPrefix(strings.TrimSuffix(output, trailer[0]), "Output: ") + trailer[2], failure
}

func exitFailure(code string) string {
	if code == "" || code == "0" {
		return ""
	}
	return "Exit code " + code
}

// Digest is a short name for some texts.
func Digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:12])
}
