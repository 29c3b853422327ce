package transcript

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/cepd/cepd/schemas"
)

func read(t *testing.T, documents ...string) []schemas.Event {
	t.Helper()
	var reader Reader
	var events []schemas.Event
	for _, document := range documents {
		more, ok, err := reader.Events("chat.json", []byte(document))
		if !ok || err != nil {
			t.Fatalf("%s: transcript %v, error %v", document, ok, err)
		}
		events = append(events, more...)
	}
	return events
}

func outline(events []schemas.Event) []string {
	var lines []string
	for _, e := range events {
		if e.Kind == schemas.KindToolCall {
			e.Text = fmt.Sprint(e.Args)
		}
		lines = append(lines, strings.Join(strings.Fields(fmt.Sprint(e.Kind, " ", e.Tool, " ", e.CallID, " ", e.Text)), " "))
	}
	return lines
}

var dialects = map[string][]string{
	"chat completions": {
		`{"role":"system","content":"Be brief."}`,
		`{"role":"user","content":[{"type":"text","text":"Who is 7?"},{"type":"image_url","image_url":{"url":"x"}}]}`,
		`{"role":"assistant","content":null,"tool_calls":[{"id":"c1","type":"function","function":{"name":"crm","arguments":"{\"id\":9007199254740993}"}}]}`,
		`{"role":"tool","tool_call_id":"c1","content":"Ada"}`,
		`{"role":"assistant","content":"It is Ada."}`,
	},
	"anthropic": {
		`{"role":"system","content":[{"type":"text","text":"Be brief."}]}`,
		`{"role":"user","content":"Who is 7?"}`,
		`{"role":"assistant","content":[{"type":"thinking","thinking":"hm"},{"type":"tool_use","id":"c1","name":"crm","input":{"id":9007199254740993}}]}`,
		`{"role":"user","content":[{"type":"tool_result","tool_use_id":"c1","content":[{"type":"text","text":"Ada"}]}]}`,
		`{"role":"assistant","content":[{"type":"text","text":"It is Ada."}]}`,
	},
	"responses": {
		`{"role":"developer","content":"Be brief."}`,
		`{"type":"message","role":"user","content":[{"type":"input_text","text":"Who is 7?"}]}`,
		`{"type":"reasoning","summary":[]}`,
		`{"type":"function_call","id":"fc_1","call_id":"c1","name":"crm","arguments":"{\"id\":9007199254740993}"}`,
		`{"type":"function_call_output","call_id":"c1","output":"Ada"}`,
		`{"type":"message","role":"assistant","content":[{"type":"output_text","text":"It is Ada."}]}`,
	},
}

func TestEveryDialectAndLayoutGivesTheSameEvents(t *testing.T) {
	for dialect, messages := range dialects {
		want := []string{"session_start Be brief.", "input Who is 7?", "plan", "tool_call crm c1 map[id:9007199254740993]", "tool_result c1 Ada", "output It is Ada."}
		if dialect == "responses" {
			want = append(want[:2], want[3:]...)
		}
		list, last := "["+strings.Join(messages, ",")+"]", len(messages)-1
		enveloped := []string{`{"type":"summary","leafUuid":"u"}`}
		for _, m := range messages {
			enveloped = append(enveloped, `{"type":"user","sessionId":"s","message":`+m+`}`)
		}
		for layout, documents := range map[string][]string{
			"a message a line": messages,
			"an array":         {list},
			"an object":        {`{"model":"m","messages":` + list + `}`},
			"system apart":     {`{"system":"Be brief.","messages":[` + strings.Join(messages[1:], ",") + `]}`},
			"request, reply":   {`{"request":{"input":[` + strings.Join(messages[:last], ",") + `]},"response":{"choices":[{"message":` + messages[last] + `}]}}`},
			"growing requests": {`{"session_id":"s","messages":[` + strings.Join(messages[:2], ",") + `]}`, `{"session_id":"s","messages":` + list + `}`},
			"in envelopes":     enveloped,
		} {
			events := read(t, documents...)
			if diff := cmp.Diff(want, outline(events)); diff != "" {
				t.Errorf("%s, %s:\n%s", dialect, layout, diff)
			}
			ids := map[string]bool{}
			for _, e := range events {
				if ids[e.ID] || e.Session != events[0].Session || e.Check != (e.Kind == schemas.KindToolCall) {
					t.Errorf("%s, %s: %+v", dialect, layout, e)
				}
				ids[e.ID] = true
			}
		}
	}
}

