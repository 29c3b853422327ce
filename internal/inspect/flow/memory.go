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

// The labels that this package knows. User is no label of a result: it stands
// for the user in an answer that lists labels.
const (
	User      = "user"
	private   = "private"
	untrusted = "untrusted"
)

// routineLabels say what a tool does, and nothing about what it returns.
var routineLabels = []string{"shell", "file", "network", "write", "message", "spawn", "external", "destructive", "code"}

// Source is something that the session was told or read.
type Source struct {
	User   bool // an input or session_start; otherwise a result
	Tool   string
	Labels []string
	Text   string
	Args   string // JSON of the call
}

// Each kind of source has a pool to itself, so a flood of one kind displaces no other.
type pool uint8

const (
	userPool pool = iota
	privatePool
	mixedPool
	untrustedPool
	labelledPool
	routinePool
	pools
)

var poolBytes = [pools]int64{
	userPool:      320 << 10,
	privatePool:   1280 << 10,
	mixedPool:     1280 << 10,
	untrustedPool: 1280 << 10,
	labelledPool:  320 << 10,
	routinePool:   160 << 10,
}

const (
	sourceOverheadBytes = 256
	maxArgsBytes        = 4 << 10
	maxForgottenLabels  = 64
)

func poolOf(s Source) pool {
	isPrivate, isUntrusted := slices.Contains(s.Labels, private), slices.Contains(s.Labels, untrusted)
	switch {
	case isPrivate && isUntrusted:
		return mixedPool
	case isUntrusted:
		return untrustedPool
	case s.User:
		return userPool
	case isPrivate:
		return privatePool
	case slices.ContainsFunc(s.Labels, func(label string) bool { return !slices.Contains(routineLabels, label) }):
		return labelledPool
	}
	return routinePool
}

// source is a remembered Source.
type source struct {
	Source
	number  uint64 // counts the session's sources from 1
	argsCut bool
	pool    pool
	index   *index // made on demand, and not stored
}

func (s *source) size() int64 {
	n := sourceOverheadBytes + len(s.Tool) + len(s.Text) + len(s.Args)
	for _, label := range s.Labels {
		n += len(label)
	}
	return int64(n)
}

// fromUser is false for an input that its sender marked as written by others.
func (s *source) fromUser() bool { return s.pool == userPool }

// is reports whether label is one of the source's names.
func (s *source) is(label string) bool {
	if s.fromUser() || label == User {
		return s.fromUser() && label == User
	}
	return slices.Contains(s.Labels, label)
}

// names returns how the source is called in answers.
func (s *source) names() []string {
	labels := slices.DeleteFunc(slices.Clone(s.Labels), func(label string) bool { return label == User })
	if s.fromUser() {
		return []string{User}
	}
	return labels
}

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
func (m *Memory) Observe(s Source) (forgot bool) {
	if s.Text == "" && s.Args == "" {
		return false
	}
	m.observed++
	kept := &source{number: m.observed, pool: poolOf(s), argsCut: len(s.Args) > maxArgsBytes}
	kept.User, kept.Tool = s.User, strings.Clone(s.Tool)
	kept.Args = strings.Clone(s.Args[:min(len(s.Args), maxArgsBytes)])
	kept.Labels = make([]string, len(s.Labels))
	for i, label := range s.Labels {
		kept.Labels[i] = strings.Clone(label)
	}
	limit := poolBytes[kept.pool]
	if half := int(limit) * 2 / 5; len(s.Text) > 2*half {
		kept.Text, forgot = s.Text[:half]+"\n\n"+s.Text[len(s.Text)-half:], true
		m.noteForgotten(kept)
	} else {
		kept.Text = strings.Clone(s.Text)
	}
	m.sources = append(m.sources, kept)
	if m.used[kept.pool] += kept.size(); m.used[kept.pool] > limit {
		m.evict(kept.pool)
		forgot = true
	}
	if kept.pool.isLarge() {
		m.catchUp()
	}
	return forgot
}

// catchUp indexes the large pools as they fill, so that no one question has to do it all. It changes no answer.
func (m *Memory) catchUp() {
	const maxBacklogBytes = 256 << 10
	if m.used[privatePool]+m.used[mixedPool]+m.used[untrustedPool] <= maxBacklogBytes {
		return
	}
	var backlog int64
	for _, s := range slices.Backward(m.sources) {
		if !s.pool.isLarge() {
			continue
		}
		if backlog += s.size(); backlog > maxBacklogBytes {
			if s.index != nil {
				return
			}
			s.indexed()
		}
	}
}

func (p pool) isLarge() bool { return p == privatePool || p == mixedPool || p == untrustedPool }

// evict frees an eighth of a pool. What is both large and old goes first, so
// a few huge results cannot push out a short record.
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
	m.sources = slices.DeleteFunc(m.sources, func(s *source) bool { return dropped[s] })
}

func (m *Memory) noteForgotten(s *source) {
	for _, name := range s.names() {
		at, known := slices.BinarySearch(m.forgotten, name)
		if !known && (len(m.forgotten) < maxForgottenLabels || name == private || name == untrusted || name == User) {
			m.forgotten = slices.Insert(m.forgotten, at, name)
		}
	}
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
	return m.TextSize() + indexTimes*(m.used[privatePool]+m.used[mixedPool]+m.used[untrustedPool])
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
