package flow

import (
	"cmp"
	"slices"
)

// Member is one session of a job.
type Member struct {
	Agent, Session string
	Memory         *Memory
	Own            bool // it is the session whose event is judged
	Speaks         bool // its inputs are the user's words; those of any other are an agent's
}

// Join returns the memory of a job, as one of its sessions sees it. It is for questions only.
// If members were left out, partial makes it say that it has forgotten.
func Join(members []Member, partial bool) *Memory {
	job := &Memory{}
	for i := range members {
		member := &members[i]
		if member.Memory == nil {
			continue
		}
		for _, s := range member.Memory.sources {
			job.sources = append(job.sources, &source{
				Source: s.Source, number: s.number, argsCut: s.argsCut, pool: s.pool, original: s, member: member,
			})
			job.used[s.pool] += s.size()
		}
		job.forget(member.Memory.forgotten)
	}
	if partial {
		job.Miss()
	}
	slices.SortStableFunc(job.sources, func(a, b *source) int { return cmp.Compare(a.Position, b.Position) })
	return job
}

// Miss notes that a source was never had, so that whoever asks what was forgotten is cautious.
func (m *Memory) Miss() { m.forget([]string{Inferred(untrusted)}) }

// Observed counts the sources that the memory has ever had.
func (m *Memory) Observed() uint64 {
	if m == nil {
		return 0
	}
	return m.observed
}

// Since returns the sources after the first so many, each stored as a memory of its own for Absorb.
// A text over maxBytes loses its middle, and counts as forgotten.
func (m *Memory) Since(observed uint64, maxBytes int) [][]byte {
	var pieces [][]byte
	for _, s := range m.all() {
		if s.number <= observed {
			continue
		}
		sent := *s
		piece := Memory{sources: []*source{&sent}, forgotten: slices.Clone(m.forgotten)}
		if len(s.Text) > maxBytes {
			sent.Text = bothEnds(s.Text, maxBytes)
			piece.noteForgotten(s)
		}
		data, _ := piece.AppendBinary(nil) // it never fails
		pieces = append(pieces, data)
	}
	return pieces
}

// Absorb adds what Since gave.
func (m *Memory) Absorb(data []byte) error {
	var piece Memory
	if err := piece.UnmarshalBinary(data); err != nil {
		return err
	}
	m.forget(piece.forgotten)
	for _, s := range piece.sources {
		m.Observe(s.Source)
	}
	return nil
}

func bothEnds(text string, bytes int) string {
	return text[:bytes/2] + "\n\n" + text[len(text)-bytes/2:]
}
