package flow

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"
)

// scalar is a key or a value of a document.
type scalar struct {
	text   string
	record int // numbers the innermost object that is an item of a list; 0 outside any
	key    bool
}

// scalars returns the keys and values of a JSON, JSON Lines or YAML document
// (which covers most printed Python values), or false if text is none.
func scalars(text string) ([]scalar, bool) {
	text = strings.TrimSpace(text)
	if text == "" {
		return nil, false
	}
	if text[0] == '{' || text[0] == '[' {
		if found, ok := jsonScalars(text); ok {
			return found, true
		}
		// Python leaves escapes in single quotes, where YAML does not read them.
		return yamlScalars(strings.ReplaceAll(text, `\'`, `''`))
	}
	return yamlScalars(text)
}

// ArgTexts returns the text and number values of a JSON object, at any depth.
func ArgTexts(args string) []string {
	values, _ := valuesAndKeys(args)
	return values
}

func valuesAndKeys(object string) (values, keys []string) {
	found, _ := jsonScalars(object)
	for _, s := range found {
		if s.key {
			keys = append(keys, s.text)
		} else {
			values = append(values, s.text)
		}
	}
	return values, keys
}

// jsonScalars returns what it could read, and whether that was all.
func jsonScalars(text string) (found []scalar, whole bool) {
	open, records := []int{0}, 0 // the record of each open object
	decoder := jsontext.NewDecoder(strings.NewReader(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return found, errors.Is(err, io.EOF)
		}
		container, tokens := decoder.StackIndex(decoder.StackDepth())
		record := open[len(open)-1]
		switch token.Kind() {
		case '"', '0':
			found = append(found, scalar{token.String(), record, container == '{' && tokens%2 == 1})
		case '{':
			if outer, _ := decoder.StackIndex(decoder.StackDepth() - 1); outer != '{' {
				records++
				record = records
			}
			open = append(open, record)
		case '}':
			open = open[:len(open)-1]
		}
	}
}

func yamlScalars(text string) (found []scalar, ok bool) {
	if len(text) > maxYAMLBytes {
		return nil, false
	}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var document, next yaml.Node
	if decoder.Decode(&document) != nil || !errors.Is(decoder.Decode(&next), io.EOF) ||
		len(document.Content) != 1 || len(document.Content[0].Content) == 0 {
		return nil, false
	}
	// Much prose happens to be YAML. Data has short keys and no comments, anchors or tags.
	records := 0
	var walk func(node *yaml.Node, record int, isKey bool) bool
	walk = func(node *yaml.Node, record int, isKey bool) bool {
		if node.HeadComment+node.LineComment+node.FootComment != "" || node.Style&yaml.TaggedStyle != 0 ||
			node.Anchor != "" && node.Kind == yaml.ScalarNode || isKey && node.Style == 0 && strings.Count(node.Value, " ") >= maxKeyWords {
			return false
		}
		if node.Kind == yaml.ScalarNode {
			found = append(found, scalar{node.Value, record, isKey})
		}
		for i, child := range node.Content {
			if node.Kind == yaml.SequenceNode && child.Kind == yaml.MappingNode {
				records++
				record = records
			}
			if !walk(child, record, node.Kind == yaml.MappingNode && i%2 == 0) {
				return false
			}
		}
		return true
	}
	ok = walk(&document, 0, false)
	return found, ok
}

const (
	maxKeyWords  = 4
	maxYAMLBytes = 128 << 10 // the parser is slow, and a longer text is read line by line
)

// cutFrame separates JSON from a short heading, fence or footer that a tool printed around it.
func cutFrame(text string) (frame, data string) {
	const maxFrameBytes = 200
	start, end := strings.IndexAny(text, "{["), strings.LastIndexAny(text, "}]")+1
	if start < 0 || end <= start || start+len(text)-end > maxFrameBytes || !jsontext.Value(text[start:end]).IsValid() {
		return "", text
	}
	// A sentence may quote JSON too.
	if before := strings.TrimRight(text[:start], " "); before != "" && !strings.ContainsAny(before[len(before)-1:], ":\n>") ||
		isRequest(canonical(before)) {
		return "", text
	}
	return text[:start] + "\n" + text[end:], text[start:end]
}

// splitEntry cuts a line such as "IBAN: DE89 3704" into its label and value.
func splitEntry(line string) (label, value string, ok bool) {
	label, value, ok = strings.Cut(line, ": ")
	value = strings.TrimSpace(value)
	if !ok || value == "" || strings.ContainsAny(label, ".!?,") {
		return label, value, false
	}
	count := 0
	for range strings.FieldsSeq(label) {
		if count++; count > maxKeyWords {
			break
		}
	}
	return label, value, count <= maxKeyWords
}

// splitRow returns the cells of a table's row, if bars enclose it or a neighbouring line has as many.
func splitRow(line, before, after string) []string {
	if len(line) > 2 && line[0] == '|' && line[len(line)-1] == '|' {
		return strings.Split(line, "|")
	}
	for _, separator := range []string{"\t", "|", ",", ";"} {
		n := strings.Count(line, separator)
		if n == 0 || n != strings.Count(before, separator) && n != strings.Count(after, separator) {
			continue
		}
		// Sentences put a space after a comma, and tables do not.
		if separator == "\t" || separator == "|" || strings.Count(line, separator+" ")*2 < n && !strings.HasSuffix(line, separator) {
			return strings.Split(line, separator)
		}
	}
	return nil
}

// inRecord reports whether lines[at] is one of three or more entries in a row.
func inRecord(lines []string, at int) bool {
	run := 0
	for _, line := range lines[max(0, at-2):min(len(lines), at+3)] {
		if _, _, isEntry := splitEntry(line); !isEntry {
			run = 0
		} else if run++; run == 3 {
			return true
		}
	}
	return false
}

// isList reports whether lines are bare names, and no sentence broken up.
func isList(lines []string) bool {
	return !slices.ContainsFunc(lines, func(line string) bool {
		first, _, _ := strings.Cut(strings.ToLower(line), " ")
		return strings.Count(line, " ") >= 3 || strings.ContainsAny(line, ",|\t") || strings.Contains(line+" ", ": ") ||
			commonWords[first] || verbActions[first] != 0
	})
}
