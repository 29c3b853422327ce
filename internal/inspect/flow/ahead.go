package flow

import "sync"

// A shorter source is indexed in a few milliseconds.
const minAsideBytes = 32 << 10

// prepared is all that takes long about a source.
type prepared struct {
	index *index
	trace *source
}

// workAhead returns a chore that prepares the source. Whoever needs the result first does the work,
// or waits for it, so no answer depends on when the chore runs.
func (s *source) workAhead() (chore func()) {
	twin := &source{Source: s.Source, number: s.number, argsCut: s.argsCut, pool: s.pool}
	ahead := sync.OnceValue(func() prepared { return prepared{twin.indexed(), twin.trace()} })
	s.ahead = ahead
	return func() {
		defer func() { _ = recover() }() // whoever asks for the result meets the panic again, and reports it
		ahead()
	}
}

func (s *source) traced() *source {
	if s.ahead != nil {
		return s.ahead().trace
	}
	return s.trace()
}
