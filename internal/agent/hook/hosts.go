package hook

import (
	"time"

	"github.com/cepd/cepd/internal/author/hostlog"
)

// Host is a coding agent that runs hooks.
type Host struct {
	Name    string
	Program string // on the PATH
	moments map[string]hostlog.Moment
	// answer also says whether the answer carries the ruling's notes to the model.
	answer func(ruling) (answer, bool)

	settings    string // in its folder
	timeoutUnit time.Duration
	endTimeout  time.Duration // the most that it gives the hook at a session's end, if that is less
}

// Hosts are the supported hosts, by name.
var Hosts = map[string]*Host{
	hostlog.ClaudeCode: {
		Name: hostlog.ClaudeCode, Program: "claude", answer: answerClaude,
		settings: "settings.json", timeoutUnit: time.Second,
		moments: map[string]hostlog.Moment{
			"SessionStart": hostlog.SessionStart, "UserPromptSubmit": hostlog.BeforePrompt,
			"PreToolUse": hostlog.BeforeTool, "PostToolUse": hostlog.AfterTool, "PostToolUseFailure": hostlog.AfterFailure,
			"Stop": hostlog.AfterReply, "SubagentStop": hostlog.SubagentEnd, "SessionEnd": hostlog.SessionEnd,
		},
	},
	hostlog.Codex: {
		Name: hostlog.Codex, Program: "codex", answer: answerCodex,
		settings: "hooks.json", timeoutUnit: time.Second, endTimeout: 3 * time.Second,
		moments: map[string]hostlog.Moment{
			"SessionStart": hostlog.SessionStart, "UserPromptSubmit": hostlog.BeforePrompt,
			"PreToolUse": hostlog.BeforeTool, "PostToolUse": hostlog.AfterTool,
			"Stop": hostlog.AfterReply, "SubagentStop": hostlog.SubagentEnd, "SessionEnd": hostlog.SessionEnd,
		},
	},
	hostlog.Gemini: {
		Name: hostlog.Gemini, Program: "gemini", answer: answerGemini,
		settings: "settings.json", timeoutUnit: time.Millisecond,
		moments: map[string]hostlog.Moment{
			"SessionStart": hostlog.SessionStart, "BeforeAgent": hostlog.BeforePrompt,
			"BeforeTool": hostlog.BeforeTool, "AfterTool": hostlog.AfterTool,
			"AfterAgent": hostlog.AfterReply, "SessionEnd": hostlog.SessionEnd,
		},
	},
}

func belongsToAnotherHost(event string) bool {
	for _, host := range Hosts {
		if host.moments[event] == hostlog.BeforeTool {
			return true
		}
	}
	return false
}
