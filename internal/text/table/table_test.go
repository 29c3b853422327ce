package table

import (
	"encoding/json"
	"errors"
	"io"
	"math"
	"strings"
	"testing"
	"time"
)

func render(t *testing.T, format Format, columns []string, rows ...[]any) string {
	t.Helper()
	var out strings.Builder
	w := New(&out, format, columns...)
	for _, row := range rows {
		if err := w.Row(row...); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Flush(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestFormats(t *testing.T) {
	at := time.Date(2026, 1, 2, 4, 4, 5, 500e6, time.FixedZone("", 3600))
	rows := [][]any{
		{"代理", 1200, []string{"a", "b"}, &at},
		{"x\ty\\", -0.5, []uint8{1, 2}, (*time.Time)(nil)},
	}
	for format, want := range map[Format]string{
		Text: "agent     n  list       at\n" +
			`代理   1200  ["a","b"]  2026-01-02 03:04:05.5` + "\n" +
			`x\ty\  -0.5  [1,2]` + "\n",
		JSON: `{"agent":"代理","n":1200,"list":["a","b"],"at":"2026-01-02T03:04:05.5Z"}` + "\n" +
			`{"agent":"x\ty\\","n":-0.5,"list":[1,2],"at":null}` + "\n",
		TSV: "代理\t1200\t[\"a\",\"b\"]\t2026-01-02 03:04:05.5\nx\\ty\\\\\t-0.5\t[1,2]\t\\N\n",
		CSV: "agent,n,list,at\n" + `代理,1200,"[""a"",""b""]",2026-01-02 03:04:05.5` + "\nx\ty\\,-0.5,\"[1,2]\",\n",
	} {
		if got := render(t, format, []string{"agent", "n", "list", "at"}, rows...); got != want {
			t.Errorf("%s:\n%s\nwant:\n%s", format, got, want)
		}
	}
}

func TestNoRows(t *testing.T) {
	for format, want := range map[Format]string{Text: "a  b\n", CSV: "a,b\n", TSV: "", JSON: ""} {
		if got := render(t, format, []string{"a", "b"}); got != want {
			t.Errorf("%s: %q, want %q", format, got, want)
		}
	}
}

func TestTextNeverDrivesTheTerminal(t *testing.T) {
	const hostile = "\x1b]0;title\a\u009b2J\u202eevil\r\x7f"
	for _, format := range []Format{Text, JSON, TSV, CSV} {
		got := render(t, format, []string{hostile, "list"}, []any{hostile + "\x9b", []string{hostile}})
		if strings.ContainsAny(got, "\x1b\a\u009b\u202e\r\x7f") || strings.Contains(got, "\x9b") {
			t.Errorf("%s: %q", format, got)
		}
	}
	var back map[string]string
	if err := json.Unmarshal([]byte(render(t, JSON, []string{"a"}, []any{hostile})), &back); err != nil || back["a"] != hostile {
		t.Errorf("JSON gave back %q, %v", back["a"], err)
	}
	if got := render(t, TSV, []string{"a"}, []any{"\x1b\u202e"}); got != `\x1b\xe2\x80\xae`+"\n" {
		t.Errorf("TSV gave %q", got)
	}
}

func TestCSVDefusesFormulas(t *testing.T) {
	got := render(t, CSV, []string{"=h", "b", "c", "d", "e", "f"}, []any{"=1+1", "@SUM(A1)", "\t+x", "-2+3", -7, "a=b"})
	if want := "'=h,b,c,d,e,f\n'=1+1,'@SUM(A1),'\t+x,'-2+3,-7,a=b\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestJSONHasNoNaN(t *testing.T) {
	if got := render(t, JSON, []string{"a"}, []any{math.NaN()}); got != `{"a":null}`+"\n" {
		t.Errorf("got %q", got)
	}
}

func TestLongTablesKeepEveryRow(t *testing.T) {
	rows := make([][]any, 2*alignedRows+5)
	for i := range rows {
		rows[i] = []any{i}
	}
	if got := strings.Count(render(t, Text, []string{"n"}, rows...), "\n"); got != len(rows)+1 {
		t.Errorf("%d lines", got)
	}
}

func TestWriteErrorsSurface(t *testing.T) {
	reader, writer := io.Pipe()
	_ = reader.Close()
	w := New(writer, CSV, "a")
	if err := errors.Join(w.Row("x"), w.Flush()); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}

func TestClip(t *testing.T) {
	for text, want := range map[string]string{"": "", "héé": "héé", "héél": "hé…"} {
		if got := Clip(text, 3); got != want {
			t.Errorf("Clip(%q) = %q", text, got)
		}
	}
}
