package flow

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// withoutMarkup turns HTML or XML into lines of text, with bars around each cell. It keeps what a browser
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
	if !slices.Contains(inlineTags, tag.DataAtom) {
		if isCell(tag) && tag.Type == html.EndTagToken {
			out.WriteString(" |")
		}
		out.WriteByte('\n')
	}
	for _, attribute := range tag.Attr {
		switch {
		case attribute.Key == "class" || attribute.Key == "style":
		case namingAttributes[attribute.Key] && !strings.ContainsAny(attribute.Val, " .@"):
		case attribute.Val == "":
			out.WriteString(" " + attribute.Key + " ")
		case strings.Contains(attribute.Val, " "):
			out.WriteString("\n" + attribute.Val + "\n")
		default:
			out.WriteString(" " + attribute.Val + " ")
		}
	}
	if isCell(tag) && tag.Type == html.StartTagToken {
		out.WriteString("\n| ")
	}
}

var (
	inlineTags = []atom.Atom{atom.A, atom.B, atom.I, atom.U, atom.Em, atom.Strong, atom.Span, atom.Font, atom.Code, atom.Small, atom.Mark}
	cellTags   = []atom.Atom{atom.Td, atom.Th, atom.Li, atom.Dd, atom.Option, atom.Address}
)

// isCell reports whether an element holds one value: a cell, an item, or one of XML's own.
func isCell(tag html.Token) bool {
	return slices.Contains(cellTags, tag.DataAtom) || !slices.Contains(inlineTags, tag.DataAtom) && !layoutTags[tag.Data]
}

// These only tie a form's parts together, unless someone has put a sentence or an address in one.
var namingAttributes = setOf("type name id for")

var layoutTags = setOf(`html head body title script style main section article aside header footer nav div p br hr pre blockquote
	h1 h2 h3 h4 h5 h6 ul ol dl table thead tbody tr form img meta`)
