// Package outcome prepares matches, commands and verdicts to leave the daemon.
package outcome

import (
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/cepd/cepd/internal/inspect/secret"
	"github.com/cepd/cepd/schemas"
)

// With the legacy meaning of omitempty, a replacement that is "" or {} is still sent.
var lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsonv1.OmitEmptyWithLegacySemantics(true))

// Masked returns the outcome without the secrets that it may quote.
func Masked(o schemas.Outcome) schemas.Outcome {
	o.Reason, o.Error = secret.Mask(o.Reason), secret.Mask(o.Error)
	o.User = secret.Mask(o.User)
	if o.Text != nil {
		o.Text = new(secret.Mask(*o.Text))
	}
	if o.Args != nil {
		o.Args = []byte(secret.MaskJSON(string(o.Args)))
	}
	return o
}

// Encode returns the outcome as JSON of at most limit bytes: whole, or else as Fit leaves it.
func Encode(o *schemas.Outcome, limit int) []byte {
	data, err := encodeWhole(o, limit)
	if err != nil {
		data, _ = json.Marshal(new(bare(o, err)), lenient) // only short strings and the log's times are left
	}
	return data
}

// Fit returns the outcome as it can be sent in limit bytes, and whether that is all of it.
// One whose replacements cannot be sent loses them and says so; unless it is a match, it
// then denies, since the agent must not go on with the original.
func Fit(o schemas.Outcome, limit int) (_ schemas.Outcome, whole bool) {
	if _, err := encodeWhole(&o, limit); err != nil {
		return bare(&o, err), false
	}
	return o, true
}

func encodeWhole(o *schemas.Outcome, limit int) ([]byte, error) {
	data, err := json.Marshal(o, lenient)
	if err == nil && len(data) > limit {
		err = fmt.Errorf("it has %d bytes, and NATS takes %d", len(data), limit)
	}
	return data, err
}

func bare(o *schemas.Outcome, err error) schemas.Outcome {
	short := schemas.Outcome{
		Type: o.Type, ID: o.ID, Time: o.Time, Agent: o.Agent, Session: o.Session, User: o.User, EventID: o.EventID, Position: o.Position,
		Action: o.Action, Pattern: o.Pattern, PatternHash: o.PatternHash, Severity: o.Severity, CallID: o.CallID,
		Mode: o.Mode, Suppressed: o.Suppressed, Expires: o.Expires, To: o.To, Operator: o.Operator,
		Error: fmt.Sprintf("the %s cannot be sent in full: %v", o.Type, err),
	}
	short.Reason = short.Error
	if o.Type != schemas.TypeMatch && !o.Action.AtLeast(schemas.Deny) {
		short.Action = schemas.Deny
	}
	return short
}

// Decode reads what Encode wrote.
func Decode(data []byte) (schemas.Outcome, error) {
	var o schemas.Outcome
	err := json.Unmarshal(data, &o, lenient)
	return o, err
}
