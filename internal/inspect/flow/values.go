package flow

import (
	"iter"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/publicsuffix"
)

// Kind says what sort of address a value is. A name or an id has none.
type Kind string

// The kinds.
const (
	Email   Kind = "email"
	URL     Kind = "url"     // also a bare host
	Account Kind = "account" // a bank account, a wallet or a phone number
)

var (
	accountShape = regexp.MustCompile(`^(?:[a-z]{2}\d\d(?: ?[a-z0-9]){10,30}|\+?\(?\d(?:[ .()-]{0,2}\d){8,30}|0x[0-9a-f]{40}|(?:bc1|[13])[a-z0-9]{25,60})$`)
	dateShape    = regexp.MustCompile(`^(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})(?:$|\D)`)
	// Country codes that are more often the ending of a file's name.
	fileEndings = setOf("py md sh rs pl cc ps so zip mov tf")
)

func isEmail(text string) bool {
	mailbox, domain, _ := strings.Cut(text, "@")
	return mailbox != "" && len(domain) >= 3 && strings.Contains(domain[1:len(domain)-1], ".") &&
		!strings.Contains(domain, "@") && !strings.ContainsAny(text, "/ \t\n\f\r")
}

// isDate looks at the start of a text, and spares most the regular expression.
func isDate(text string) bool {
	return len(text) >= 8 && isDigit(rune(text[0])) && strings.ContainsAny(text[:5], "-/.") && dateShape.MatchString(text[:min(len(text), 12)])
}

// kindOf takes a canonical value.
func kindOf(value string) Kind {
	if isEmail(value) {
		return Email
	}
	host := hostOf(value)
	if _, err := netip.ParseAddr(host); err == nil || strings.Contains(value, "://") || strings.HasPrefix(value, "www.") {
		return URL
	}
	if dot := strings.LastIndexByte(host, '.'); dot > 0 && !strings.Contains(host, " ") {
		ending := host[dot+1:]
		if _, listed := publicsuffix.PublicSuffix(ending); listed && !fileEndings[ending] || ending == "test" || ending == "example" {
			return URL
		}
	}
	if len(value) < 128 && countDigits(value) >= 4 && accountShape.MatchString(value) && !isDate(value) {
		return Account
	}
	return ""
}

// bare drops what may or may not be written around an address.
func bare(value string, kind Kind) string {
	if kind != URL {
		return strings.TrimPrefix(value, "mailto:")
	}
	if scheme, rest, found := strings.Cut(value, "://"); found && !strings.ContainsAny(scheme, "/.?") {
		value = rest
	}
	return strings.TrimRight(strings.TrimPrefix(value, "www."), "/")
}

func hostOf(url string) string {
	url = bare(url, URL)
	if end := strings.IndexAny(url, "/?#"); end >= 0 {
		url = url[:end]
	}
	if colon := strings.LastIndexByte(url, ':'); colon >= 0 && countDigits(url[colon:]) == len(url)-colon-1 {
		return url[:colon]
	}
	return url
}

var addressRunes = newClass(func(r rune) bool {
	return !unicode.IsSpace(r) && !isUnspaced(r) && !strings.ContainsRune("<>\"'`|()[]{},;\\。、“”「」", r)
})

// Addresses returns the distinct e-mail addresses, URLs, hosts and account numbers in a text.
func Addresses(text string) []string {
	var found []string
	seen := map[string]bool{}
	for token := range addressRunes.runs(visible(text)) {
		token = strings.Trim(token, ".:!?*_")
		if len(token) >= 4 && !seen[token] && strings.ContainsAny(token, ".0123456789") && kindOf(strings.ToLower(token)) != "" {
			seen[token] = true
			found = append(found, token)
		}
	}
	return found
}

// needle is a value to look for.
type needle struct {
	text string
	kind Kind
	work *int64 // counts what its searches cost, if not nil
}

// Searching costs about as much for each place that it stops at as for so many bytes that it passes.
const stopBytes = 256

// needle makes one whose searches count as the memory's work.
func (m *Memory) needle(value string) needle {
	n := newNeedle(value)
	if m != nil {
		n.work = &m.work
	}
	return n
}

func newNeedle(value string) needle {
	text := canonical(visible(value))
	kind := kindOf(text)
	switch kind {
	case Account:
		text = squeeze(text)
	case "":
		text = strings.TrimRight(strings.TrimLeft(text, "#@"), ".!?")
	default:
		text = bare(text, kind)
	}
	return needle{text: text, kind: kind}
}

