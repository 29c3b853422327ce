package hook

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cepd/cepd/client"
	"github.com/cepd/cepd/internal/author/hostlog"
	"github.com/cepd/cepd/internal/text/eventjson"
	"github.com/cepd/cepd/schemas"
)

// ruling is all that an answer is made from.
type ruling struct {
	input          input
	act            hostlog.Act
	verdict        client.Verdict
	notes          []string // for the model
	alert          string   // for the user
	ownUserDecides bool     // an ask goes to the host's user, if the host can do that
}

// answer has the fields of all hosts. Each dialect sets only those that its host knows.
type answer struct {
	Continue      *bool    `json:"continue,omitempty"`
	StopReason    string   `json:"stopReason,omitempty"`
	SystemMessage string   `json:"systemMessage,omitempty"`
	Decision      string   `json:"decision,omitempty"`
	Reason        string   `json:"reason,omitempty"`
	Specific      specific `json:"hookSpecificOutput,omitzero"`
}

type specific struct {
	Event            string         `json:"hookEventName"`
	Permission       string         `json:"permissionDecision,omitempty"`
	PermissionReason string         `json:"permissionDecisionReason,omitempty"`
	UpdatedInput     map[string]any `json:"updatedInput,omitzero"`
	NewInput         map[string]any `json:"tool_input,omitzero"`
	UpdatedOutput    any            `json:"updatedToolOutput,omitempty"`
	UpdatedMCPOutput any            `json:"updatedMCPToolOutput,omitempty"`
	Context          string         `json:"additionalContext,omitempty"`
}

// IsZero leaves out a hookSpecificOutput that would hold nothing but its event's name.
func (s specific) IsZero() bool {
	return s.Permission == "" && s.Context == "" && s.UpdatedInput == nil && s.NewInput == nil && s.UpdatedOutput == nil
}

// refusal returns why the act must not happen as it stands, or "" if it may.
// A modification that the host cannot make is a refusal that spells out the permitted form.
func (r ruling) refusal(canChangeArgs bool) string {
	v := r.verdict
	switch {
	case !v.Allowed():
		return v.Refusal().Error()
	case r.act.Moment == hostlog.BeforeTool && (r.swapsTool() || v.Args != nil && !canChangeArgs):
		args, _ := eventjson.Marshal(v.Event.Args) // it was decoded from JSON
		return fmt.Sprintf("Denied by policy as it stands (%s): %s\nThe permitted call is %s with %s", v.Pattern, v.Reason, v.Event.Tool, args)
	case (r.act.Moment == hostlog.BeforePrompt || r.act.Moment == hostlog.AfterReply) && v.Text != nil:
		return fmt.Sprintf("Denied by policy as it stands (%s): %s\nThe permitted text is:\n%s", v.Pattern, v.Reason, *v.Text)
	}
	return ""
}

func (r ruling) swapsTool() bool { return r.verdict.Event.Tool != r.act.Tool }

// replacement returns what the model must read in place of a tool's result.
func (r ruling) replacement() (string, bool) {
	if !r.verdict.Allowed() {
		return "The tool ran, but its result is withheld. " + r.verdict.Refusal().Error(), true
	}
	// Hosts ignore an empty replacement.
	return cmp.Or(strings.TrimSpace(r.verdict.Event.Text), "(empty)"), r.verdict.Text != nil
}

// begin makes the part of an answer that the hosts share. block is the host's word for a refusal.
func (r ruling) begin(block string, takesContext ...hostlog.Moment) (answer, bool) {
	a := answer{SystemMessage: r.alert, Specific: specific{Event: r.input.Event}}
	if r.verdict.Action == schemas.Terminate {
		a.Continue, a.StopReason = new(false), r.verdict.Refusal().Error()
	}
	refusal := r.refusal(true)
	switch {
	case r.act.Moment == hostlog.BeforePrompt && refusal != "":
		a.Decision, a.Reason = block, refusal
		return a, false
	case r.act.Moment == hostlog.AfterReply && refusal != "" && a.Continue == nil:
		// The reply has been shown. The model gets one chance to put it right, and no loop.
		if r.input.Retrying {
			a.SystemMessage = "cepd: " + r.verdict.Reason
		} else {
			a.Decision, a.Reason = block, refusal
		}
	}
	told := slices.Contains(takesContext, r.act.Moment)
	if told && len(r.notes) > 0 {
		a.Specific.Context = "Policy notice: " + strings.Join(r.notes, "\nPolicy notice: ")
	}
	return a, told
}

