package hook

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/cepd/cepd/internal/author/hostlog"
	"github.com/cepd/cepd/internal/text/eventjson"
)

const maxInputBytes = 64 << 20

var byteOrderMark = []byte("\ufeff")

// input is what a host sends. The three hosts' fields do not clash.
type input struct {
	Event    string `json:"hook_event_name"`
	Session  string `json:"session_id"`
	Cwd      string `json:"cwd"`
	Mode     string `json:"permission_mode"`
	Subagent string `json:"agent_id"`

	Log         string `json:"transcript_path"`
	SubagentLog string `json:"agent_transcript_path"`

	Tool     string `json:"tool_name"`
	CallID   string `json:"tool_use_id"`
	Args     any    `json:"tool_input"`
	Response any    `json:"tool_response"`
	Failure  any    `json:"error"`
	MCP      struct {
		Server string `json:"server_name"`
		Tool   string `json:"tool_name"`
	} `json:"mcp_context"`

	Prompt      string `json:"prompt"`
	LastMessage string `json:"last_assistant_message"`
	Reply       string `json:"prompt_response"`
	Retrying    bool   `json:"stop_hook_active"`
}

func readInput(stdin io.Reader) (input, error) {
	var in input
	data, err := io.ReadAll(io.LimitReader(stdin, maxInputBytes+1))
	if err != nil {
		return in, err
	}
	if len(data) > maxInputBytes {
		return in, fmt.Errorf("it is over %d MiB", maxInputBytes>>20)
	}
	if err := eventjson.Unmarshal(bytes.TrimPrefix(data, byteOrderMark), &in); err != nil {
		return in, fmt.Errorf("it is not a hook's JSON object: %w", err)
	}
	if in.Event == "" {
		return in, errors.New("it has no hook_event_name")
	}
	return in, nil
}

func (in input) act(host *Host, moment hostlog.Moment) (hostlog.Act, error) {
	a := hostlog.Act{
		Host: host.Name, Moment: moment, Session: in.Session, Subagent: in.Subagent, Cwd: in.Cwd, Mode: in.Mode,
		Tool: in.Tool, CallID: in.CallID, Args: in.Args, Response: in.Response, Failure: hostlog.Text(in.Failure),
		Text: cmp.Or(in.LastMessage, in.Reply),
	}
	if in.MCP.Server != "" && in.MCP.Tool != "" {
		a.Tool = hostlog.MCPTool(in.MCP.Server, in.MCP.Tool)
	}
	switch moment {
	case hostlog.BeforePrompt:
		a.Text = in.Prompt
	case hostlog.BeforeTool, hostlog.AfterTool, hostlog.AfterFailure:
		if a.Tool == "" {
			return a, fmt.Errorf("the input of %s has no tool_name", in.Event)
		}
	}
	return a, nil
}

// ownLog is the log of the agent or sub-agent that the hook fires for, or "".
func (in input) ownLog(host *Host) string {
	if in.SubagentLog == "" && in.Subagent != "" && in.Log != "" && host.Name == hostlog.ClaudeCode {
		return filepath.Join(in.subagentFolder(host), "agent-"+filepath.Base(in.Subagent)+".jsonl")
	}
	return cmp.Or(in.SubagentLog, in.Log)
}

func (in input) subagentFolder(host *Host) string {
	if host.Name == hostlog.Gemini {
		return filepath.Join(filepath.Dir(in.Log), filepath.Base(in.Session))
	}
	return filepath.Join(strings.TrimSuffix(in.Log, ".jsonl"), "subagents")
}

// subagentLogs lists those that lie beside the session's own.
func (in input) subagentLogs(host *Host) (paths []string) {
	if in.Log == "" {
		return nil
	}
	entries, _ := os.ReadDir(in.subagentFolder(host)) // most sessions have none
	for _, entry := range entries {
		paths = append(paths, filepath.Join(in.subagentFolder(host), entry.Name()))
	}
	return paths
}