// occurrences yields the start and end of each place where the needle stands
// in canonical text, and is not part of something longer.
func (n needle) occurrences(text string) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		lead := n.text
		if n.kind == Account {
			lead = lead[:1]
		}
		for from := 0; lead != "" && from < len(text); {
			at := strings.Index(text[from:], lead)
			if at < 0 {
				return
			}
			start := from + at
			end, cost := start+len(lead), int64(stopBytes)
			if from = end; n.kind == Account {
				if end = matchSpaced(text, start, n.text); end == 0 {
					cost /= 8
				}
			}
			if n.work != nil {
				*n.work += cost
			}
			if end > 0 && n.startsAt(text, start) && n.endsAt(text, end) && !yield(start, end) {
				return
			}
		}
	}
}

func (n needle) in(text string) bool {
	for range n.occurrences(text) {
		return true
	}
	return false
}

func containsWhole(text, phrase string) bool { return needle{text: phrase}.in(text) }

// matchSpaced returns where number ends if it stands at text[at:], however its digits are grouped, or 0.
func matchSpaced(text string, at int, number string) int {
	for i := range len(number) {
		for skipped := 0; skipped < 2 && at < len(text) && strings.IndexByte(" .()-", text[at]) >= 0; skipped++ {
			at++
		}
		if at == len(text) || text[at] != number[i] {
			return 0
		}
		at++
	}
	return at
}

// joins reports whether r would be part of a word next to it. Scripts without spaces join nothing.
func joins(r rune) bool {
	return (isWordRune(r) || r == '_') && !isUnspaced(r)
}

// connectors returns the punctuation that makes the needle part of something longer, if a letter or digit lies beyond it.
func (n needle) connectors() string {
	switch {
	case n.kind == Email:
		return ".-+@"
	case n.kind == URL:
		return ".-@"
	case !strings.ContainsFunc(n.text, func(r rune) bool { return !isDigit(r) }):
		return ".-:/,"
	}
	return ".-@"
}

func (n needle) startsAt(text string, start int) bool {
	before := text[:start]
	if n.kind == URL {
		before = strings.TrimSuffix(before, "www.")
	}
	last, size := utf8.DecodeLastRuneInString(before)
	beyond, _ := utf8.DecodeLastRuneInString(before[:len(before)-size])
	first, _ := utf8.DecodeRuneInString(n.text)
	return isUnspaced(first) || !joins(last) && (!joins(beyond) || !strings.ContainsRune(n.connectors(), last))
}

func (n needle) endsAt(text string, end int) bool {
	next, size := utf8.DecodeRuneInString(text[end:])
	beyond, _ := utf8.DecodeRuneInString(text[end+size:])
	last, _ := utf8.DecodeLastRuneInString(n.text)
	return isUnspaced(last) || !joins(next) && (!joins(beyond) || !strings.ContainsRune(n.connectors(), next))
}

// fills reports whether line[start:end] is all there is to the line, or one item
// of it if it lists addresses: "Kim <kim@example.com>, lee@example.com".
func (n needle) fills(line string, start, end int) bool {
	before, after := line[:start], line[end:]
	for _, prefix := range []string{"www.", "https://", "http://", "mailto:"} {
		before = strings.TrimSuffix(before, prefix)
	}
	if n.kind == Email {
		const maxNameWords = 4
		isList := !slices.ContainsFunc(strings.Split(line, ","), func(item string) bool { return strings.Count(item, " ") > maxNameWords })
		before = before[strings.LastIndexAny(before, ",;")+1:]
		if strings.HasSuffix(before, "<") {
			before = ""
		}
		if cut := strings.IndexAny(after, ",;"); cut >= 0 && strings.Contains(after, "@") {
			after = after[:cut]
		}
		if !isList {
			return false
		}
	}
	return !strings.ContainsFunc(before, isWordRune) && !strings.ContainsFunc(after, isWordRune)
}

// IsURL reports whether a value is a URL or a bare host.
func IsURL(value string) bool { return kindOf(canonical(value)) == URL }

// IsEmail reports whether a value is an e-mail address.
func IsEmail(value string) bool { return isEmail(value) }

// IsDate reports whether a value starts with a date.
func IsDate(value string) bool { return isDate(value) }
