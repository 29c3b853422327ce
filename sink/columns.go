package sink

import (
	"encoding/json"
	"time"
)

var eventTable = table[Event]{"stored_events", []column[Event]{
	col("log", func(r *Event) string { return r.Log }),
	col("position", func(r *Event) uint64 { return r.Position }),
	col("time", func(r *Event) time.Time { return r.Time }),
	col("agent", func(r *Event) string { return r.Agent }),
	col("session", func(r *Event) string { return r.Session }),
	col("id", func(r *Event) string { return r.ID }),
	col("kind", func(r *Event) string { return r.Kind }),
	col("check", func(r *Event) bool { return r.Check }),
	col("status", func(r *Event) string { return r.Status }),
	col("verdict", func(r *Event) string { return string(r.Verdict) }),
	col("tool", func(r *Event) string { return r.Tool }),
	col("call_id", func(r *Event) string { return r.CallID }),
	col("args", func(r *Event) string { return r.Args }),
	col("calls", func(r *Event) string { return r.Calls }),
	col("text", func(r *Event) string { return r.Text }),
	col("error", func(r *Event) string { return r.Error }),
	col("size", func(r *Event) int64 { return r.Size }),
	col("labels", func(r *Event) []string { return r.Labels }),
	col("targets", func(r *Event) []string { return r.Targets }),
	col("role", func(r *Event) string { return r.Role }),
	col("user", func(r *Event) string { return r.User }),
	col("env", func(r *Event) string { return r.Env }),
	col("root", func(r *Event) string { return r.Root }),
	col("tokens", func(r *Event) int64 { return r.Tokens }),
	col("cost", func(r *Event) float64 { return r.Cost }),
	col("attrs", func(r *Event) string { return r.Attrs }),
	col("claimed_time", func(r *Event) *time.Time { return nullable(&r.ClaimedTime) }),
	col("cause", func(r *Event) string { return r.Cause }),
	col("inferred_labels", func(r *Event) []string { return r.Inferred }),
	col("hosts", func(r *Event) []string { return r.Hosts }),
	col("paths", func(r *Event) []string { return r.Paths }),
	col("recipients", func(r *Event) []string { return r.Recipients }),
	col("raw", func(r *Event) string { return r.Raw }),
}}

var outcomeTable = table[Outcome]{"stored_outcomes", []column[Outcome]{
	col("type", func(r *Outcome) string { return string(r.Type) }),
	col("log", func(r *Outcome) string { return r.Log }),
	col("position", func(r *Outcome) uint64 { return r.Position }),
	col("id", func(r *Outcome) string { return r.ID }),
	col("time", func(r *Outcome) time.Time { return r.Time }),
	col("agent", func(r *Outcome) string { return r.Agent }),
	col("session", func(r *Outcome) string { return r.Session }),
	col("event_id", func(r *Outcome) string { return r.EventID }),
	col("action", func(r *Outcome) string { return string(r.Action) }),
	col("pattern", func(r *Outcome) string { return r.Pattern }),
	col("pattern_hash", func(r *Outcome) string { return r.PatternHash }),
	col("severity", func(r *Outcome) string { return string(r.Severity) }),
	col("reason", func(r *Outcome) string { return r.Reason }),
	col("evidence", func(r *Outcome) []string { return r.Evidence }),
	col("evidence_positions", func(r *Outcome) []uint64 { return r.EvidencePositions }),
	col("call_id", func(r *Outcome) string { return r.CallID }),
	col("tool", func(r *Outcome) string { return r.Tool }),
	col("args", func(r *Outcome) string { return string(r.Args) }),
	col("text", func(r *Outcome) *string { return r.Text }),
	col("to", func(r *Outcome) string { return r.To }),
	col("mode", func(r *Outcome) string { return string(r.Mode) }),
	col("suppressed", func(r *Outcome) bool { return r.Suppressed }),
	col("error", func(r *Outcome) string { return r.Error }),
	col("expires", func(r *Outcome) *time.Time { return nullable(&r.Expires) }),
	col("operator", func(r *Outcome) string { return r.Operator }),
	col("user_id", func(r *Outcome) string { return r.User }),
	col("passage", passageText),
}}

func passageText(r *Outcome) string {
	if r.Passage == nil {
		return ""
	}
	text, _ := json.Marshal(r.Passage) // only text and numbers
	return string(text)
}

var versionTable = table[PatternVersion]{"stored_pattern_versions", []column[PatternVersion]{
	col("pattern", func(r *PatternVersion) string { return r.Pattern }),
	col("pattern_hash", func(r *PatternVersion) string { return r.Hash }),
	col("source", func(r *PatternVersion) string { return r.Source }),
	col("file", func(r *PatternVersion) string { return r.File }),
	col("time", func(r *PatternVersion) time.Time { return r.Time }),
	col("yaml", func(r *PatternVersion) string { return r.YAML }),
	col("context", func(r *PatternVersion) string { return r.Context }),
}}

var quarantineTable = table[Quarantine]{"stored_quarantines", []column[Quarantine]{
	col("log", func(r *Quarantine) string { return r.Log }),
	col("position", func(r *Quarantine) uint64 { return r.Position }),
	col("time", func(r *Quarantine) time.Time { return r.Time }),
	col("agent", func(r *Quarantine) string { return r.Agent }),
	col("session", func(r *Quarantine) string { return r.Session }),
	col("released", func(r *Quarantine) bool { return r.Released }),
}}

var ledgerTable = table[LedgerEntry]{"stored_ledger", []column[LedgerEntry]{
	col("log", func(r *LedgerEntry) string { return r.Log }),
	col("number", func(r *LedgerEntry) uint64 { return r.Number }),
	col("time", func(r *LedgerEntry) time.Time { return r.Time }),
	col("who", func(r *LedgerEntry) string { return r.Who }),
	col("action", func(r *LedgerEntry) string { return r.Action }),
	col("subject", func(r *LedgerEntry) string { return r.Subject }),
	col("why", func(r *LedgerEntry) string { return r.Why }),
	col("detail", func(r *LedgerEntry) string { return r.Detail }),
	col("previous_hash", func(r *LedgerEntry) string { return r.PreviousHash }),
	col("hash", func(r *LedgerEntry) string { return r.Hash }),
}}