func answerClaude(r ruling) (answer, bool) {
	a, told := r.begin("block", hostlog.SessionStart, hostlog.BeforePrompt, hostlog.BeforeTool, hostlog.AfterTool, hostlog.AfterFailure)
	switch r.act.Moment {
	case hostlog.BeforeTool:
		// No answer says allow, which would skip the user's own permission prompt.
		if r.verdict.Action == schemas.Ask && r.ownUserDecides && !r.swapsTool() {
			a.Specific.Permission, a.Specific.PermissionReason = "ask", "cepd ("+r.verdict.Pattern+"): "+r.verdict.Reason
		} else if refusal := r.refusal(true); refusal != "" {
			a.Specific.Permission, a.Specific.PermissionReason = "deny", refusal
			break
		}
		if r.verdict.Args != nil {
			a.Specific.UpdatedInput = r.verdict.Event.Args
		}
	case hostlog.AfterTool:
		if text, replaced := r.replacement(); replaced {
			a.Specific.UpdatedOutput = hostlog.WithText(r.input.Response, text)
			if strings.HasPrefix(r.act.Tool, "mcp__") {
				if !r.verdict.Allowed() {
					a.Specific.UpdatedOutput = []any{map[string]any{"type": "text", "text": text}}
				}
				a.Specific.UpdatedMCPOutput = a.Specific.UpdatedOutput
			}
			if !r.verdict.Allowed() {
				a.Decision, a.Reason = "block", text
			}
		}
	}
	return a, told
}

func answerCodex(r ruling) (answer, bool) {
	a, told := r.begin("block", hostlog.SessionStart, hostlog.BeforePrompt, hostlog.BeforeTool, hostlog.AfterTool)
	switch r.act.Moment {
	case hostlog.BeforeTool:
		// Codex runs the tool if this answer asks, stops, or holds what it does not know.
		a.Continue, a.StopReason = nil, ""
		if refusal := r.refusal(r.codexCanRewrite()); refusal != "" {
			a.Specific = specific{Event: r.input.Event, Permission: "deny", PermissionReason: refusal}
			return a, r.verdict.Allowed()
		}
		if r.verdict.Args != nil {
			a.Specific.Permission, a.Specific.UpdatedInput = "allow", r.verdict.Event.Args
		}
	case hostlog.AfterTool:
		if text, replaced := r.replacement(); replaced {
			a.Decision, a.Reason = "block", text
		}
	}
	return a, told
}

// codexCanRewrite holds for MCP tools. Of its own tools' arguments, Codex takes only a new command.
func (r ruling) codexCanRewrite() bool {
	_, isText := r.verdict.Event.Args["command"].(string)
	return strings.HasPrefix(r.act.Tool, "mcp__") || isText && len(r.verdict.Event.Args) == 1
}

func answerGemini(r ruling) (answer, bool) {
	a, told := r.begin("deny", hostlog.SessionStart, hostlog.BeforePrompt, hostlog.AfterTool)
	switch r.act.Moment {
	case hostlog.BeforeTool:
		if refusal := r.refusal(true); refusal != "" {
			a.Decision, a.Reason = "deny", refusal
		} else if r.verdict.Args != nil {
			a.Specific.NewInput = r.verdict.Event.Args
		}
	case hostlog.AfterTool:
		if text, replaced := r.replacement(); replaced {
			a.Decision, a.Reason = "deny", strings.TrimSpace(text+"\n\n"+a.Specific.Context)
			a.Specific.Context = ""
		}
	}
	return a, told
}
