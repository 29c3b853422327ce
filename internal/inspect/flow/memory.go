// Package flow remembers what a session was told and what it read, and answers
// where a value came from and whether a call carries earlier content.
//
// Most sessions never ask, so Observe only copies. A source is parsed and
// fingerprinted at the first question that concerns it, or when many wait. Its text stays, because
// with fixed seeds an attacker could craft an address whose hash is that of one
// the user named. Nothing here is safe for concurrent use.
package flow

import (
	"cmp"
	"slices"
	"strings"
)

const (
	maxArgsBytes       = 4 << 10
	maxForgottenLabels = 64
)

// Memory is one session's sources. The zero value is empty; so is nil, for
// every method but Observe and UnmarshalBinary.
type Memory struct {
	sources   []*source // oldest first
	observed  uint64
	used      [pools]int64
	forgotten []string // sorted names of the sources that were cut or dropped

	work int64 // see Work; it is not stored
}

// Observe remembers a source. It reports whether a limit made it forget something.
func (m *Memory) Observe(s Source) (forgot bool) { return m.ObserveAside(s, nil) }

// ObserveAside is Observe, but hands the indexing of a long source to aside, if that is set.
// Such a chore shares nothing with the Memory, so it may run on another goroutine.
func (m *Memory) ObserveAside(s Source, aside func(chore func())) (forgot bool) {
	if s.Text == "" && s.Args == "" {
		return false
	}
	m.observed++
	kept := &source{Source: s, number: m.observed, pool: poolOf(s), argsCut: len(s.Args) > maxArgsBytes}
	kept.Tool, kept.EventID = strings.Clone(s.Tool), strings.Clone(s.EventID)
	kept.Args = strings.Clone(s.Args[:min(len(s.Args), maxArgsBytes)])
	kept.Labels = make([]string, len(s.Labels))
	for i, label := range s.Labels {
		kept.Labels[i] = strings.Clone(label)
	}
	limit := poolBytes[kept.pool]
	if most := int(limit) * 4 / 5; len(s.Text) > most {
		kept.Text, forgot = bothEnds(s.Text, most), true
		m.noteForgotten(kept)
	} else {
		kept.Text = strings.Clone(s.Text)
	}
	m.sources = append(m.sources, kept)
	if m.used[kept.pool] += kept.size(); m.used[kept.pool] > limit {
		m.evict(kept.pool)
		forgot = true
	}
	if m.used[tracePool] > poolBytes[tracePool] {
		m.evict(tracePool)
	}
	if kept.pool.isLarge() {
		m.catchUp(aside)
	}
	return forgot
}

// catchUp indexes the large pools as they fill, so that no one question has to do it all. It changes no answer.
func (m *Memory) catchUp(aside func(chore func())) {
	const maxBacklogBytes = 256 << 10
	if m.largeBytes() <= maxBacklogBytes {
		return
	}
	var backlog int64
	for _, s := range slices.Backward(m.sources) {
		if !s.pool.isLarge() {
			continue
		}
		if backlog += s.size(); backlog > maxBacklogBytes {
			if s.index != nil || s.ahead != nil {
				return
			}
			if aside != nil && len(s.Text) >= minAsideBytes {
				aside(s.workAhead())
			} else {
				s.indexed()
			}
		}
	}
}

func (m *Memory) largeBytes() int64 {
	return m.used[privatePool] + m.used[mixedPool] + m.used[untrustedPool] + m.used[inferredPool]
}

// evict frees an eighth of a pool. What is both large and old goes first, so
// a few huge results cannot push out a short record. Those of the large pools leave a trace.
func (m *Memory) evict(p pool) {
	var candidates []*source
	for _, s := range m.sources {
		if s.pool == p {
			candidates = append(candidates, s)
		}
	}
	cost := make(map[*source]int64, len(candidates))
	for i, s := range candidates {
		cost[s] = s.size() * int64(len(candidates)-1-i)
	}
	slices.SortStableFunc(candidates, func(a, b *source) int { return cmp.Compare(cost[b], cost[a]) })
	dropped := map[*source]bool{}
	for _, s := range candidates {
		if m.used[p] <= poolBytes[p]/8*7 {
			break
		}
		m.used[p] -= s.size()
		m.noteForgotten(s)
		dropped[s] = true
	}
	for i, s := range m.sources {
		if dropped[s] && p.isLarge() {
			m.sources[i] = s.traced()
			m.used[tracePool] += m.sources[i].size()
		}
	}
	m.sources = slices.DeleteFunc(m.sources, func(s *source) bool { return dropped[s] })
}

func (m *Memory) noteForgotten(s *source) {
	names := s.names()
	for _, label := range s.Inferred {
		names = append(names, Inferred(label))
	}
	m.forget(names)
}

func (m *Memory) forget(names []string) {
	for _, name := range names {
		plain := strings.TrimPrefix(name, inferredPrefix)
		at, known := slices.BinarySearch(m.forgotten, name)
		if !known && (len(m.forgotten) < maxForgottenLabels || plain == private || plain == untrusted || name == User) {
			m.forgotten = slices.Insert(m.forgotten, at, name)
		}
	}
}

// Definitions returns what the session was told of a tool. Each may add caution, so none replaces another.
func (m *Memory) Definitions(tool string) []Source {
	if m == nil || m.used[definitionPool] == 0 {
		return nil
	}
	var found []Source
	for _, s := range m.sources {
		if s.Form == Definition && s.Tool == tool {
			found = append(found, s.Source)
		}
	}
	return found
}

// Forgot reports whether a limit has cut or dropped a source with this label.
func (m *Memory) Forgot(label string) bool {
	return m != nil && slices.Contains(m.forgotten, label)
}

// Size returns the logical bytes held, with an allowance for the indexes of the large pools. It does not depend on what was asked.
func (m *Memory) Size() int64 {
	const indexTimes = 3
	if m == nil {
		return 0
	}
	return m.TextSize() + indexTimes*(m.largeBytes()+m.used[tracePool])
}

// Work returns a count that each question raises by the cost, in bytes, of the places at which its search stopped.
func (m *Memory) Work() int64 {
	if m == nil {
		return 0
	}
	return m.work
}

// TextSize returns the logical bytes of the sources alone.
func (m *Memory) TextSize() int64 {
	if m == nil {
		return 0
	}
	var total int64
	for _, n := range m.used {
		total += n
	}
	return total
}

func (m *Memory) all() []*source {
	if m == nil {
		return nil
	}
	return m.sources
}
