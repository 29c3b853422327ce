package replay

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/inspect/secret"
	"github.com/cepd/cepd/internal/text/table"
	"github.com/cepd/cepd/schemas"
)

// Summary counts what a replay gave. Its zero value is ready.
type Summary struct {
	statuses    map[core.Status]int
	sessions    map[sessionName]bool // true once it is interrupted
	patterns    map[[2]string]*tally // by pattern and action
	reviews     map[schemas.ReviewState]int
	matches     int
	checks      int
	interrupted int
}

type sessionName struct{ agent, session string }

type tally struct {
	pattern, action string
	matches         int
	sessions        map[sessionName]bool
	first           string
	reason          string
}

// Add counts one record's effects.
func (s *Summary) Add(entry Entry, effects *core.Effects) {
	if s.statuses == nil {
		s.statuses, s.sessions, s.patterns = map[core.Status]int{}, map[sessionName]bool{}, map[[2]string]*tally{}
		s.reviews = map[schemas.ReviewState]int{}
	}
	if s.statuses[effects.Status]++; effects.Verdict != "" && !entry.Control {
		s.checks++
	}
	if e := effects.Event; e != nil && effects.Status != core.Invalid {
		s.see(e.Agent, e.Session, false)
	}
	for i := range effects.Outcomes {
		if outcome := &effects.Outcomes[i]; outcome.Type == schemas.TypeMatch {
			s.addMatch(entry, outcome)
		}
	}
}

// see copies the names, which would otherwise keep each session's first event in memory.
func (s *Summary) see(agent, session string, interrupted bool) {
	before, known := s.sessions[sessionName{agent, session}]
	if interrupted && !before {
		s.interrupted++
	}
	if !known || interrupted && !before {
		s.sessions[sessionName{strings.Clone(agent), strings.Clone(session)}] = interrupted
	}
}

func (s *Summary) addMatch(entry Entry, match *schemas.Outcome) {
	if match.Pattern == core.ReviewPattern {
		s.reviews[match.Review.State]++
		return
	}
	s.matches++
	action := string(match.Action)
	if match.Error != "" {
		action += " (error)"
	}
	if match.Mode == schemas.Shadow {
		action += " (shadow)"
	} else if match.Action.AtLeast(schemas.Modify) {
		s.see(match.Agent, match.Session, true)
	}
	t := s.patterns[[2]string{match.Pattern, action}]
	if t == nil {
		t = &tally{pattern: match.Pattern, action: action, sessions: map[sessionName]bool{}, first: entry.Place(), reason: secret.Mask(match.Reason)}
		s.patterns[[2]string{match.Pattern, action}] = t
	}
	t.matches++
	t.sessions[sessionName{match.Agent, match.Session}] = true
}

// Print writes the totals, then a row for each pattern that matched.
func (s *Summary) Print(out io.Writer) error {
	const reasonWidth = 70
	events := s.statuses[core.Accepted] + s.statuses[core.Refused] + s.statuses[core.Retry] + s.statuses[core.Invalid]
	_, err := fmt.Fprintf(out, "events    %d (%d invalid, %d retried)\nchecks    %d (%d refused)\nsessions  %d (%d interrupted by modify or stronger)\nmatches   %d\n",
		events, s.statuses[core.Invalid], s.statuses[core.Retry], s.checks, s.statuses[core.Refused], len(s.sessions), s.interrupted, s.matches)
	if err != nil || s.matches == 0 {
		return err
	}
	if len(s.reviews) > 0 {
		cleared, referred := s.reviews[schemas.ReviewCleared], s.reviews[schemas.ReviewReferred]
		failed := s.reviews[schemas.ReviewFailed]
		_, _ = fmt.Fprintf(out, "reviews   %d (%d cleared, %d referred, %d failed)\n",
			cleared+referred+failed, cleared, referred, failed)
	}
	_, _ = fmt.Fprintln(out)
	rows := table.New(out, table.Text, "pattern", "action", "matches", "sessions", "first at", "reason")
	for _, t := range slices.SortedFunc(maps.Values(s.patterns), func(a, b *tally) int {
		return cmp.Or(b.matches-a.matches, cmp.Compare(a.pattern, b.pattern), cmp.Compare(a.action, b.action))
	}) {
		_ = rows.Row(t.pattern, t.action, t.matches, len(t.sessions), t.first, table.Clip(t.reason, reasonWidth)) // Flush reports it
	}
	return rows.Flush()
}
