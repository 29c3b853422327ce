package hostlog

import (
	"cmp"
	"regexp"
	"strings"
)

var geminiMCPTool = regexp.MustCompile(`^(\S+) \((.+) MCP Server\)$`)

// readGemini reads a header or a message. Each message is logged again whenever it grows.
func (r *Reader) readGemini(line object) {
	if id := text(line, "sessionId"); id != "" {
		r.Session = cmp.Or(r.Session, id)
		// Older releases write one object that holds all the messages.
		for _, message := range children(line, "messages") {
			r.setClock(message)
			r.readGeminiMessage(message)
		}
		return
	}
	r.readGeminiMessage(line)
}

func (r *Reader) readGeminiMessage(message object) {
	id, words := text(message, "id"), said(message, "content", "")
	switch text(message, "type") {
	case "user":
		if r.isNew(id) && !r.nested && !startsWith(words, "<session_context>") {
			r.addText(BeforePrompt, words)
		}
	case "gemini":
		r.spend(id, sum(child(message, "tokens"), "total"))
		if words != "" && r.isNew(id) && !r.nested {
			r.addText(AfterReply, words)
		}
		for _, call := range children(message, "toolCalls") {
			r.readGeminiCall(call)
		}
	}
}

func (r *Reader) readGeminiCall(call object) {
	// Its hooks have no call ids, so these acts have none either.
	id, act := text(call, "id"), Act{Moment: BeforeTool, Tool: text(call, "name"), Args: call["args"]}
	if act.Tool == "" || act.Tool == "complete_task" {
		return // a sub-agent's report, which is the result of invoke_agent
	}
	if found := geminiMCPTool.FindStringSubmatch(text(call, "displayName")); found != nil {
		act.Tool = MCPTool(found[2], found[1])
	}
	if r.isNew("call " + id) {
		r.add(act)
	}
	results := children(call, "result")
	if len(results) == 0 || text(call, "status") == "cancelled" || !r.isNew("result "+id) {
		return
	}
	response := child(child(results[0], "functionResponse"), "response")
	act.Moment, act.Response, act.Failure = AfterTool, response["output"], text(response, "error")
	refused := strings.HasPrefix(act.Failure, "Tool execution blocked") || strings.HasPrefix(act.Failure, "Agent execution stopped")
	if !refused {
		r.setClock(call)
		r.add(act)
	}
}
