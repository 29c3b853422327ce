package hostlog

import (
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/cepd/cepd/internal/text/eventjson"
)

// contentFields mark a response whose strings are its content, rather than a record to be read as JSON.
var contentFields = []string{"stdout", "stderr", "content", "file", "output", "result", "text"}

var keyword = regexp.MustCompile(`^(?:[a-z_]{1,24}|[a-z]{1,12}/[\w.+-]{1,80})$`)

// isShape holds for what a host needs to accept a response, and for a picture. Under those names, other text is content.
func isShape(name string, value any) bool {
	word, _ := value.(string)
	switch name {
	case "type", "mode", "status", "mimeType", "media_type":
		return keyword.MatchString(word)
	case "filePath", "persistedOutputPath":
		return word != "" && !strings.Contains(word, "\n")
	case "base64", "blob":
		return word != "" && !strings.Contains(word, " ")
	}
	return false
}

// Text returns what a tool's response says.
func Text(response any) string {
	fields, _ := response.(object)
	if fields["llmContent"] != nil {
		response = fields["llmContent"]
	}
	if structured := fields["structuredContent"]; structured != nil {
		// Servers mostly repeat it as text. Said once, it can be read as JSON.
		var repeated any
		content := Text(fields["content"])
		if content == "" || eventjson.Unmarshal([]byte(content), &repeated) == nil && reflect.DeepEqual(repeated, structured) {
			return asJSON(structured)
		}
		return content + "\n" + asJSON(structured)
	}
	if isRecord(response) {
		return asJSON(response)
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

func asJSON(value any) string {
	data, _ := eventjson.Marshal(value) // it was decoded from JSON
	return string(data)
}

const toolError = "the tool reported an error"

func responseError(response any) string {
	fields, _ := response.(object)
	if detail, ok := fields["error"].(object); ok {
		return Text(detail["message"])
	}
	if fields["isError"] == true || fields["is_error"] == true {
		return toolError
	}
	message, _ := fields["error"].(string)
	return message
}

// WithText returns a response of the same shape that says only text. Claude Code
// keeps the original if a replacement has another shape.
func WithText(response any, text string) any {
	var parsed object
	if isRecord(response) && eventjson.Unmarshal([]byte(text), &parsed) == nil {
		return parsed
	}
	if fields, ok := response.(object); ok {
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
	case object:
		return v["inlineData"] == nil && !slices.ContainsFunc(contentFields, func(name string) bool { return v[name] != nil })
	case []any:
		return len(v) > 0 && !slices.ContainsFunc(v, func(item any) bool { return !isRecord(item) || isPicture(item) })
	}
	return true
}

func isPicture(value any) bool {
	fields, _ := value.(object)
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
	case object:
		if isPicture(v) {
			return v
		}
		fields := maps.Clone(v)
		for _, name := range slices.Sorted(maps.Keys(v)) {
			if !isShape(name, v[name]) {
				fields[name] = mapStrings(v[name], change)
			}
		}
		return fields
	}
	return value
}
