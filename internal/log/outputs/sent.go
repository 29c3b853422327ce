package outputs

import (
	"context"
	"slices"
	"time"

	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/log/retry"
	"github.com/cepd/cepd/internal/log/store"
	"github.com/cepd/cepd/schemas"
)

// clockSkew is how far the clocks of two streams' leaders may differ.
const clockSkew = 5 * time.Second

// Sent is what a lane stored for records that its journal has no notes on.
type Sent struct {
	ids     map[string]bool
	waiting []schemas.Outcome // for their records, oldest first
	clock   int64
}

// ReadSent reads the outcomes of a lane's records behind a cursor and through a position.
// The first of those records is from the time since.
func ReadSent(ctx context.Context, s *store.Store, lane store.Lane, after store.Cursor, through uint64, since int64) (*Sent, error) {
	request, cancel := context.WithTimeout(ctx, 10*retry.Request)
	from, err := s.SequenceAt(request, s.Outputs, time.Unix(0, since).Add(-clockSkew))
	cancel()
	if err != nil {
		return nil, err
	}
	sent := &Sent{ids: map[string]bool{}, clock: after.Time}
	err = Read(ctx, s, nil, from-1, 0, func(_ uint64, o schemas.Outcome) bool {
		if o.Position > through || s.SessionLane(o.Agent, o.Session).Name != lane.Name {
			return true
		}
		sent.ids[o.ID] = true
		if o.Position > after.Through || o.Time.UnixNano() > after.Time {
			sent.waiting = append(sent.waiting, o)
		}
		return true
	})
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(sent.waiting, func(a, b schemas.Outcome) int { return a.Time.Compare(b.Time) })
	return sent, nil
}

// Has reports whether an outcome is among them. A nil Sent has none.
func (s *Sent) Has(id string) bool { return s != nil && s.ids[id] }

// Take returns those of the next record. It goes by time, since the outcome of a
// timer or an approval has the position of an earlier event.
func (s *Sent) Take(record *core.Record) *core.Precedent {
	s.clock = max(s.clock, record.Time)
	p := &core.Precedent{Partial: true}
	for ; len(s.waiting) > 0; s.waiting = s.waiting[1:] {
		o := s.waiting[0]
		if o.Position > record.Position || o.Time.UnixNano() > s.clock {
			break
		}
		p.Outcomes = append(p.Outcomes, o)
		if o.Mode == schemas.Enforce && o.Action == schemas.Terminate {
			p.Quarantines = append(p.Quarantines, core.Quarantine{Agent: o.Agent, Session: o.Session})
		}
	}
	return p
}
