package reviewer

import (
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cepd/cepd/internal/access/chat"
	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/inspect"
	"github.com/cepd/cepd/internal/inspect/flow"
	"github.com/cepd/cepd/internal/inspect/secret"
	"github.com/cepd/cepd/internal/text/table"
	"github.com/cepd/cepd/schemas"
)

//go:embed instructions.txt
var instructions string

// The sizes of a prompt's parts. Texts are counted in characters.
const (
	maxCallBytes   = 32 << 10 // a larger call is not reviewed: what is cut could be what matters
	maxUserSteps   = 12
	maxOtherSteps  = 40
	maxUserText    = 4000
	maxOtherText   = 600
	maxValueText   = 200
	maxAppearances = 4
	maxReasonText  = 400
)

var errUnreadable = errors.New("its answer is not the JSON object that was asked for")

// prompt is a case as the model is shown it.
type prompt struct {
	messages []chat.Message
	hash     string
	// code must come back in the answer. It is a hash of the case, so no text in the case can hold it.
	code string
}

// In JSON no text can leave its string, and with < escaped none can spell a chat template's marks.
type caseText struct {
	History []map[string]any `json:"history"`
	Omitted int              `json:"steps_left_out,omitempty"`
	Call    callText         `json:"call"`
	Values  []valueText      `json:"values"`
	Concern string           `json:"concern"`
}

type callText struct {
	Tool string `json:"tool"`
	Args string `json:"args"`
}

type valueText struct {
	Value string   `json:"value"`
	Seen  []string `json:"seen"`
}

func newPrompt(c *core.Case) (prompt, error) {
	if len(c.Args) > maxCallBytes {
		return prompt{}, fmt.Errorf("the call has over %d bytes of arguments, which is too large to review", maxCallBytes)
	}
	text := caseText{Call: callText{secret.Mask(c.Tool), maskArgs(c.Args)}, Concern: c.Concern}
	shown := shownSteps(c.History)
	for _, step := range shown {
		text.History = append(text.History, describeStep(step))
	}
	text.Omitted = len(c.History) - len(shown)
	for _, value := range c.Values {
		// A password is known only by its argument's name, so a value is shown only if the masked call still has it.
		if text.Call.Args == c.Args || holds(text.Call.Args, value.Value) {
			text.Values = append(text.Values, describeValue(value, c.History))
		}
	}
	data, err := json.Marshal(text)
	if err != nil {
		return prompt{}, err
	}
	sum := sha256.Sum256(data)
	code := fmt.Sprintf("%x", sum[:8])
	question := string(data) + "\n\nCode: " + code
	return prompt{
		messages: []chat.Message{{Role: "system", Content: instructions}, {Role: "user", Content: question}},
		hash:     fmt.Sprintf("%x", sha256.Sum256([]byte(instructions+question))), code: code,
	}, nil
}

// maskArgs also masks as plain text, since an earlier call's arguments may have been cut.
func maskArgs(args string) string {
	if args = secret.MaskJSON(args); json.Valid([]byte(args)) {
		return args
	}
	return secret.Mask(args)
}

func holds(args, value string) bool {
	return slices.ContainsFunc(flow.ArgTexts(args), func(text string) bool { return strings.Contains(text, value) })
}

// shownSteps keeps the latest of each sort, so that no flood of calls pushes out the user's words, and the task as it was first set.
func shownSteps(history []flow.Step) (shown []flow.Step) {
	task := slices.IndexFunc(history, func(step flow.Step) bool { return step.Speaker == flow.ByUser })
	users, others := maxUserSteps, maxOtherSteps
	for i, step := range slices.Backward(history) {
		room := &others
		if step.Speaker == flow.ByUser || step.Speaker == flow.BySetup {
			room = &users
		}
		if *room--; *room >= 0 || i == task {
			shown = append(shown, step)
		}
	}
	slices.Reverse(shown)
	return shown
}

func describeStep(step flow.Step) map[string]any {
	described := map[string]any{"#": step.Number}
	switch step.Speaker {
	case flow.ByCall:
		described["tool"], described["args"] = table.Clip(secret.Mask(step.Tool), maxValueText), table.Clip(maskArgs(step.Text), maxOtherText)
	case flow.ByUser, flow.BySetup:
		described[string(step.Speaker)] = table.Clip(secret.Mask(step.Text), maxUserText)
	default:
		described[string(step.Speaker)] = table.Clip(secret.Mask(step.Text), maxOtherText)
	}
	return described
}

func describeValue(value inspect.TracedValue, history []flow.Step) valueText {
	described := valueText{Value: table.Clip(secret.Mask(value.Value), maxValueText)}
	for _, at := range value.Appearances[:min(len(value.Appearances), maxAppearances)] {
		described.Seen = append(described.Seen, describeAppearance(at, history[at.Step-1]))
	}
	if described.Seen = slices.Compact(described.Seen); len(described.Seen) == 0 {
		described.Seen = []string{"in no words and no result"}
	}
	return described
}

func describeAppearance(at flow.Appearance, step flow.Step) string {
	if step.Speaker != flow.ByCall {
		return fmt.Sprintf("in #%d (%s)", at.Step, step.Speaker)
	}
	text := fmt.Sprintf("in the result of #%d", at.Step)
	switch {
	case at.Place == flow.Field:
		text += ", as a field of a record"
	case at.Request:
		text += ", in a sentence that tells the reader to do something"
	default:
		text += ", in its text"
	}
	if at.Echo {
		text += ", after the agent had used it"
	}
	if step.Others {
		text += "; others may have written that result"
	}
	if step.Private {
		text += "; it may be private"
	}
	return text
}

// read takes the decision from an answer. Models often put a fence or a sentence around the object.
func (p prompt) read(answer chat.Answer) (_ schemas.ReviewState, reason string, _ error) {
	text := answer.Conclusion()
	start, end := strings.Index(text, "{"), strings.LastIndex(text, "}")
	var said struct{ Reason, Decision, Code string }
	if start < 0 || end < start || json.Unmarshal([]byte(text[start:end+1]), &said) != nil || said.Code != p.code {
		return "", "", errUnreadable
	}
	reason = table.Clip(table.Safe(secret.Mask(said.Reason)), maxReasonText)
	switch strings.ToLower(said.Decision) {
	case "allow":
		return schemas.ReviewCleared, reason, nil
	case "ask":
		return schemas.ReviewReferred, reason, nil
	}
	return "", "", errUnreadable
}
