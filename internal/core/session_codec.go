package core

import (
	"strings"

	"github.com/cepd/cepd/internal/core/codec"
	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/state"
	"github.com/cepd/cepd/internal/inspect/flow"
)

func (s *session) encode(w *codec.Writer) {
	w.Int(s.lastSeen)
	s.totals.Encode(w)
	s.totals.EncodeActivity(w)
	w.Uint(s.recent.count)
	w.String(string(s.recent.ring))
	if w.Bool(s.flow != nil); s.flow != nil {
		memory, _ := s.flow.AppendBinary(nil) // it never fails
		w.String(string(memory))
	}
	if w.Bool(s.extra != nil); s.extra != nil {
		s.extra.encode(w)
	}
	if w.Bool(s.job != nil); s.job != nil {
		w.String(s.job.root)
		w.Uint(s.job.joined)
		w.Bool(s.job.mirror)
		w.Uint(s.job.shared)
		w.Uint(s.job.replies)
	}
	w.Int(int64(s.charged))
}

func (x *sessionExtra) encode(w *codec.Writer) {
	for _, text := range []string{x.role, x.env, x.root, string(x.user)} {
		w.String(text)
	}
	w.Int(x.tokens)
	w.Float(x.cost)
	w.Len(len(x.calls))
	for _, c := range x.calls {
		w.Hash(c.id)
		w.String(c.packed)
	}
	w.Len(len(x.verdicts))
	for _, memo := range x.verdicts {
		w.Hash(memo.id)
		w.Uint(memo.position)
		w.Int(memo.time)
		w.String(memo.text)
	}
	w.Len(len(x.asks))
	for _, waiting := range x.asks {
		w.Int(waiting.At)
		w.Uint(waiting.order)
		w.String(waiting.event)
		w.String(waiting.verdict)
	}
}

func (s *session) decode(r *codec.Reader, roster *roster, version uint64) {
	text := func() string { return strings.Clone(r.String()) }
	s.lastSeen = r.Int()
	s.totals.Decode(r)
	if version >= 2 {
		s.totals.DecodeActivity(r)
	}
	s.recent = recentIDs{count: r.Uint(), ring: []byte(r.String())}
	if r.Bool() {
		s.flow = new(flow.Memory)
		if err := s.flow.UnmarshalBinary([]byte(r.String())); err != nil {
			r.Fail(err)
		}
	}
	if r.Bool() {
		s.extra = &sessionExtra{role: text(), env: text(), root: text(), user: event.Object(text()), tokens: r.Int(), cost: r.Float()}
		for range r.Len() {
			s.extra.calls = append(s.extra.calls, call{r.Hash(), text()})
		}
		for range r.Len() {
			s.extra.verdicts = append(s.extra.verdicts, verdictMemo{r.Hash(), r.Uint(), r.Int(), text()})
		}
		for range r.Len() {
			roster.addAsk(s, &ask{Deadline: state.Deadline{At: r.Int()}, order: r.Uint(), event: text(), verdict: text()})
		}
	}
	if version >= 2 && r.Bool() {
		s.job = &membership{root: text(), joined: r.Uint(), mirror: r.Bool(), shared: r.Uint(), replies: r.Uint()}
		roster.enlist(s)
	}
	s.charge(int(r.Int()) - s.charged)
}
