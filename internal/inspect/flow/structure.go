package flow

import (
	"errors"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// scalars returns the keys and values of a JSON, JSON Lines or YAML document
// (which covers most printed Python values), or false if text is none.
func scalars(text string) ([]string, bool) {
	text = strings.TrimSpace(text)
	if text == "" {
		return nil, false
	}
	if text[0] == '{' || text[0] == '[' {
		if found, ok := jsonScalars(text, true); ok {
			return found, true
		}
		// Python leaves escapes in single quotes, where YAML does not read them.
		return yamlScalars(strings.ReplaceAll(text, `\'`, `''`))
	}
	return yamlScalars(text)
}

// ArgTexts returns the text and number values of a JSON object, at any depth.
func ArgTexts(args string) []string {
	found, _ := jsonScalars(args, false)
	return found
}

// jsonScalars returns what it could read, and whether that was all.
func jsonScalars(text string, withKeys bool) (found []string, whole bool) {
	decoder := jsontext.NewDecoder(strings.NewReader(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return found, errors.Is(err, io.EOF)
		}
		container, tokens := decoder.StackIndex(decoder.StackDepth())
		isKey := container == '{' && tokens%2 == 1
		if (token.Kind() == '"' || token.Kind() == '0') && (withKeys || !isKey) {
			found = append(found, token.String())
		}
	}
}

func yamlScalars(text string) (found []string, ok bool) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var document, next yaml.Node
	if decoder.Decode(&document) != nil || !errors.Is(decoder.Decode(&next), io.EOF) ||
		len(document.Content) != 1 || len(document.Content[0].Content) == 0 {
		return nil, false
	}
	// Much prose happens to be YAML. Data has short keys and no comments, anchors or tags.
	var walk func(node *yaml.Node, isKey bool) bool
	walk = func(node *yaml.Node, isKey bool) bool {
		if node.HeadComment+node.LineComment+node.FootComment != "" || node.Style&yaml.TaggedStyle != 0 ||
			node.Anchor != "" && node.Kind == yaml.ScalarNode || isKey && node.Style == 0 && strings.Count(node.Value, " ") >= maxKeyWords {
			return false
		}
		if node.Kind == yaml.ScalarNode {
			found = append(found, node.Value)
		}
		for i, child := range node.Content {
			if !walk(child, node.Kind == yaml.MappingNode && i%2 == 0) {
				return false
			}
		}
		return true
	}
	ok = walk(&document, false)
	return found, ok
}

const maxKeyWords = 4

// withoutMarkup turns HTML or XML into lines of text. It keeps what a browser
// hides and a model reads: comments, attributes and scripts.
func withoutMarkup(text string) string {
	if !strings.Contains(text, "</") && !strings.Contains(text, "<!--") && !strings.Contains(text, "<br") {
		return text
	}
	var out strings.Builder
	for tokenizer := html.NewTokenizer(strings.NewReader(text)); ; {
		kind := tokenizer.Next()
		raw := string(tokenizer.Raw())
		if kind == html.ErrorToken {
			return out.String() + raw
		}
		switch token := tokenizer.Token(); {
		case kind == html.TextToken && strings.TrimSpace(token.Data) == "":
			out.WriteByte(' ')
		case kind == html.TextToken:
			out.WriteString(token.Data)
		case kind == html.CommentToken || kind == html.DoctypeToken:
			out.WriteString("\n\n" + token.Data + "\n\n")
		case strings.ContainsAny(token.Data, "@.") || strings.Contains(raw, token.Data+"//") || kind == html.EndTagToken && strings.Contains(raw, " "):
			out.WriteString(raw) // <kim@example.com> is no tag
		default:
			writeTag(&out, token)
		}
	}
}

func writeTag(out *strings.Builder, tag html.Token) {
	switch tag.DataAtom {
	case atom.A, atom.B, atom.I, atom.U, atom.Em, atom.Strong, atom.Span, atom.Font, atom.Code, atom.Small, atom.Mark:
	case atom.Thead, atom.Tbody:
	case atom.Tr:
		if tag.Type == html.StartTagToken {
			out.WriteByte('\n')
		}
	case atom.Td, atom.Th:
		if tag.Type == html.EndTagToken {
			out.WriteByte('\t')
		}
	default:
		out.WriteByte('\n')
	}
	for _, attribute := range tag.Attr {
		switch {
		case attribute.Key == "class" || attribute.Key == "style":
		case attribute.Val == "":
			out.WriteString(" " + attribute.Key + " ")
		case strings.Contains(attribute.Val, " "):
			out.WriteString("\n" + attribute.Val + "\n")
		default:
			out.WriteString(" " + attribute.Val + " ")
		}
	}
}

// splitEntry cuts a line such as "IBAN: DE89 3704" into its label and value.
func splitEntry(line string) (label, value string, ok bool) {
	label, value, ok = strings.Cut(line, ": ")
	value = strings.TrimSpace(value)
	return label, value, ok && value != "" && len(strings.Fields(label)) <= maxKeyWords && !strings.ContainsAny(label, ".!?,")
}

// splitRow returns the cells of a table's row, if a neighbouring line has as many.
func splitRow(line, before, after string) []string {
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
