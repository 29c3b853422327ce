package mcpproxy

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/cepd/cepd/internal/text/eventjson"
	"github.com/cepd/cepd/schemas"
)

type object = map[string]any

func (p *proxy) checkResponse(ctx context.Context, m *jsonrpc.Response, r *request) {
	if r.release != nil {
		r.release()
	}
	var body object
	if m.Error == nil && (eventjson.Unmarshal(m.Result, &body) != nil || body == nil) {
		m.Result, m.Error = nil, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: "the server's result is not a JSON object"}
	}
	result := body
	if r.method == "tasks/get" {
		result, _ = body["result"].(object) // there once the task is done
	} else if id := taskID(m.Result); id != "" && r.method == "tools/call" {
		p.mu.Lock()
		p.tasks[id] = r.call
		p.mu.Unlock()
	}
	unfinished := result == nil || result["resultType"] == "input_required" || taskID(m.Result) != ""
	if m.Error != nil || !unfinished || resultText(result) != "" {
		if changed, refusal := p.checkResult(ctx, r.call, result, m.Error); refusal != nil {
			withheld := toolError("The tool ran, but its result is withheld. " + refusal.Error())
			if m.Result, m.Error = withheld, nil; r.method == "tasks/get" && body != nil {
				body["result"] = withheld
				m.Result, m.Error = eventjson.Marshal(body)
			}
		} else if changed != nil && m.Error != nil {
			m.Result, m.Error = toolError(resultText(changed)), nil
		} else if changed != nil {
			m.Result, m.Error = eventjson.Marshal(body)
		}
	}
	p.mu.Lock()
	answered := r.answered
	p.mu.Unlock()
	if !answered {
		p.toClient.send(m)
	}
}

// checkResult changes the result in place and returns it, if the model must read something else.
func (p *proxy) checkResult(ctx context.Context, c *call, result object, failure error) (changed object, refusal error) {
	e := schemas.Event{Kind: schemas.KindToolResult, Tool: c.event.Tool, CallID: c.event.CallID, Labels: c.event.Labels}
	if failure != nil {
		message := failure.Error()
		if wire, ok := errors.AsType[*jsonrpc.Error](failure); ok && wire.Data != nil {
			message += "\n" + string(wire.Data)
		}
		result = object{"content": []any{textBlock(message)}, "isError": true}
	}
	e.Text = resultText(result)
	if result["isError"] == true {
		firstLine, _, _ := strings.Cut(e.Text, "\n")
		e.Error = cmp.Or(firstLine, "the tool reported an error")
	}
	verdict, session, refusal := p.guard.check(ctx, e)
	if refusal != nil {
		return nil, refusal
	}
	if verdict.Text != nil {
		replaceText(result, *verdict.Text)
		changed = result
	}
	for _, notice := range slices.Concat(c.notices, noticeOf(verdict), session.Notices()) {
		blocks, _ := result["content"].([]any)
		result["content"], changed = append(blocks, textBlock("Policy notice: "+notice)), result
	}
	return changed, nil
}

// resultText gives a result's texts and then, as a last line, any structured content that they do not repeat.
func resultText(result object) string {
	text := contentText(result)
	if structured := result["structuredContent"]; structured != nil && !spells(text, structured) {
		data, _ := eventjson.Marshal(structured) // it was decoded from JSON
		return strings.TrimPrefix(text+"\n"+string(data), "\n")
	}
	return text
}

func contentText(result object) string {
	blocks, _ := result["content"].([]any)
	var texts []string
	for _, block := range blocks {
		if text, ok := blockText(block); ok {
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, "\n")
}

func blockText(block any) (string, bool) {
	fields, _ := block.(object)
	if resource, ok := fields["resource"].(object); ok {
		fields = resource
	}
	if fields["type"] == "resource_link" {
		data, _ := eventjson.Marshal(fields) // it was decoded from JSON
		return string(data), true
	}
	text, ok := fields["text"].(string)
	return text, ok
}

func spells(text string, value any) bool {
	var parsed any
	return eventjson.Unmarshal([]byte(text), &parsed) == nil && reflect.DeepEqual(parsed, value)
}

// replaceText undoes resultText for a modified text. Pictures and sounds stay.
func replaceText(result object, text string) {
	if structured := result["structuredContent"]; structured != nil {
		words, data := text, text
		if !spells(contentText(result), structured) {
			if last := strings.LastIndexByte(text, '\n'); last >= 0 {
				words, data = text[:last], text[last+1:]
			}
		}
		var parsed any
		if eventjson.Unmarshal([]byte(data), &parsed) == nil && reflect.TypeOf(parsed) == reflect.TypeOf(structured) {
			result["structuredContent"], text = parsed, words
		} else {
			// Clients refuse a success that lacks the structure which the tool promised.
			delete(result, "structuredContent")
			result["isError"] = true
		}
	}
	blocks, _ := result["content"].([]any)
	others := slices.DeleteFunc(blocks, func(block any) bool {
		_, isText := blockText(block)
		return isText
	})
	result["content"] = append([]any{textBlock(text)}, others...)
}

func textBlock(text string) object { return object{"type": "text", "text": text} }

// toolError is a failed result rather than a protocol error, so that the model reads why.
func toolError(reason string) json.RawMessage {
	data, _ := eventjson.Marshal(object{"content": []any{textBlock(reason)}, "isError": true, "resultType": "complete"})
	return data
}

// taskID finds the task that a message starts or asks about.
func taskID(data json.RawMessage) string {
	var m struct {
		TaskID string
		Task   struct{ TaskID string }
	}
	_ = json.Unmarshal(data, &m) // what is malformed names no task
	return cmp.Or(m.TaskID, m.Task.TaskID)
}
