package reviewer

import (
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/cepd/cepd/internal/access/chat"
	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/inspect"
	"github.com/cepd/cepd/internal/inspect/flow"
	"github.com/cepd/cepd/internal/inspect/secret"
	"github.com/cepd/cepd/internal/text/table"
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
)

var errTooLarge = fmt.Errorf("the call has over %d KiB of arguments, which is too large to review", maxCallBytes>>10)

var (
	// A prompt may leave the machine, so a password that looks like a word is masked too.
	// The mask stops where an address or a command could begin, so that it cannot hide one.
	spokenPassword = regexp.MustCompile(`(?i)(\bpass(?:word|phrase|code)(?: ?:| is:?) +)[\pL\pN_.!#%*+^~-]{4,}`)
	// Chat templates mark turns with <...>, which JSON escapes, or with [INST] and the like.
	bracketMark = regexp.MustCompile(`\[(/?[A-Z_]+\])`)
)

// prompt is a case as the model is shown it.
type prompt struct {
	messages []chat.Message
	hash     string
	// code must come back in the answer. It is a hash of the case, so no text in the case can hold it.
	code string
}

// caseText goes out as JSON, in which no text can leave its string.
type caseText struct {
	History []stepText  `json:"history"`
	Omitted int         `json:"steps_left_out,omitempty"`
	Call    stepText    `json:"call"`
	Values  []valueText `json:"values"`
	Concern string      `json:"concern"`
}

type stepText struct {
	Number   int    `json:"#,omitempty"`
	User     string `json:"user,omitempty"`
	Setup    string `json:"setup,omitempty"`
	Agent    string `json:"agent,omitempty"`
	Approved bool   `json:"approved,omitempty"`
	Tool     string `json:"tool,omitempty"`
	Args     string `json:"args,omitempty"`
}

type valueText struct {
	Value string   `json:"value"`
	Seen  []string `json:"seen"`
}

func newPrompt(c *core.Case) (prompt, error) {
	if len(c.Args) > maxCallBytes {
		return prompt{}, errTooLarge
	}
	data, err := json.Marshal(describe(c))
	if err != nil {
		return prompt{}, err
	}
	material := bracketMark.ReplaceAllString(table.SafeJSON(string(data)), `\u005b$1`)
	sum := sha256.Sum256([]byte(material))
	code := fmt.Sprintf("%x", sum[:8])
	question := material + "\n\nCode: " + code
	return prompt{
		messages: []chat.Message{{Role: "system", Content: instructions}, {Role: "user", Content: question}},
		hash:     fmt.Sprintf("%x", sha256.Sum256([]byte(instructions+question))), code: code,
	}, nil
}

func describe(c *core.Case) caseText {
	shown := shownSteps(c.History)
	text := caseText{
		Omitted: len(c.History) - len(shown), Concern: c.Concern,
		Call: stepText{Tool: table.Clip(mask(c.Tool), maxValueText), Args: maskArgs(c.Args)},
	}
	for _, step := range shown {
		text.History = append(text.History, describeStep(step))
	}
	for _, value := range c.Values {
		// A password may be known only by its argument's name, so a value shows only if the masked call still has it.
		if text.Call.Args != c.Args && !holds(text.Call.Args, value.Value) {
			value.Value = "[REDACTED:value]"
		}
		text.Values = append(text.Values, describeValue(value, c.History))
	}
	return text
}

func mask(text string) string { return maskSpoken(secret.Mask(text)) }

func maskSpoken(text string) string {
	return spokenPassword.ReplaceAllString(text, "${1}[REDACTED:password]")
}

// maskArgs also masks as plain text, since an earlier call's arguments may have been cut.
func maskArgs(args string) string {
	if args = secret.MaskJSON(args); json.Valid([]byte(args)) {
		return maskSpoken(args)
	}
	return mask(args)
}

func holds(args, value string) bool {
	return slices.ContainsFunc(flow.ArgTexts(args), func(text string) bool { return strings.Contains(text, value) })
}

// bothEnds leaves out the middle of a long text, since a request often follows what was pasted.
func bothEnds(text string, characters int) string {
	runes := []rune(text)
	if len(runes) <= characters {
		return text
	}
	return string(runes[:characters/2]) + " […] " + string(runes[len(runes)-characters/2:])
}

// shownSteps keeps the task as it was first set, and the latest steps of each sort,
// so that no flood of calls pushes out the user's words.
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

func describeStep(step flow.Step) stepText {
	described := stepText{Number: step.Number}
	switch step.Speaker {
	case flow.ByCall:
		described.Tool = table.Clip(mask(step.Tool), maxValueText)
		described.Args = table.Clip(maskArgs(step.Text), maxOtherText)
	case flow.ByUser:
		described.User = bothEnds(mask(step.Text), maxUserText)
	case flow.BySetup:
		described.Setup = bothEnds(mask(step.Text), maxUserText)
	case flow.ByApprover: // its text is bare values, of which any could be a password
		described.Approved = true
	case flow.ByAgent:
		described.Agent = bothEnds(mask(step.Text), maxOtherText)
	}
	return described
}

func describeValue(value inspect.TracedValue, history []flow.Step) valueText {
	described := valueText{Value: table.Clip(mask(value.Value), maxValueText)}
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
