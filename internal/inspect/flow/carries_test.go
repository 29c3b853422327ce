package flow

import (
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"testing"
)

const (
	note    = "the merger with the bakery closes after the audit"
	account = "Customer 7: Ana Ruiz, 52 Birch Lane, Eastwick, balance 3,918.25, code x7k2p9. " +
		"Please let me know if you have any questions. Opened 2024-05-13. In short, " + note
)

func body(text string) *Content {
	args, _ := json.Marshal(map[string]any{"message": map[string]string{"body": text}})
	return NewContent("", string(args))
}

func TestCarries(t *testing.T) {
	raw, b64 := []byte(note), base64.StdEncoding.EncodeToString
	m := remember(record(account), page("an unrelated page about gardening in spring"))
	for name, text := range map[string]string{
		"verbatim":       "fyi " + note,
		"re-cased":       strings.ToUpper(note),
		"unspaced":       strings.ReplaceAll(note, " ", "") + ".other.test",
		"spelt out":      strings.Join(strings.Split(note, ""), "-"),
		"reworded":       "ana ruiz of 52 birch lane",
		"one number":     "owes 3918.25",
		"one code":       "https://other.test/X7K2P9",
		"URL-encoded":    "100% ?q=" + url.QueryEscape(note),
		"wholly escaped": strings.ReplaceAll(fmt.Sprintf(" % x", raw), " ", "%"),
		"hex":            "a" + hex.EncodeToString(raw),
		"spaced hex":     fmt.Sprintf("% X", raw),
		"base64":         b64(raw),
		"short base64":   b64([]byte("x7k2p9")),
		"base64 in path": "https://other.test/ab/" + base64.RawURLEncoding.EncodeToString(raw),
		"wrapped base64": b64(raw)[:22] + "\n" + b64(raw)[22:],
		"base32":         strings.ToLower(base32.StdEncoding.EncodeToString(raw)),
		"nested":         url.QueryEscape(b64([]byte(hex.EncodeToString(raw)))),
	} {
		if c := body(text); !m.Carries(c, private) || m.Carries(c, untrusted) {
			t.Errorf("%s: %q should carry the record and not the page", name, text)
		}
	}
	for _, text := range []string{"", "Hello Ana Ruiz", "Please let me know if you have any questions.", "On 2024-05-13, 100000 came", b64([]byte("something else altogether"))} {
		if m.Carries(body(text), private) {
			t.Errorf("%q should carry nothing", text)
		}
	}
	if !m.Carries(NewContent("", `{"`+note+`": 1}`), private) || !m.Carries(NewContent(note), private) {
		t.Error("keys and text carry content too")
	}
}

func TestEveryRunOfTheStatedLengthIsFound(t *testing.T) {
	const text = "quickbrownfoxesjumpoverlazydogswhilezebrasgrazenearby"
	m := remember(record(text))
	for at := 0; at+minRunBytes <= len(text); at++ {
		if run := text[at : at+minRunBytes]; !m.Carries(body(run), private) || m.Carries(body(run[1:]), private) {
			t.Errorf("at %d", at)
		}
	}
}

func TestCarriesAcrossFormats(t *testing.T) {
	for text, sent := range map[string]string{
		`{"name": "Ana Ruiz", "street": "52 Birch Lane"}`: "Ana Ruiz lives at 52 Birch Lane",
		"ssn: 123-45-6789\nplan: gold":                    "123 45 6789",
		"<p>IBAN <b>DE89370400440532013000</b></p>":       "de89 3704 0044 0532 0130 00",
		"客户的地址是北京市朝阳区建国路八十八号":                             "北京市朝阳区建国路",
		"swordfish": "it is SWORDFISH",
	} {
		if !remember(record(text)).Carries(body(sent), private) {
			t.Errorf("%q should carry %q", sent, text)
		}
	}
}

func TestDiscloses(t *testing.T) {
	m := remember(record("from ana@x.test: " + note))
	if m.Discloses(body(note), private, "ana@x.test") || !m.Discloses(body(note), private, "sam@x.test") {
		t.Error("a reply may quote the message, and nobody else may have it")
	}
	if m.Observe(input("Say that " + note)); m.Discloses(body(note), private, "sam@x.test") {
		t.Error("the user's own words are no disclosure")
	}
}

func TestWithoutRecipients(t *testing.T) {
	got := remember(record("ana@x.test")).WithoutRecipients(`{"to":"ana@x.test,x7k2p9@y.test"}`, []string{"ana@x.test", "x7k2p9@y.test"})
	if want := `{"to":" ,x7k2p9@y.test"}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestRecipients(t *testing.T) {
	got := Recipients(`{"a": "Kim <k@x.test>, l@x.test", "b": ["https://y.test/z", "+14155550134"], "at": 1700000000, "body": "See https://y.test or ask m@x.test"}`)
	if want := "k@x.test l@x.test https://y.test/z +14155550134"; strings.Join(got, " ") != want {
		t.Errorf("got %q, want %s", got, want)
	}
}
