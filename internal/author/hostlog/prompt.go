package hostlog

import (
	"regexp"
	"strings"

	"github.com/cepd/cepd/schemas"
)

// notification is the tool whose result is whatever a host puts in the user's place.
const notification = "notification"

var (
	// What follows an opening mark is never the user's, since the text inside could forge the closing one.
	// Tags that people also paste count only at the very start.
	relayed = regexp.MustCompile(`(?m)^[ \t]*<(?:task-notification|subagent_notification|non-user-message|hook_prompt|` +
		`(?:teammate|cross-session|agent)-message)[\s>]|\A\s*<(?:event|channel|scheduled-task)[\s>]|` +
		`\A(?:Denied by policy|Not done, as it needs a person's approval)[ :,]`)
	notifiedCall = regexp.MustCompile(`\A\s*<task-notification>\s*<task-id>[^<]*</task-id>\s*<tool-use-id>([\w-]{1,200})<`)

	hookContext  = regexp.MustCompile(`(?s)\s*<hook_context>.*?</hook_context>\s*`)
	attachedFile = regexp.MustCompile(`(?m)^Content from @(.+):$`)
)

const attachmentsMark = "\n--- Content from referenced files ---"

// promptEvents parts the user's words from the rest of a prompt, which is a result: only the former vouch for a call.
func (a Act) promptEvents() []schemas.Event {
	words, rest := a.Text, a.event()
	rest.Kind, rest.Tool = schemas.KindToolResult, notification
	if a.Host == Gemini {
		words, rest.Text, _ = strings.Cut(words, attachmentsMark)
		words = hookContext.ReplaceAllString(words, "")
	}
	if rest.Text != "" {
		files := []any{}
		for _, found := range attachedFile.FindAllStringSubmatch(rest.Text, -1) {
			files = append(files, found[1])
		}
		rest.Tool, rest.Args = "read_many_files", map[string]any{"include": files}
	}
	if a.Scheduled {
		words, rest.Text = "", words+rest.Text
	} else if at := relayed.FindStringIndex(words); at != nil {
		words, rest.Text = words[:at[0]], words[at[0]:]+rest.Text
	}
	if found := notifiedCall.FindStringSubmatch(rest.Text); found != nil {
		rest.CallID = found[1]
	}

	said := a.event()
	said.Kind, said.Text = schemas.KindInput, words
	switch {
	case rest.Text == "":
		return []schemas.Event{said}
	case strings.TrimSpace(words) == "":
		return []schemas.Event{rest}
	}
	return []schemas.Event{said, rest}
}
