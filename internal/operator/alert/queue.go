package alert

import (
	"cmp"
	"crypto/rand"
	"maps"
	"slices"
	"time"

	"github.com/cepd/cepd/internal/text/table"
	"github.com/cepd/cepd/schemas"
)

const (
	queueVersion = 1

	maxGroups     = 200
	maxPerMessage = 10
	maxCharacters = 300

	// A webhook gets burst messages a second apart, and then one each refill.
	burst  = 5
	minGap = time.Second
	refill = 30 * time.Second
)

// Alert stands for the matches of one pattern and agent. The other fields are the first's.
type Alert struct {
	Count    int              `json:"count"`
	Severity schemas.Severity `json:"severity"`
	Pattern  string           `json:"pattern"`
	Action   schemas.Action   `json:"action"`
	Mode     schemas.Mode     `json:"mode"`
	Agent    string           `json:"agent"`
	Session  string           `json:"session"`
	EventID  string           `json:"event_id"`
	MatchID  string           `json:"match_id"`
	Time     time.Time        `json:"time"`
	Reason   string           `json:"reason"`
}

func (a *Alert) group() string { return a.Pattern + " " + string(a.Mode) + " " + a.Agent }

// Message is one post, and in the JSON format its body.
type Message struct {
	Version int       `json:"v"`
	ID      string    `json:"id"` // the same at each retry
	Time    time.Time `json:"time"`
	Alerts  []Alert   `json:"alerts"`
	More    int       `json:"more"` // matches for which there was no room
}

// Status is how a webhook is doing.
type Status struct {
	Sent     int       `json:"sent"`
	Dropped  int       `json:"dropped"`
	LastSent time.Time `json:"last_sent,omitzero"`
	Error    string    `json:"error,omitempty"`
}

// queue is all that a webhook's sender knows. It is stored, so that a restart
// or another daemon neither loses alerts nor begins a storm afresh.
type queue struct {
	Version int    `json:"v"`
	Cursor  uint64 `json:"cursor"`
	Status

	Held []heldAlert `json:"held,omitempty"` // asks that the reviewer may yet clear

	Waiting    map[string]*Alert    `json:"waiting"`
	More       int                  `json:"more"`
	QuietUntil map[string]time.Time `json:"quiet_until"`
	RefilledAt time.Time            `json:"refilled_at"` // when the whole burst is there again

	Outbox    *Message  `json:"outbox,omitempty"`
	Tries     int       `json:"tries"`
	NotBefore time.Time `json:"not_before"`
}

func newQueue(cursor uint64) *queue {
	return &queue{Version: queueVersion, Cursor: cursor, Waiting: map[string]*Alert{}, QuietUntil: map[string]time.Time{}}
}

func (q *queue) add(m *schemas.Outcome) {
	a := &Alert{1, m.Severity, m.Pattern, m.Action, m.Mode, m.Agent, m.Session, m.EventID, m.ID, m.Time, table.Clip(m.Reason, maxCharacters)}
	if !q.hold(a, m) {
		q.enter(a)
	}
}

func (q *queue) enter(a *Alert) {
	if first := q.Waiting[a.group()]; first != nil {
		first.Count++
		return
	}
	// When it is full the least severe goes, so that noise cannot crowd out what matters.
	if q.Waiting[a.group()] = a; len(q.Waiting) > maxGroups {
		least := slices.MaxFunc(slices.Collect(maps.Values(q.Waiting)), bySeverity)
		q.More += least.Count
		delete(q.Waiting, least.group())
	}
}

func bySeverity(a, b *Alert) int {
	return cmp.Or(rank(b.Severity)-rank(a.Severity), a.Time.Compare(b.Time), cmp.Compare(a.group(), b.group()))
}

// next returns the message to send now, if there is one.
func (q *queue) next(now time.Time, repeat time.Duration) *Message {
	q.releaseLapsed(now)
	if now.Before(q.NotBefore) {
		return nil
	}
	if q.Outbox != nil || q.RefilledAt.Sub(now) > (burst-1)*refill {
		return q.Outbox
	}
	maps.DeleteFunc(q.QuietUntil, func(_ string, until time.Time) bool { return !now.Before(until) })
	due := slices.DeleteFunc(slices.SortedFunc(maps.Values(q.Waiting), bySeverity), func(a *Alert) bool { return now.Before(q.QuietUntil[a.group()]) })
	if len(due) == 0 {
		return nil
	}
	q.Outbox = &Message{Version: 1, ID: rand.Text(), Time: now.UTC(), More: q.More}
	for i, a := range due {
		if delete(q.Waiting, a.group()); i >= maxPerMessage {
			q.Outbox.More += a.Count
			continue
		}
		q.Outbox.Alerts, q.QuietUntil[a.group()] = append(q.Outbox.Alerts, *a), now.Add(repeat)
	}
	q.More, q.RefilledAt = 0, now.Add(max(q.RefilledAt.Sub(now), 0)+refill)
	return q.Outbox
}

const (
	lastPause  = time.Minute
	giveUpTime = time.Hour
)

// settle notes how sending the outbox went.
func (q *queue) settle(now time.Time, err *failure) {
	switch {
	case err == nil:
		q.Sent, q.LastSent, q.Error = q.Sent+1, now.UTC(), ""
	case err.final || q.Tries > 0 && now.Sub(q.Outbox.Time) > giveUpTime:
		q.Dropped, q.Error = q.Dropped+1, "a message was dropped: "+err.Error()
	default:
		pause := min(minGap<<min(q.Tries, 10), lastPause)
		q.Tries, q.Error, q.NotBefore = q.Tries+1, err.Error(), now.Add(max(pause, min(err.retryAfter, giveUpTime)))
		return
	}
	q.Outbox, q.Tries, q.NotBefore = nil, 0, now.Add(minGap)
}
