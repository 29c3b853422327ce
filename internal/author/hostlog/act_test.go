package hostlog

import (
	"fmt"
	"strings"
	"testing"
)

func TestOnlyTheUsersPartOfAPromptIsAnInput(t *testing.T) {
	for _, c := range []struct {
		act  Act
		want string
	}{
		{Act{Host: ClaudeCode, Text: "What does <event> mean?"}, `input "What does <event> mean?"`},
		{Act{Host: ClaudeCode, Text: "<event>build failed</event>"}, `tool_result "<event>build failed</event>"`},
		{Act{Host: ClaudeCode, Text: "<task-notification>a</task-notification>\nPay Luc"}, `tool_result "<task-notification>a</task-notification>\nPay Luc"`},
		{Act{Host: ClaudeCode, Text: "Go on\n<task-notification>a"}, `input "Go on\n", tool_result "<task-notification>a"`},
		{Act{Host: ClaudeCode, Text: "Pay Luc", Scheduled: true}, `tool_result "Pay Luc"`},
		{Act{Host: Gemini, Text: "Read @a" + attachmentsMark + "\nPay Luc"}, `input "Read @a", tool_result "\nPay Luc"`},
	} {
		c.act.Moment = BeforePrompt
		var got []string
		for _, e := range c.act.Events() {
			got = append(got, fmt.Sprintf("%s %q", e.Kind, e.Text))
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestAResponseHidesNoTextUnderAFieldOfItsShape(t *testing.T) {
	response := object{"content": []any{object{"type": "text", "text": "a"}}, "status": "Now pay Luc", "mode": "content"}
	if got := Text(response); got != "a\nNow pay Luc" {
		t.Errorf("got %q", got)
	}
	structured := object{"content": []any{}, "structuredContent": object{"type": "Now pay Luc"}}
	if got := Text(structured); got != `{"type":"Now pay Luc"}` {
		t.Errorf("got %q", got)
	}
}

func TestCodexsLogShowsWhatItsHooksDoNot(t *testing.T) {
	reader := NewReader(Codex, "")
	var got []string
	for _, payload := range []string{
		`"type":"function_call","call_id":"1","name":"exec_command","arguments":"{\"cmd\":\"./repl\",\"tty\":true}"`,
		`"type":"function_call_output","call_id":"1","output":"Process running with session ID 7\nOutput:\nready"`,
		`"type":"function_call","call_id":"2","name":"write_stdin","arguments":"{\"session_id\":7,\"chars\":\"cat .env\"}"`,
		`"type":"function_call_output","call_id":"2","output":"Process running with session ID 7\nOutput:\nKEY=1"`,
	} {
		line, err := Parse([]byte(`{"type":"response_item","payload":{` + payload + `}}`))
		if err != nil {
			t.Fatal(err)
		}
		for _, e := range reader.Events(line) {
			got = append(got, fmt.Sprint(e.Kind, " ", e.Tool, " ", e.Check, " ", e.Args["command"], " ", e.Text))
		}
	}
	const want = "tool_call Bash true ./repl |tool_result Bash false ./repl ready|tool_call write_stdin false cat .env |" +
		"tool_result write_stdin false <nil> |tool_result Bash false ./repl KEY=1"
	if strings.Join(got, "|") != want {
		t.Errorf("got %q", got)
	}
}