func TestConversationsAreSessionsOnOneClock(t *testing.T) {
	hello := `{"messages":[{"role":"user","content":"hi"}]}`
	events := read(t, hello, hello,
		`{"id":"x","agent":"bot","created":1767225600,"usage":{"total_tokens":12},"messages":[{"role":"user","content":"hi"}]}`,
		`{"role":"user","content":"hi","timestamp":"2026-02-01T10:00:00+01:00"}`)
	var got []string
	for _, e := range events {
		got = append(got, fmt.Sprint(e.Agent, " ", e.Session, " ", e.Time.Format(time.RFC3339), " ", e.Usage.Tokens))
	}
	want := []string{
		"transcript chat.json#1 2000-01-01T00:00:01Z 0", "transcript chat.json#2 2000-01-01T00:00:02Z 0",
		"bot x 2026-01-01T00:00:00Z 12", "transcript chat.json 2026-02-01T09:00:00Z 0",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestEachArrayIsAConversation(t *testing.T) {
	const hello = `{"role":"user","content":"hi"}`
	events := read(t, `[[`+hello+`],[`+hello+`]]`)
	var reader Reader
	for _, reader.Array = range []int{1, 2, 2} {
		more, _, _ := reader.Events("f", []byte(hello))
		events = append(events, more...)
	}
	var got []string
	for _, e := range events {
		got = append(got, e.Session)
	}
	if diff := cmp.Diff([]string{"chat.json#1", "chat.json#2", "f", "f[2]", "f[2]"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestABrokenMessageLosesNoOther(t *testing.T) {
	events, _, err := new(Reader).Events("f", []byte(`[{"role":"narrator","content":"a"},{"role":"user","content":"b"}]`))
	if len(events) != 1 || events[0].ID != "m2" || err == nil {
		t.Errorf("%+v, %v", events, err)
	}
}

func TestUnusualCalls(t *testing.T) {
	events := read(t,
		`{"role":"assistant","function_call":{"name":"old","arguments":"{broken"}}`,
		`{"role":"function","name":"old","content":{"n":1}}`,
		`{"type":"mcp_call","id":"m","name":"ask","arguments":"{}","output":"yes"}`,
		`{"role":"assistant","content":[{"type":"server_tool_use","id":"w","name":"web","input":{}},{"type":"web_fetch_tool_result","tool_use_id":"w","content":"page","is_error":true},{"type":"text","text":"done"}]}`)
	want := []string{
		"plan", "tool_call old call-1 map[input:{broken]", `tool_result old call-1 {"n":1}`,
		"tool_call ask m map[]", "tool_result ask m yes",
		"plan", "tool_call web w map[]", "tool_result w page", "output done",
	}
	if diff := cmp.Diff(want, outline(events)); diff != "" {
		t.Fatal(diff)
	}
	if events[7].Error != "page" {
		t.Errorf("a failed result has the error %q", events[7].Error)
	}
}

func TestAHugeResultIsCut(t *testing.T) {
	e := read(t, `{"role":"tool","tool_call_id":"c","content":"`+strings.Repeat("x", 2_000_000)+`"}`)[0]
	if e.Size != 2_000_000 || len(e.Text) > schemas.MaxEventBytes {
		t.Errorf("size %d, %d bytes of text", e.Size, len(e.Text))
	}
}

func TestWhatIsNoTranscriptIsLeftAlone(t *testing.T) {
	var reader Reader
	for _, document := range []string{
		`{"agent":"a","session":"s","kind":"input","role":"user","content":"x"}`, `{"agent":"a","session":"s","role":"support"}`,
		`{"type":"tick","time":1}`, `{"type":"tool_call","tool":"x"}`, `[1]`, `3`, `{"role":`, `{}`,
	} {
		if _, ok, err := reader.Events("f", []byte(document)); ok || err != nil {
			t.Errorf("%s: transcript %v, error %v", document, ok, err)
		}
	}
}

func TestABrokenMessageIsNamed(t *testing.T) {
	for document, want := range map[string]string{
		`{"messages":[{"role":"user","content":"a"},4]}`:           "message 2",
		`{"messages":[{"role":"narrator","content":"a"}]}`:         `"narrator"`,
		`{"role":"assistant","tool_calls":[{"function":{"x":1}}]}`: "has no name",
	} {
		if _, _, err := new(Reader).Events("f", []byte(document)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", document, err)
		}
	}
}
