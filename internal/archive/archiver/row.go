package archiver

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/inspect"
	"github.com/cepd/cepd/internal/inspect/secret"
	"github.com/cepd/cepd/internal/log/journal"
	"github.com/cepd/cepd/internal/log/store"
	"github.com/cepd/cepd/internal/log/tail"
	"github.com/cepd/cepd/schemas"
	"github.com/cepd/cepd/sink"
)

// Of an event over the size limit, the archive keeps this much.
const oversizeBytes = 64 << 10

func eventRow(log string, note *journal.Note, e *event.Event, record *tail.Message, mask bool) sink.Event {
	row := sink.Event{
		Log: log, Position: note.Position, Time: time.Unix(0, note.Clock),
		Status: string(note.Status), Cause: note.Cause, Verdict: note.Verdict,
		Agent: e.Agent, Session: e.Session, ID: e.Name(), Check: e.Check,
		Tool: e.Tool, CallID: e.CallID, Args: string(e.Args), Calls: callsText(e.Calls),
		Text: e.Text, Error: e.Error, Size: e.Size, Labels: slices.Clone(e.Labels),
		Role: e.Role, User: string(e.User), Env: e.Env, Root: e.Root,
		Tokens: e.Tokens, Cost: e.Cost, Attrs: string(e.Attrs), Raw: string(record.Data),
	}
	if e.Kind != 0 {
		row.Kind = e.Kind.String()
	}
	if e.ClaimedTime != 0 {
		row.ClaimedTime = time.Unix(0, e.ClaimedTime)
	}
	if note.Status == core.Invalid {
		// Only the subject says for certain who sent it, and only Raw what was sent.
		row.Agent = cmp.Or(store.Record(record).Agent, e.Agent)
		row.Args, row.Calls, row.Text, row.Error, row.User, row.Attrs, row.Tokens, row.Cost = "", "", "", "", "", "", 0, 0
	} else {
		reach := inspect.ReachOf(e)
		row.Targets, row.Inferred = e.Targets(), e.Inferred
		row.Hosts, row.Paths, row.Recipients = reach.Hosts, reach.Paths, reach.Recipients
	}
	if mask {
		maskRow(&row, e.Kind, note)
	}
	if len(record.Data) > schemas.MaxEventBytes {
		row.Raw = row.Raw[:min(len(row.Raw), oversizeBytes)]
	}
	row.Raw = strings.ToValidUTF8(row.Raw, "\ufffd")
	return row
}

func maskRow(row *sink.Event, kind event.Kind, note *journal.Note) {
	raw := row.Raw
	row.Raw, row.User = secret.MaskJSON(raw), secret.MaskJSON(row.User)
	if note.Status == core.Invalid {
		row.Raw, row.Cause = secret.Mask(row.Raw), secret.Mask(row.Cause)
	}
	// Where the record is clean, so is all that was taken from it: each text is scanned once.
	asSent := row.Raw == raw && note.Status != core.Approved && note.Verdict != schemas.Modify && note.Verdict != schemas.Ask
	if asSent && kind != event.ToolResult {
		return
	}
	row.Args = secret.MaskJSON(row.Args)
	for _, list := range [][]string{row.Targets, row.Hosts, row.Paths, row.Recipients} {
		for i, text := range list {
			list[i] = secret.Mask(text)
		}
	}
	if !asSent {
		row.Text, row.Error = secret.Mask(row.Text), secret.Mask(row.Error)
		row.Calls, row.Attrs = secret.MaskJSON(row.Calls), secret.MaskJSON(row.Attrs)
	}
}

func callsText(calls []event.Call) string {
	if len(calls) == 0 {
		return ""
	}
	text := []byte{'['}
	for _, call := range calls {
		text = event.AppendQuoted(append(text, `{"tool":`...), call.Tool)
		if call.Args != "" {
			text = append(append(text, `,"args":`...), call.Args...)
		}
		text = append(text, "},"...)
	}
	text[len(text)-1] = ']'
	return string(text)
}

// rowBytes counts every part that can be long. The first release noted inherited parts of any size.
func rowBytes(row *sink.Event) int {
	bytes := len(row.Raw) + len(row.Args) + len(row.Calls) + len(row.Text) + len(row.Error) + len(row.User) + len(row.Attrs)
	for _, text := range slices.Concat(row.Labels, row.Targets, row.Hosts, row.Paths, row.Recipients) {
		bytes += len(text)
	}
	return bytes
}
