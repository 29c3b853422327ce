package mcpproxy

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/cepd/cepd/internal/agent/guard"
	"github.com/cepd/cepd/internal/text/eventjson"
	"github.com/cepd/cepd/schemas"
)

type object = map[string]any

var errNoObject = &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: "the server's result is not a JSON object"}

func (p *proxy) checkResponse(ctx context.Context, m *jsonrpc.Response, r *request) {
	if r.release != nil {
		r.release()
	}
	if r.method == "tasks/get" && m.Error == nil {
		m.Result, m.Error = p.checkTask(ctx, r.call, m.Result)
	} else {
		p.checkAnswer(ctx, m, r.call)
	}
	p.mu.Lock()
	answered := r.answered
	p.mu.Unlock()
	if !answered {
		p.toClient.send(m)
	}
}

// checkAnswer checks a response that is a tool's result or failure, and changes it in place.
func (p *proxy) checkAnswer(ctx context.Context, m *jsonrpc.Response, c *call) {
	var result object
	if m.Error == nil && (eventjson.Unmarshal(m.Result, &result) != nil || result == nil) {
		m.Result, m.Error = nil, errNoObject
	}
	needsInput := result["resultType"] == "input_required"
	if needsInput {
		p.suspended.Add(roundKey(c.asked, result["requestState"]), c)
	}
	if (needsInput || taskID(m.Result) != "") && resultText(result) == "" {
		if result["result"] != nil || result["error"] != nil { // a task that ended at once
			m.Result, m.Error = p.checkTask(ctx, c, m.Result)
		}
		return
	}
	switch changed, refusal := p.checkResult(ctx, c, result, m.Error); {
	case refusal != nil:
		m.Result, m.Error = toolError(withheld(refusal)), nil
	case changed != nil && m.Error != nil:
		m.Result, m.Error = toolError(resultText(changed)), nil
	case changed != nil:
		m.Result, m.Error = eventjson.Marshal(changed)
	}
}

func withheld(refusal error) string {
	return "The tool ran, but its result is withheld. " + refusal.Error()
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
	e.ID = digest(e.CallID, e.Text, e.Error) // a task's result may come several times, and counts once
	verdict, session, refusal := p.guard.Check(ctx, e)
	if refusal != nil {
		return nil, refusal
	}
	if verdict.Text != nil {
		replaceText(result, *verdict.Text)
		changed = result
	}
	for _, notice := range slices.Concat(c.notices, guard.Notices(verdict), session.Notices()) {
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
	if text, ok := fields["text"].(string); ok {
		return text, true
	}
	return blobText(fields)
}

// blobText reads a resource that is text, though it came as bytes.
func blobText(resource object) (string, bool) {
	blob, _ := resource["blob"].(string)
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(blob, "=\r\n"))
	if err != nil || len(data) == 0 {
		return "", false
	}
	text := string(data)
	mimeType, _ := resource["mimeType"].(string)
	if strings.HasPrefix(mimeType, "text/") || utf8.ValidString(text) && !strings.Contains(text, "\x00") {
		return strings.ToValidUTF8(text, "\ufffd"), true
	}
	return "", false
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
