package hostlog

import (
	"cmp"
	"strings"

	"github.com/cepd/cepd/internal/text/eventjson"
)

// isClaudeEntry tells the conversation from the bookkeeping, some of which repeats its messages.
func isClaudeEntry(kind string) bool {
	return kind == "user" || kind == "assistant" || kind == "attachment"
}

func (r *Reader) readClaude(line object) {
	kind, message := text(line, "type"), child(line, "message")
	if !isClaudeEntry(kind) {
		return
	}
	r.Session, r.Cwd, r.Subagent = cmp.Or(text(line, "sessionId"), r.Session), cmp.Or(text(line, "cwd"), r.Cwd), ""
	if line["isSidechain"] == true {
		r.Subagent = cmp.Or(text(line, "agentId"), "sidechain")
	}
	switch {
	case !r.isNew(text(line, "uuid")):
	case kind == "attachment":
		r.readClaudeAttachment(child(line, "attachment"))
	case text(message, "role") == "assistant":
		r.readClaudeReply(message)
	default:
		r.readClaudeUser(line, message)
	}
}

func (r *Reader) readClaudeAttachment(attachment object) {
	switch text(attachment, "type") {
	case "file":
		r.add(Act{
			Moment: AfterTool, Unhooked: true, Tool: "Read",
			Args: object{"file_path": text(attachment, "filename")}, Response: attachment["content"],
		})
	case "queued_command":
		r.addText(BeforePrompt, said(attachment, "prompt", "\n"))
	}
}

func (r *Reader) readClaudeReply(message object) {
	r.spend(text(message, "id"), sum(child(message, "usage"),
		"input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens"))
	isFinal := text(message, "stop_reason") != "tool_use"
	for _, block := range children(message, "content") {
		if text(block, "type") != "tool_use" || text(block, "name") == "" {
			continue
		}
		isFinal = false
		call := &openCall{ID: text(block, "id"), Tool: text(block, "name"), args: block["input"]}
		r.open(call)
		r.add(Act{Moment: BeforeTool, Tool: call.Tool, CallID: call.ID, Args: call.args})
		if call.Tool == "CronCreate" || call.Tool == "ScheduleWakeup" {
			prompt := promptDigest(text(eventjson.Args(call.args), "prompt"))
			r.Scheduled = append(r.Scheduled[max(0, len(r.Scheduled)+1-maxScheduled):], prompt)
		}
	}
	if isFinal {
		r.addReply(said(message, "content", "\n"))
	}
}

func (r *Reader) readClaudeUser(line, message object) {
	for _, block := range children(message, "content") {
		if text(block, "type") == "tool_result" {
			r.readClaudeResult(line, block)
		}
	}
	// No hook takes these for a prompt: they are the host's notes, or a parent's words to its sub-agent.
	words := said(message, "content", "\n")
	isNote := line["isMeta"] == true || line["isCompactSummary"] == true || r.Subagent != "" ||
		startsWith(words, "<local-command-", "<bash-stdout>", "<bash-stderr>", "<system-reminder>", "[Request interrupted")
	if !isNote {
		r.addText(BeforePrompt, words)
	}
}

func (r *Reader) readClaudeResult(line, block object) {
	id := text(block, "tool_use_id")
	call := cmp.Or(r.find(id), &openCall{})
	r.close(id)
	decision := child(line, "permissionDecision")
	result := Act{
		Moment: AfterTool, Tool: call.Tool, CallID: id, Args: call.args, Response: line["toolUseResult"],
		Approved: strings.HasPrefix(text(decision, "source"), "user"),
	}
	if result.Response == nil {
		result.Response = block["content"]
	}
	if block["is_error"] == true {
		result.Moment, result.Response, result.Failure = AfterFailure, nil, cmp.Or(Text(block["content"]), "the tool failed")
		neverRan := line["toolDenialKind"] != nil || text(decision, "decision") == "reject" ||
			startsWith(result.Failure, "<tool_use_error>", "PreToolUse:", "The user doesn't want to")
		if neverRan {
			return
		}
	}
	r.add(result)
}
