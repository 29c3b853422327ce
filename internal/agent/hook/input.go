package hook

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/cepd/cepd/internal/text/eventjson"
	"github.com/cepd/cepd/schemas"
)

var byteOrderMark = []byte("\ufeff")

// input is what a host sends. The three hosts' fields do not clash.
type input struct {
	Event    string `json:"hook_event_name"`
	Session  string `json:"session_id"`
	Cwd      string `json:"cwd"`
	Mode     string `json:"permission_mode"`
	Subagent string `json:"agent_id"`

	Tool     string `json:"tool_name"`
	CallID   string `json:"tool_use_id"`
	Args     any    `json:"tool_input"`
	Response any    `json:"tool_response"`
	Failure  any    `json:"error"`

	Prompt      string `json:"prompt"`
	LastMessage string `json:"last_assistant_message"`
	Reply       string `json:"prompt_response"`
	Retrying    bool   `json:"stop_hook_active"`
}

func (in input) event(host *Host, m moment) (schemas.Event, error) {
	e := schemas.Event{ID: rand.Text(), Check: true, Attrs: map[string]any{"host": host.Name}}
	for name, value := range map[string]string{"cwd": in.Cwd, "permission_mode": in.Mode, "subagent": in.Subagent} {
		if value != "" {
			e.Attrs[name] = value
		}
	}
	switch m {
	case sessionStart:
		e.Kind, e.Check = schemas.KindSessionStart, false
	case sessionEnd:
		e.Kind, e.Check = schemas.KindSessionEnd, false
	case beforePrompt:
		e.Kind, e.Text = schemas.KindInput, in.Prompt
	case afterReply:
		e.Kind, e.Text = schemas.KindOutput, cmp.Or(in.LastMessage, in.Reply)
	case beforeTool, afterTool, afterFailure:
		if in.Tool == "" {
			return e, fmt.Errorf("the input of %s has no tool_name", in.Event)
		}
		e.Kind, e.Tool, e.Args, e.CallID = schemas.KindToolCall, in.Tool, eventjson.Args(in.Args), cmp.Or(in.CallID, in.fingerprint())
		if name, targets := in.hiddenTargets(); name != "" {
			e.Args = maps.Clone(e.Args)
			e.Args[name] = targets
		}
		if m != beforeTool {
			// The model reads a failure whatever the hook says, so that is a report and no check.
			e.Kind, e.Check = schemas.KindToolResult, m == afterTool
			e.Text, e.Error = responseText(in.Response), cmp.Or(responseText(in.Failure), responseError(in.Response))
		}
	}
	return e, nil
}

var (
	patchedFile = regexp.MustCompile(`(?m)^\s*\*\*\* (?:(?:Add|Update|Delete) File|Move to): *(.*?)\s*$`)
	webAddress  = regexp.MustCompile(`(?i)(\bhttps?://\S+)`)
)

// hiddenTargets lists what a call names only inside a text, as an argument that patterns can use.
func (in input) hiddenTargets() (name string, targets []string) {
	args := eventjson.Args(in.Args)
	var finder *regexp.Regexp
	var text string
	switch in.Tool {
	case "apply_patch":
		name, finder = "paths", patchedFile
		text, _ = args["command"].(string)
	case "web_fetch":
		name, finder = "urls", webAddress
		text, _ = args["prompt"].(string)
	}
	if text == "" {
		return "", nil
	}
	targets = []string{}
	for _, found := range finder.FindAllStringSubmatch(text, -1) {
		targets = append(targets, found[1])
	}
	return name, targets
}

// fingerprint joins a call to its result where the host gives it no id.
func (in input) fingerprint() string {
	data, _ := eventjson.Marshal([]any{in.Tool, in.Args}) // it was decoded from JSON
	return digest(string(data))
}

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:12])
}

// contentFields mark a response whose strings are its content, rather than a record to be read as JSON.
var contentFields = []string{"stdout", "stderr", "content", "file", "output", "result", "text"}

// shapeFields hold what a host needs to accept a response, or a picture.
var shapeFields = []string{"type", "mode", "status", "mimeType", "media_type", "filePath", "persistedOutputPath", "base64", "blob"}

func responseText(response any) string {
	if fields, ok := response.(map[string]any); ok && fields["llmContent"] != nil {
		response = fields["llmContent"]
	}
	if isRecord(response) {
		data, _ := eventjson.Marshal(response) // it was decoded from JSON
		return string(data)
	}
	var texts []string
	mapStrings(response, func(text string) string {
		if text != "" {
			texts = append(texts, text)
		}
		return text
	})
	return strings.Join(texts, "\n")
}

func responseError(response any) string {
	fields, _ := response.(map[string]any)
	if detail, ok := fields["error"].(map[string]any); ok {
		return responseText(detail["message"])
	}
	if fields["isError"] == true || fields["is_error"] == true {
		return "the tool reported an error"
	}
	message, _ := fields["error"].(string)
	return message
}

// withText returns a response of the same shape that says only text. Claude Code
// keeps the original if a replacement has another shape.
func withText(response any, text string) any {
	var parsed map[string]any
	if isRecord(response) && eventjson.Unmarshal([]byte(text), &parsed) == nil {
		return parsed
	}
	if fields, ok := response.(map[string]any); ok {
		// These point the model to a copy of the original output.
		fields = maps.Clone(fields)
		maps.DeleteFunc(fields, func(name string, _ any) bool { return strings.HasPrefix(name, "persistedOutput") })
		response = fields
	}
	longest := -1
	mapStrings(response, func(old string) string {
		longest = max(longest, len(old))
		return old
	})
	if longest < 0 {
		return text
	}
	return mapStrings(response, func(old string) string {
		if len(old) != longest {
			return ""
		}
		longest = -1
		return text
	})
}

func isRecord(value any) bool {
	switch v := value.(type) {
	case nil, string:
		return false
	case map[string]any:
		return v["inlineData"] == nil && !slices.ContainsFunc(contentFields, func(name string) bool { return v[name] != nil })
	case []any:
		return !slices.ContainsFunc(v, func(item any) bool { return !isRecord(item) || isPicture(item) })
	}
	return true
}

func isPicture(value any) bool {
	fields, _ := value.(map[string]any)
	return fields["type"] == "image" || fields["type"] == "audio" || fields["inlineData"] != nil
}

// mapStrings copies a value, changing each string of its content, in a fixed order.
func mapStrings(value any, change func(string) string) any {
	switch v := value.(type) {
	case string:
		return change(v)
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = mapStrings(item, change)
		}
		return items
	case map[string]any:
		if isPicture(v) {
			return v
		}
		fields := maps.Clone(v)
		for _, name := range slices.Sorted(maps.Keys(v)) {
			if !slices.Contains(shapeFields, name) {
				fields[name] = mapStrings(v[name], change)
			}
		}
		return fields
	}
	return value
}
