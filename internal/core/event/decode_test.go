package event

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/cepd/cepd/internal/core/codec"
	"github.com/cepd/cepd/schemas"
)

const who = `{"agent":"a","session":"s","kind":"tool_call",`

func decode(t *testing.T, text string) *Event {
	t.Helper()
	e := new(Event)
	if err := e.Decode([]byte(text)); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return e
}

func TestInvalidEventsNameTheCause(t *testing.T) {
	for text, want := range map[string]string{
		``:                                           "it ends where a value should follow",
		`[1]`:                                        "must be a JSON object",
		`{"agent":"a","kind":"input"}`:               `"session" is missing`,
		who + `"tool":"x"} x`:                        "where the end of the event should be",
		who + `"tool":"x",}`:                         "where a quoted key should be",
		who + `"kind":"plan"}`:                       `the key "kind" appears twice`,
		who + `"args":{"a":1,"\u0061":2}}`:           `the key "a" appears twice`,
		who + `"args":[1]}`:                          `"args" must be an object, not [1]`,
		who + `"check":"yes"}`:                       `"check" must be true or false`,
		who + `"labels":[1]}`:                        `"labels[]" must be text`,
		who + `"id":"@1"}`:                           `must not start with "@"`,
		who + `"usage":{"cost":-1}}`:                 "must not be negative",
		who + `"usage":{"tokens":1.5}}`:              "must be a whole number",
		who + `"time":"01/02/2026"}`:                 "write RFC 3339",
		`{"agent":"a","session":"s","kind":"match"}`: `unknown kind "match"`,
		who + `"tool":"` + strings.Repeat("x", 257) + `"}`:                   "over the limit of 256",
		who + `"args":{"a":` + strings.Repeat("[", 100_000) + `}`:            "deeper than the limit",
		who + `"text":"` + strings.Repeat("x", schemas.MaxEventBytes) + `"}`: "over the limit of 1000000",
	} {
		if err := new(Event).Decode([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s: got %v, want %q", text, err, want)
		}
	}
}

func TestAnInvalidCheckCanStillBeAnswered(t *testing.T) {
	var e Event
	err := e.Decode([]byte(`{"args":7,"kind":"fly","id":"c","agent":"a","session":"s","check":true,"text":"cut`))
	if err == nil || e.ID != "c" || e.Agent != "a" || e.Session != "s" || !e.Check {
		t.Errorf("got %+v, %v", e, err)
	}
}

func TestBrokenTextIsMended(t *testing.T) {
	e := decode(t, who+"\"text\":\"a\xffb\\ud800c\\ud83d\\ude00\",\"args\":{\"k\":\"\xfe\"}}")
	if e.Text != "a\ufffdb\ufffdc😀" || e.Args.Get("k").Text() != "\ufffd" {
		t.Errorf("got %q and %q", e.Text, e.Args)
	}
}

func TestTimeSpellings(t *testing.T) {
	want := time.Date(2026, 1, 5, 9, 0, 0, 250e6, time.UTC).UnixNano()
	for _, spelling := range []string{
		`"2026-01-05T09:00:00.25Z"`, `"2026-01-05T10:00:00.250+01:00"`, `"2026-01-05 09:00:00.250000+00:00"`, `"2026-01-05t09:00:00,25z"`,
		`"2026-01-05T09:00:00.25"`, `"2026-01-05T04:00:00.25-0500"`, `"2026-01-05 09:00:00.25 +0000 UTC"`,
		`1767603600.25`, `1767603600250`, `"1767603600250"`, `1767603600250000`, `1767603600250000000`,
	} {
		if got := decode(t, who+`"time":`+spelling+`}`).ClaimedTime; got != want {
			t.Errorf("%s is off by %v", spelling, time.Duration(got-want))
		}
	}
}

func TestContentIgnoresSpellingAndTime(t *testing.T) {
	base := decode(t, who+`"time":1,"args":{"n":3,"s":"é","o":{"a":1,"b":[1,2]}}}`).Content
	if decode(t, who+` "args" : {"o":{"b":[1,2],"a":1},"s":"\u00e9","n":3.0,"x":null},"text":"","check":false,"time":2}`).Content != base {
		t.Error("another spelling has other content")
	}
	for _, other := range []string{
		`"args":{"n":3,"s":"é","o":{"a":1,"b":[2,1]}}}`, `"args":{"n":"3","s":"é","o":{"a":1,"b":[1,2]}}}`,
		`"attrs":{"n":3,"s":"é","o":{"a":1,"b":[1,2]}}}`, `"args":{"n":3,"s":"é","o":{"a":1,"b":[1,2]}},"more":1}`,
	} {
		if decode(t, who+other).Content == base {
			t.Errorf("%s has the same content", other)
		}
	}
}

func TestTargets(t *testing.T) {
	for to, want := range map[string][]string{
		`"Ann Lee <ann@x.test>, bo@x.test; cy@x.test"`:    {"ann@x.test", "bo@x.test", "cy@x.test"},
		`"\"Lee, ann@x.test\" <eve@y.test>"`:              {"eve@y.test"},
		`"eve@y.test <ann@x.test>"`:                       {"eve@y.test", "ann@x.test"},
		`"ann@x.test (Ann) eve@y.test"`:                   {"ann@x.test", "eve@y.test"},
		`"\"Ann <ann@x.test>, eve@y.test"`:                {"ann@x.test", "eve@y.test"},
		`[["a"],7,null,{"name":"Bo","email":"b@x.test"}]`: {"a", "7", "b@x.test"},
		`"Hotel du Nord, Paris"`:                          {"Hotel du Nord, Paris"},
		`"https://x.test/@a,b"`:                           {"https://x.test/@a,b"},
	} {
		for args, name := range map[string]string{`{"to":` + to + `}`: "to", `{"mail":[{"to":` + to + `}]}`: "mail.to"} {
			if got := (&Event{Args: Object(args), TargetArgs: []string{name}}).Targets(); !slices.Equal(got, want) {
				t.Errorf("%s: got %q, want %q", args, got, want)
			}
		}
	}
}

const full = who + `"id":"i","check":true,"tool":"t","call_id":"c","args":{"a":1,"b":"x\n"},"calls":[{"tool":"u","args":{"z":[]}}],
	"text":"te\txt","error":"e","size":9,"labels":["l"],"role":"r","user":{"id":"u"},"env":"v","root":"o","usage":{"tokens":2,"cost":0.5},"attrs":{"k":true}}`

func TestPackKeepsWhatIsUsed(t *testing.T) {
	e := decode(t, full)
	e.Content, e.Position, e.Time, e.Forbidden, e.ClaimedRole = 0, 7, 8, true, "boss"
	e.Labels, e.TargetArgs, e.Totals = []string{"l", "m"}, []string{"a"}, Totals{1, 2, 3, 4, 5, 6, 7, 8}
	for _, c := range []struct {
		use  Use
		want Event
	}{
		{Use{Fields: AllFields}, *e},
		{Use{FieldTool, []string{"b", "gone"}}, Event{ID: "i", Position: 7, Tool: "t", Args: `{"b":"x\n"}`}},
	} {
		var w codec.Writer
		var got Event
		e.Pack(&w, c.use)
		if got.Unpack(string(w.Bytes)); !reflect.DeepEqual(got, c.want) {
			t.Errorf("got  %+v\nwant %+v", got, c.want)
		}
	}
}

// FuzzDecode holds the scanner to a strict JSON library.
func FuzzDecode(f *testing.F) {
	f.Add(full)
	f.Add(who + `"args":{"a":[1e3,-0.5,{"b":"\ud83d\ude00\\\""}],"c":null},"x":{"y":[true,false]},"time":1.5}`)
	f.Fuzz(func(t *testing.T, text string) {
		var e Event
		err := e.Decode([]byte(text))
		text = strings.ToValidUTF8(strings.TrimPrefix(text, "\ufeff"), "\ufffd")
		if err != nil {
			if strings.HasPrefix(err.Error(), "not valid JSON") && json.Valid([]byte(text)) {
				t.Fatalf("valid JSON is refused: %v", err)
			}
			return
		}
		if !jsontext.Value(text).IsValid(jsontext.AllowInvalidUTF8(true)) {
			t.Fatal("invalid JSON is accepted")
		}
		var fields, args map[string]json.RawMessage
		var want string
		_, _, _ = json.Unmarshal([]byte(text), &fields), json.Unmarshal(fields["text"], &want), json.Unmarshal(fields["args"], &args)
		if e.Text != want {
			t.Fatalf("text is %q, want %q", e.Text, want)
		}
		for key, value := range e.Args.Members() {
			if string(value) != string(args[key]) {
				t.Fatalf("argument %q is %s, want %s", key, value, args[key])
			}
			e.TargetArgs = append(e.TargetArgs, key)
		}
		if len(e.TargetArgs) != len(args) || slices.Contains(e.Targets(), "") {
			t.Fatalf("the arguments %q give the targets %q", e.TargetArgs, e.Targets())
		}
	})
}

func BenchmarkDecode(b *testing.B) {
	data := []byte(`{"id":"e123456","time":1767225600123,"agent":"agent-12","session":"session-00001234","kind":"tool_call","tool":"write_file",` +
		`"labels":["private"],"args":{"path":"/srv/project/job-2.sh","rows":42,"note":"` + strings.Repeat("quarterly report ", 12) + `"}}`)
	var e Event
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		if err := e.Decode(data); err != nil {
			b.Fatal(err)
		}
	}
}
