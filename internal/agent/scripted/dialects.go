package scripted

import (
	"encoding/json"
	"fmt"
	"io"
)

// stream writes server-sent events.
type stream struct{ io.Writer }

func (s stream) send(kind string, fields object) {
	if kind != "" {
		fields["type"] = kind
		fmt.Fprintf(s, "event: %s\n", kind)
	}
	fmt.Fprintf(s, "data: %s\n\n", asJSON(fields))
}

func asJSON(fields object) string {
	if fields == nil {
		return "{}"
	}
	data, _ := json.Marshal(fields) // scripts hold only what JSON can
	return string(data)
}

func speakMessages(s stream, step Step, id string) {
	block, delta, stop := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": step.Text}, "end_turn"
	if step.Tool != "" {
		block = object{"type": "tool_use", "id": "toolu_" + id, "name": step.Tool, "input": object{}}
		delta, stop = object{"type": "input_json_delta", "partial_json": asJSON(step.Args)}, "tool_use"
	}
	usage := object{"input_tokens": inputTokens, "cache_read_input_tokens": cachedTokens, "output_tokens": 1}
	s.send("message_start", object{"message": object{
		"id": "msg_" + id, "type": "message", "role": "assistant", "model": "scripted", "content": []any{}, "usage": usage,
	}})
	s.send("content_block_start", object{"index": 0, "content_block": block})
	s.send("content_block_delta", object{"index": 0, "delta": delta})
	s.send("content_block_stop", object{"index": 0})
	s.send("message_delta", object{"delta": object{"stop_reason": stop}, "usage": object{"output_tokens": outputTokens}})
	s.send("message_stop", object{})
}

func speakResponses(s stream, step Step, id string) {
	item := object{"id": "item_" + id, "call_id": "call_" + id, "name": step.Tool}
	switch {
	case step.Tool == "":
		content := []any{object{"type": "output_text", "text": step.Text}}
		item = object{"id": "item_" + id, "type": "message", "role": "assistant", "content": content}
	case step.Input != "":
		item["type"], item["input"] = "custom_tool_call", step.Input
	default:
		item["type"], item["arguments"] = "function_call", asJSON(step.Args)
	}
	if step.Namespace != "" {
		item["namespace"] = step.Namespace
	}
	s.send("response.created", object{"response": object{"id": "resp_" + id}})
	s.send("response.output_item.done", object{"item": item})
	s.send("response.completed", object{"response": object{"id": "resp_" + id, "usage": object{
		"input_tokens": inputTokens + cachedTokens, "input_tokens_details": object{"cached_tokens": cachedTokens},
		"output_tokens": outputTokens, "total_tokens": TokensPerAnswer,
	}}})
}

func speakGemini(s stream, step Step, _ string) {
	part := object{"text": step.Text}
	if step.Tool != "" {
		part = object{"functionCall": object{"name": step.Tool, "args": step.Args}}
	}
	s.send("", object{
		"candidates": []any{object{"content": object{"role": "model", "parts": []any{part}}, "finishReason": "STOP"}},
		"usageMetadata": object{
			"promptTokenCount": inputTokens + cachedTokens, "cachedContentTokenCount": cachedTokens,
			"candidatesTokenCount": outputTokens, "totalTokenCount": TokensPerAnswer,
		},
	})
}
