package lines_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"

	"github.com/cepd/cepd/internal/text/lines"
)

func split(r io.Reader) string {
	var got []string
	for line, err := range lines.Read("f", r) {
		if err != nil {
			got = append(got, err.Error())
		} else {
			got = append(got, fmt.Sprintf("%d=%s", line.Number, line.Data))
		}
	}
	return strings.Join(got, " | ")
}

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return out.String()
}

func TestRead(t *testing.T) {
	const clean, want = "{\"a\":\"é\"}\n{\"b\":2}\n", `1={"a":"é"} | 2={"b":2}`
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, c := range map[string][2]string{
		"clean":             {clean, want},
		"empty":             {"", ""},
		"Windows":           {"\uFEFF{\"a\":\"é\"}\r\n{\"b\":2}", want},
		"old Mac":           {"{\"a\":\"é\"}\r{\"b\":2}\r", want},
		"old Mac, untidy":   {"[info] up\r\r  {}\r{\"a\":\r{}\r\n{}\n", "1=[info] up | 3={} | 4={\"a\": | 5={} | 6={}"},
		"old Mac, indented": {"{\r \"a\": 1\r}\r{\r}\r", "1={\r \"a\": 1\r} | 2={\n}"},
		"returns in JSON":   {"{\r\"a\"\r:\r[1,\r{}\r]\r}\n{}", "1={\r\"a\"\r:\r[1,\r{}\r]\r} | 2={}"},
		"UTF-16":            {utf16, want},
		"joined files":      {"\uFEFF{\"a\":\"é\"}\n\uFEFF{\"b\":2}\n", want},
		"gzip":              {gzipped("\uFEFF" + clean), want},
		"gzip, cut short":   {strings.TrimSuffix(gzipped(clean), "\x00"), want + " | f:3: unexpected EOF"},
		"blank lines":       {"\n  {} \n\t\r\n{}\n\n", "2={} | 4={}"},
		"bad lines":         {"[info] up\n{\"a\":\n{\n{}\n\xff\n[1]", "1=[info] up | 2={\"a\": | 3={ | 4={} | 5=\xff | 6=[1]"},
		"indented":          {"{\n  \"a\": {\n  }\n}\n{}\n", "1={\n  \"a\": {\n  }\n} | 5={}"},
		"array":             {`[{"a":"},\"]"},{"b":[1,{}]}, 3]`, `1={"a":"},\"]"} | 1={"b":[1,{}]} | 1=3`},
		"indented array":    {"[\r\n {\r\n },\r\n {}\r\n]\r\n[]\n{}", "2={\r\n } | 4={} | 7={}"},
		"unclosed array":    {"[{},\n{\"a\"", "1={} | 2={\"a\" | f:2: the input ends inside a JSON array"},
	} {
		if got := split(strings.NewReader(c[0])); got != c[1] {
			t.Errorf("%s: got %q, want %q", name, got, c[1])
		}
		if got := split(iotest.OneByteReader(strings.NewReader(c[0]))); got != c[1] {
			t.Errorf("%s, a byte at a time: got %q, want %q", name, got, c[1])
		}
	}
}

func TestLongFilesSplitAlikeWhateverEndsTheirLines(t *testing.T) {
	var text strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&text, "{\"n\":%d}\n", i)
	}
	want := split(strings.NewReader(text.String()))
	for _, end := range []string{"\r", "\r\n"} {
		if got := split(strings.NewReader(strings.ReplaceAll(text.String(), "\n", end))); got != want {
			t.Errorf("%q gives %.200q", end, got)
		}
	}
}

func TestReadingGoesOnAfterAnOverlongLine(t *testing.T) {
	got := split(strings.NewReader(strings.Repeat("x", lines.MaxBytes+1) + "\n{}"))
	if want := "f:1: the record is longer than the limit of 33554432 bytes | 2={}"; got != want {
		t.Errorf("got %.200q", got)
	}
}

func TestRecordIsYieldedWhileThePipeStaysOpen(t *testing.T) {
	r, w := io.Pipe()
	go func() { _, _ = io.WriteString(w, "{}\n") }()
	for line, err := range lines.Read("f", r) {
		if string(line.Data) != "{}" {
			t.Errorf("got %q, %v", line.Data, err)
		}
		break
	}
}
