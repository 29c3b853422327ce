package lane

import (
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/core/outcome"
	"github.com/cepd/cepd/internal/health/metrics"
	"github.com/cepd/cepd/internal/log/bus"
	"github.com/cepd/cepd/internal/log/journal"
	"github.com/cepd/cepd/internal/log/store"
	"github.com/cepd/cepd/schemas"
)

// AnswersHeader, on a check's first verdict, holds the position of the record
// that it answers. The verdict of a retry names the first try's.
const AnswersHeader = "Cepd-Answers"

const (
	// Notes alone wait this long for company, or until there are this many bytes.
	lingerTime  = 50 * time.Millisecond
	lingerBytes = 256 << 10
	// With this much waiting to be written, the lane stops reading.
	backlogBytes = 32 << 20
	// What an outcome's subject and headers may take of a message.
	envelopeBytes = 4096
)

// output gathers what the records led to while the previous batch is being written.
type output struct {
	commits   chan commit
	committed chan struct{}
	linger    *time.Timer

	next      commit
	notes     journal.Builder
	bytes     int
	handed    uint64 // the cursor of the last commit
	busy      bool   // with a commit
	due       bool   // the next commit may not linger
	lingering bool

	maxBytes int
	accepted int // events not yet counted in the metric
	encoded  [][]byte
}

// MaxOutcomeBytes is the size of the largest outcome that the server will carry.
func MaxOutcomeBytes(conn *nats.Conn) int { return int(conn.MaxPayload()) - envelopeBytes }

func (o *output) init(conn *nats.Conn, handed uint64) {
	o.commits, o.committed = make(chan commit, 1), make(chan struct{}, 1)
	o.linger = time.NewTimer(lingerTime)
	o.linger.Stop()
	o.handed, o.maxBytes = handed, MaxOutcomeBytes(conn)
}

func (o *output) full() bool { return o.bytes+o.notes.Len() > backlogBytes }

func (o *output) empty(cursor store.Cursor) bool {
	return cursor.Through == o.handed && o.notes.Len() == 0 && o.next.written == nil
}

// handOver starts the next commit if one is due. An idle lane thus sends a
// command at once, and a busy one sends many together.
func (o *output) handOver(cursor store.Cursor) {
	select {
	case <-o.committed:
		o.busy = false
	default:
	}
	if o.busy || o.empty(cursor) {
		return
	}
	if !o.due && o.bytes == 0 && o.notes.Len() < lingerBytes {
		if !o.lingering {
			o.lingering = true
			o.linger.Reset(lingerTime)
		}
		return
	}
	if o.lingering {
		o.linger.Stop()
	}
	o.next.cursor, o.next.notes = cursor, o.notes.Take()
	o.commits <- o.next
	o.next, o.bytes, o.handed = commit{}, 0, cursor.Through
	o.busy, o.due, o.lingering = true, false, false
}

func (o *output) flushCounts(m *metrics.Metrics) {
	if o.accepted > 0 {
		m.Events.WithLabelValues(string(core.Accepted)).Add(float64(o.accepted))
		o.accepted = 0
	}
}

// emit sends a check's verdict, and keeps the rest of a record's effects for the next commit.
func (l *run) emit(record core.Record, effects *core.Effects) {
	o := &l.output
	o.encoded = o.encoded[:0]
	answer := answerIn(record, effects)
	for i := range effects.Outcomes {
		out := &effects.Outcomes[i]
		data := outcome.Encode(out, o.maxBytes)
		o.encoded = append(o.encoded, data)
		switch {
		case i == answer:
			l.answer(record, out, data)
		case !l.unjournalled.Has(out.ID):
			o.keep(out, data)
		}
		l.count(out)
		if isRepeat := i == answer && effects.Status != core.Accepted && effects.Status != core.Refused; out.Type == schemas.TypeVerdict && !isRepeat {
			l.countCheck(out, i == answer)
		}
	}
	o.notes.Add(record.Position, effects, o.encoded)
	for _, a := range effects.Appends {
		a.Data = append([]byte(nil), a.Data...)
		o.next.appends = append(o.next.appends, a)
		o.bytes += len(a.Data)
	}
	l.reviews.note(effects.Review)
	l.watchTargets(effects)
	for _, limit := range effects.Limits {
		l.Metrics.Limits.WithLabelValues(limit).Inc()
	}
	switch {
	case effects.Status == core.Accepted:
		o.accepted++
	case effects.Status != "":
		l.Metrics.Events.WithLabelValues(string(effects.Status)).Inc()
	case effects.Cause != "":
		l.Log.Warn("a control record had no effect", "lane", l.Name, "position", record.Position, "cause", effects.Cause)
	}
}

// answerIn finds the verdict on the record itself, or returns -1. Verdicts before it are those of asks that timed out.
func answerIn(record core.Record, effects *core.Effects) int {
	if record.Control || effects.Verdict == "" || effects.Event == nil {
		return -1
	}
	for i := len(effects.Outcomes) - 1; i >= 0; i-- {
		if out := &effects.Outcomes[i]; out.Type == schemas.TypeVerdict && out.Session == effects.Event.Session {
			return i
		}
	}
	return -1
}

// answer publishes a verdict without storing it first. That needs no fence, as
// every owner of one release comes to the same verdict, and an agent that misses it asks again.
func (l *run) answer(record core.Record, verdict *schemas.Outcome, data []byte) {
	if verdict.Agent == "" || verdict.Session == "" || l.mayBeAnswered(record) {
		return
	}
	err := l.Store.JS.Conn().PublishMsg(&nats.Msg{
		Subject: bus.PublicSubject(verdict), Data: data,
		Header: nats.Header{AnswersHeader: {strconv.FormatUint(record.Position, 10)}},
	})
	if err != nil {
		l.Log.Debug("a verdict was not sent", "position", record.Position, "error", err)
	}
	l.Metrics.CheckSeconds.Observe(max(0, time.Since(time.Unix(0, record.Time)).Seconds()))
}

func (o *output) keep(out *schemas.Outcome, data []byte) {
	if out.Type == schemas.TypeMatch {
		if masked := outcome.Masked(*out); masked.Reason != out.Reason || masked.Error != out.Error || out.Args != nil || out.Text != nil {
			data = outcome.Encode(&masked, o.maxBytes)
		}
	} else if out.Agent == "" || out.Session == "" {
		return // there is no subject to send it on
	}
	o.next.outcomes = append(o.next.outcomes, &nats.Msg{
		Subject: bus.OutcomeSubject(out), Data: data, Header: nats.Header{jetstream.MsgIDHeader: {out.ID}},
	})
	o.bytes += len(data)
}

func (l *run) count(out *schemas.Outcome) {
	switch out.Type {
	case schemas.TypeVerdict:
		if !out.UnderReview() { // the verdict that ends the review is counted
			l.Metrics.Verdicts.WithLabelValues(string(out.Action)).Inc()
		}
	case schemas.TypeCommand:
		l.Metrics.Commands.WithLabelValues(string(out.Action)).Inc()
	case schemas.TypeMatch:
		mode := out.Mode
		if mode == "" {
			mode = schemas.Enforce
		}
		l.Metrics.Matches.WithLabelValues(out.Pattern, string(out.Action), string(mode)).Inc()
		if out.Error != "" {
			l.Metrics.MatchErrors.WithLabelValues(out.Pattern).Inc()
		}
	}
}
