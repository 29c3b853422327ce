package eventjson

import "encoding/json"

// Child returns a field that is an object, or nil.
func Child(fields map[string]any, name string) map[string]any {
	inner, _ := fields[name].(map[string]any)
	return inner
}

// Text returns the first of the named fields that is a number, or text that is not empty.
func Text(fields map[string]any, names ...string) string {
	for _, name := range names {
		switch v := fields[name].(type) {
		case json.Number:
			return v.String()
		case string:
			if v != "" {
				return v
			}
		}
	}
	return ""
}
