package gateway

import (
	"strings"

	"github.com/cepd/cepd/internal/author/transcript"
	"github.com/cepd/cepd/schemas"
)

// edit is what a verdict does to an entry of the history. The zero value does nothing.
type edit struct {
	text     *string // takes the place of its text
	notices  []string
	withheld bool // its pictures and files go too
	refused  bool // it is the user's, and no model may answer it
	unjudged bool
}

func (change edit) apply(e entry) {
	if change.text == nil && len(change.notices) == 0 {
		return
	}
	holder, field := contentOf(e)
	e.message.raw = nil
	newPart := partMaker(e.message.value)
	parts, isList := holder[field].([]any)
	if change.text != nil {
		holder[field] = *change.text
		if isList {
			holder[field] = change.replace(parts, newPart(*change.text))
		}
	}
	for _, notice := range change.notices {
		notice = "Policy notice: " + notice
		switch content := holder[field].(type) {
		case []any:
			holder[field] = append(content, newPart(notice))
		case string, nil:
			holder[field] = strings.TrimLeft(str(content)+"\n\n"+notice, "\n")
		}
	}
}

// replace puts one part in the place of all that have text. Results have entries of their own, and stay first.
func (change edit) replace(parts []any, text object) (kept []any) {
	for _, part := range parts {
		if obj(part)["type"] == "tool_result" || !change.withheld && transcript.Text([]any{part}) == "" {
			kept = append(kept, part)
		}
	}
	if text["text"] == "" && len(kept) > 0 {
		return kept // the APIs refuse an empty block
	}
	return append(kept, text)
}

// contentOf finds the field that holds an entry's text.
func contentOf(e entry) (holder object, field string) {
	holder = e.message.value
	if e.Kind != schemas.KindToolResult {
		return holder, "content"
	}
	for _, part := range list(holder["content"]) {
		if block := obj(part); block["type"] == "tool_result" && fitted(str(block["tool_use_id"])) == e.CallID {
			return block, "content"
		}
	}
	if holder["role"] == nil {
		return holder, "output"
	}
	return holder, "content"
}

// partMaker returns a maker of the kind of text part that the message takes.
func partMaker(message object) func(text string) object {
	if message["type"] == "shell_call_output" {
		return func(text string) object {
			return object{"stdout": text, "stderr": "", "outcome": object{"type": "exit", "exit_code": 0}}
		}
	}
	kind := "text"
	if parts := list(message["content"]); message["role"] == nil || len(parts) > 0 && isResponsesPart(obj(parts[0])) {
		kind = "input_text"
	}
	return func(text string) object { return object{"type": kind, "text": text} }
}

func isResponsesPart(part object) bool {
	return part["type"] == "input_text" || part["type"] == "input_image" || part["type"] == "input_file"
}
