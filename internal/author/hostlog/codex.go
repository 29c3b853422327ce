package hostlog

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/cepd/cepd/internal/text/eventjson"
)

const (
	// codexShell is what Codex's hooks call each of its shell tools.
	codexShell = "Bash"
	// codexTyping sends keys to a process that a shell call left running, or waits for its output.
	codexTyping = "write_stdin"
)

func (r *Reader) readCodex(line object) {
	payload := child(line, "payload")
	switch text(line, "type") + " " + text(payload, "type") {
	case "session_meta ":
		r.readCodexHeader(payload)
	case "turn_context ":
		r.Cwd = cmp.Or(text(payload, "cwd"), r.Cwd)
	case "event_msg token_count":
		// The count is repeated when only the rate limits have changed.
		info := child(payload, "info")
		if total := text(child(info, "total_token_usage"), "total_tokens"); total != "" {
			r.spend(total, sum(child(info, "last_token_usage"), "total_tokens"))
		}
	case "event_msg item_completed":
		item := child(payload, "item")
		if call := r.find(text(item, "id")); call != nil {
			call.Ended, call.Failure, call.response = true, exitFailure(text(item, "exit_code")), item["result"]
			if text(item, "type") == "McpToolCall" && text(item, "status") == "failed" {
				call.Failure = toolError
			}
		}
	case "response_item message":
		r.readCodexMessage(payload)
	case "response_item function_call", "response_item custom_tool_call", "response_item local_shell_call":
		r.readCodexCall(payload)
	case "response_item function_call_output", "response_item custom_tool_call_output":
		r.readCodexOutput(payload)
	}
}

func (r *Reader) readCodexHeader(header object) {
	if r.Session != "" {
		return // a fork repeats its parent's
	}
	thread, spawn := text(header, "id"), child(child(child(header, "source"), "subagent"), "thread_spawn")
	r.Cwd, r.Session = text(header, "cwd"), cmp.Or(text(header, "session_id"), text(spawn, "parent_thread_id"), thread)
	if thread != r.Session {
		r.Subagent = thread
	}
}

func (r *Reader) readCodexMessage(message object) {
	words := said(message, "content", "\n")
	switch role := text(message, "role"); {
	case role == "assistant" && text(message, "phase") != "commentary":
		r.addReply(words)
	case role != "user":
	case startsWith(words, "<subagent_notification>"):
		r.add(Act{Moment: BeforePrompt, Text: words, Unhooked: true})
	case isCodexPrompt(message, words):
		r.addText(BeforePrompt, words)
	}
}

// isCodexPrompt tells a prompt from the context that Codex sends in the user's role.
func isCodexPrompt(message object, words string) bool {
	if kinds, ok := child(message, "internal_chat_message_metadata_passthrough")["content_item_kinds"].([]any); ok {
		return slices.Contains(kinds, any("user.text"))
	}
	return !startsWith(words, "<environment_context>", "<user_instructions>", "# AGENTS.md instructions", "<skill>",
		"<turn_aborted>", "<user_shell_command>", "<hook_prompt")
}

func (r *Reader) readCodexCall(item object) {
	call := &openCall{ID: text(item, "call_id", "id"), Tool: text(item, "name"), args: eventjson.Args(item["arguments"])}
	args := eventjson.Args(call.args)
	if action := child(item, "action"); action != nil {
		call.Tool, args = "shell", action
	}
	switch namespace := text(item, "namespace"); {
	case call.Tool == "":
		return
	case strings.HasPrefix(namespace, "mcp__"):
		call.Tool = strings.TrimSuffix(namespace, "__") + "__" + call.Tool
	case slices.Contains([]string{"exec_command", "shell", "shell_command"}, call.Tool):
		call.Tool, call.args = codexShell, object{"command": commandLine(args)}
		call.Workdir, call.Piped = text(args, "workdir", "working_directory"), args["tty"] != true
	case call.Tool == "apply_patch":
		call.args = object{"command": cmp.Or(text(item, "input"), text(args, "input"))}
	case item["input"] != nil:
		call.args = eventjson.Args(item["input"])
	case call.Tool == codexTyping:
		call.Process, call.args = text(args, "session_id"), object{"command": text(args, "chars")}
		// Control keys alone only wait, or interrupt.
		call.Typed = strings.ContainsFunc(text(args, "chars"), func(c rune) bool { return c > ' ' })
		if r.open(call); call.Typed {
			r.add(Act{Moment: BeforeTool, Unhooked: true, Tool: codexTyping, CallID: call.ID, Args: call.args})
		}
		return
	}
	r.open(call)
	r.add(Act{Moment: BeforeTool, Tool: call.Tool, CallID: call.ID, Args: call.args})
}

// commandLine gives a shell call's command as its hook does. Older tools take a list of words.
func commandLine(args object) string {
	list, _ := args["command"].([]any)
	var words []string
	for _, item := range list {
		word, _ := item.(string)
		if len(list) == 3 && len(words) == 2 && (words[1] == "-lc" || words[1] == "-c") {
			return word
		}
		if word == "" || strings.ContainsAny(word, " \t\n'\"\\$`;&|<>()*?[]{}#~!") {
			word = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		words = append(words, word)
	}
	return cmp.Or(text(args, "cmd", "command"), strings.Join(words, " "))
}

var codexHeading = regexp.MustCompile(`\A(?:(?:Chunk ID: .*|Wall time: .*|Original token count: .*|Total output lines: .*|` +
	`(?:Process exited with code|Exit code:) (-?\d+)|Process running with session ID (\d+))\n)+Output:\n?`)

func (r *Reader) readCodexOutput(item object) {
	id, output := text(item, "call_id"), said(item, "output", "\n")
	call := cmp.Or(r.find(id), &openCall{ID: id})
	r.close(id)
	if startsWith(output, "Command blocked by PreToolUse hook", "Tool call blocked by PreToolUse hook") {
		return
	}
	running := ""
	if heading := codexHeading.FindStringSubmatch(output); heading != nil && call.Tool != "apply_patch" {
		output, call.Failure, running = output[len(heading[0]):], cmp.Or(exitFailure(heading[1]), call.Failure), heading[2]
	}
	if call.Tool == codexTyping {
		r.readCodexTyped(call, output, running != "")
		return
	}
	result := Act{Moment: AfterTool, Tool: call.Tool, CallID: id, Args: call.args, Response: output, Workdir: call.Workdir}
	if call.response != nil {
		result.Response = call.response
	}
	result.Failure, result.Unhooked = call.Failure, running != "" || call.Failure == toolError
	r.add(result)
	if running != "" {
		call.Process = running
		r.open(call)
	}
}

// readCodexTyped gives a process's later output to the call that started it, as its hook does at the end.
func (r *Reader) readCodexTyped(typing *openCall, output string, running bool) {
	at := slices.IndexFunc(r.Open, func(call *openCall) bool { return call.Tool == codexShell && call.Process == typing.Process })
	if at < 0 {
		r.add(Act{Moment: AfterTool, Unhooked: true, Tool: codexTyping, CallID: typing.ID, Response: output})
		return
	}
	started := r.Open[at]
	if typing.Typed {
		r.add(Act{Moment: AfterTool, Unhooked: true, Tool: codexTyping, CallID: typing.ID})
	}
	if !running || strings.TrimSpace(output) != "" {
		r.add(Act{
			Moment: AfterTool, Unhooked: running, Tool: codexShell, CallID: started.ID, Args: started.args,
			Response: output, Failure: typing.Failure,
		})
	}
	if !running {
		r.close(started.ID)
	}
}
