package core

import (
	"strings"
	"testing"
)

func TestLaterEventsInheritOnlyWhatIsShort(t *testing.T) {
	const text = `{id: mark, when: 'event.kind == "ack"'}`
	long := strings.Repeat("x", maxInheritedBytes)

	h := start(t, text)
	if first := h.send(`"kind":"session_start","user":{"note":"`+long+`","id":"ana"}`, ""); len(first.Event.User) < len(long) {
		t.Error("the event that sent the user lost part of it")
	}
	for _, report := range []string{"match log cepd.limit", ""} {
		if user := h.send(`"kind":"state"`, report).Event.User; user != `{"id":"ana"}` {
			t.Errorf("inherited %.80s", user)
		}
	}

	h = start(t, text)
	h.send(`"tool":"write","call_id":"c","labels":["private"],"args":{"content":"`+long+`","path":"a.txt"}`, "")
	if first := h.send(`"kind":"tool_result","call_id":"c"`, ""); len(first.Event.Args) < len(long) {
		t.Error("the first result lost part of its call")
	}
	for _, report := range []string{"match log cepd.limit", ""} {
		if e := h.send(`"kind":"tool_result","call_id":"c"`, report).Event; e.Args != `{"path":"a.txt"}` || e.Tool != "write" || len(e.Labels) != 1 {
			t.Errorf("inherited %s %.80s %v", e.Tool, e.Args, e.Labels)
		}
	}
}
