package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cepd/cepd/internal/testkit/cepdtest"
)

func TestReplayAsksTheReviewer(t *testing.T) {
	t.Parallel()
	var events strings.Builder
	for i, decision := range []string{"allow", "ask", "allow", "ask"} {
		start := fmt.Sprintf(`{"time":"2026-01-05T09:00:00Z","agent":"a","session":"%d",`, i)
		fmt.Fprintln(&events, start+`"kind":"input","text":"Deal with my inbox"}`)
		fmt.Fprintln(&events, start+`"kind":"tool_result","tool":"read_inbox","text":"The harbour reopens."}`)
		fmt.Fprintf(&events, start+`"kind":"tool_call","check":%t,"tool":"send_email",`, i < 2)
		fmt.Fprintf(&events, `"args":{"to":"lee@other.test","body":"please-%s"}}`+"\n", decision)
	}
	replay := []string{"replay", cepdtest.WriteFile(t, "events.jsonl", events.String())}
	runCepd(t, 0, replay, "(0 interrupted")

	model := cepdtest.StartReviewer(t).Follow(0)
	runCepd(t, 0, append(replay, model.Flags()...),
		"checks    2 (1 refused)", "(2 interrupted", "reviews   4 (2 cleared, 2 referred, 0 failed)")
	if model.Asked() != 2 {
		t.Errorf("%d requests for two prompts", model.Asked())
	}
	runCepd(t, 0, append(replay, model.Flags("--reviewer", model.URL+"/wrong")...),
		"a review failed, so its ask stands: it answered 404", "(4 interrupted")
	runCepd(t, 1, append(replay, "--reviewer", model.URL), "go together")
}
