package secret

import (
	"slices"
	"strings"
)

// carriers are the elements that hold a value whose name stands elsewhere.
var carriers = []string{"value", "string", "entry", "property", "param", "parameter", "setting", "Value", "Property", "Parameter"}

// findElement finds the content of an element from its closing tag, if the element
// has a secret's name, or follows one: <password>, <entry key="password">, <key>Password</key><string>.
func findElement(text string, at int) Finding {
	nameEnd := elementName.skip(text, at+2, maxNameBytes)
	name := text[at+2 : nameEnd]
	if len(name) < 4 && name != "pwd" && isASCII(name) {
		return Finding{}
	}
	kind := kindOfName(name)
	if kind == "" && !slices.Contains(carriers, name) || !strings.HasPrefix(text[nameEnd:], ">") {
		return Finding{}
	}
	content, tagEnd := contentBefore(text, at)
	tagStart := strings.LastIndexByte(text[max(0, tagEnd-maxTagBytes):tagEnd], '<')
	if tagStart < 0 || content.start == content.end {
		return Finding{}
	}
	tagStart += max(0, tagEnd-maxTagBytes)
	if !strings.HasPrefix(text[tagStart+1:], name) {
		return Finding{}
	}
	if kind == "" {
		kind = announcedKind(text, tagEnd)
	}
	if kind == "" {
		kind = announcedKind(text, tagStart)
	}
	if kind == "" {
		return Finding{}
	}
	return judgeValue(text, content, kind, formPlain)
}

const maxTagBytes = 512

var elementName = func() *charset {
	set := *newCharset(letterChars + digitChars + "_-.:")
	for c := 0x80; c <= 0xff; c++ {
		set[c] = true
	}
	return &set
}()

// contentBefore returns the text before the closing tag at text[at], and where the ">" before that stands.
func contentBefore(text string, at int) (content value, tagEnd int) {
	const opening, closing = "<![CDATA[", "]]>"
	from := max(0, at-maxValueBytes)
	end := pemSpace.skipBack(text, at, 64)
	if strings.HasSuffix(text[:end], closing) {
		end, from = end-len(closing), max(0, at-maxTagBytes)
		if i := strings.LastIndex(text[from:max(from, end)], opening); i >= 0 {
			return value{from + i + len(opening), end, true}, max(0, pemSpace.skipBack(text, from+i, 64)-1)
		}
		return value{}, 0
	}
	i := strings.LastIndexAny(text[from:end], "<>")
	if i < 0 || text[from+i] != '>' {
		return value{}, 0
	}
	return value{pemSpace.skip(text, from+i+1, end-from-i-1), end, true}, from + i
}

var namePadding = newCharset(" \t\r\n\"'\\,")

// announcedKind returns the kind of secret named just before text[at], as in
// name="password", `name: API_KEY` or <key>Password</key>.
func announcedKind(text string, at int) string {
	end := namePadding.skipBack(text, at, 64)
	for _, closing := range []string{"</name>", "</key>"} {
		if strings.HasSuffix(text[:end], closing) {
			end -= len(closing)
			return kindOfName(text[elementName.skipBack(text, end, maxNameBytes):end])
		}
	}
	start := elementName.skipBack(text, end, maxNameBytes)
	sign := namePadding.skipBack(text, start, 16) - 1
	if sign < 0 || text[sign] != '=' && text[sign] != ':' {
		return ""
	}
	keyEnd := namePadding.skipBack(text, sign, 4)
	if key := text[letter.skipBack(text, keyEnd, 8):keyEnd]; !strings.EqualFold(key, "name") && !strings.EqualFold(key, "key") {
		return ""
	}
	return kindOfName(text[start:end])
}
