package backtest

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/cepd/cepd/internal/text/table"
)

const shownCharacters = 160

// Print writes the report for a person.
func (r Report) Print(out io.Writer) error {
	var text strings.Builder
	say := func(format string, args ...any) { fmt.Fprintf(&text, format+"\n", args...) }
	say("From %s to %s UTC: events %d, checks %d, sessions %d.", r.From.Format(time.DateTime), r.To.Format(time.DateTime), r.Events, r.Checks, r.Sessions)
	if len(r.Differences) == 0 {
		say("The candidate would have answered every event the same.")
	} else {
		say("The candidate's answers: %d stricter, %d looser, %d otherwise altered. Sessions affected: %d.", r.Stricter, r.Looser, r.Altered, r.SessionsAffected)
	}
	for _, d := range r.Differences {
		say("\n%s -> %s by %s%s: events %d, sessions %d", d.Before, d.After, d.Pattern, when(d.InQuarantine, ", after it ended the session"), d.Count, d.Sessions)
		for _, x := range d.Examples {
			e := x.Event
			what := strings.TrimSpace(cmp.Or(e.Tool, e.Kind) + " " + cmp.Or(e.Text, string(e.Args)))
			say("  %s  %s  %s%s", e.Time.Format(time.DateTime), shown(x.Agent+" / "+x.Session+" / "+e.ID), shown(what), when(x.Masked, "  (masked session)"))
			say("      %s", shown(x.Reason))
		}
	}
	if len(r.Patterns) > 0 {
		say("")
		counts := table.New(&text, table.Text, "pattern", "matches before", "matches after", "errors")
		for _, c := range r.Patterns {
			_ = counts.Row(c.ID, c.Before, c.After, c.Errors) // writing to memory cannot fail
		}
		_ = counts.Flush()
	}
	if len(r.Notes) > 0 {
		say("\n%s", strings.Join(r.Notes, "\n"))
	}
	if len(r.Masking.Patterns) > 0 {
		say("Masking may have changed the result for: %s", strings.Join(r.Masking.Patterns, ", "))
	}
	_, err := io.WriteString(out, text.String())
	return err
}

func shown(text string) string { return table.Safe(table.Clip(text, shownCharacters)) }

func when(holds bool, text string) string {
	if holds {
		return text
	}
	return ""
}
