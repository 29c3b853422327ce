package flow

import (
	"slices"
	"strings"
)

// The labels that this package knows. User is no label of a result: it stands
// for the user in an answer that lists labels.
const (
	User      = "user"
	private   = "private"
	untrusted = "untrusted"
	receipt   = "receipt" // a service's answer to a change or a sign-in
	recalled  = "memory"  // an agent wrote it down earlier, so even a field may be planted
)

// Inferred returns the name under which a label is asked for where it was only inferred.
// Whoever asks for the plain label never sees those sources.
func Inferred(label string) string { return inferredPrefix + label }

const inferredPrefix = "inferred "

// routineLabels say what a tool does, and nothing about what it returns.
var routineLabels = []string{"shell", "file", "network", "write", "message", "spawn", "external", "destructive", "code"}

// Source is something that the session was told or read.
type Source struct {
	User     bool // an input, a session_start or an approval; otherwise a result
	Form     Form
	Tool     string
	Labels   []string
	Inferred []string // the labels that nobody gave
	Text     string
	Args     string // JSON of the call

	EventID  string
	Position uint64
}

// Form sets apart the sources that are no plain input or result. The numbers are stored.
type Form uint8

// The forms.
const (
	Plain      Form = iota
	Setup           // a session_start: it vouches for values, and sets the task only if no input does
	Approval        // the targets that a person approved, a line each
	Definition      // a tool's description; Args holds its annotations
	trace           // what is kept of a source that left memory
)

// Each kind of source has a pool to itself, so a flood of one kind displaces no other.
type pool uint8

const (
	userPool pool = iota
	privatePool
	mixedPool
	untrustedPool
	inferredPool
	labelledPool
	routinePool
	definitionPool
	tracePool
	pools
)

var poolBytes = [pools]int64{
	userPool:       320 << 10,
	privatePool:    1280 << 10,
	mixedPool:      1280 << 10,
	untrustedPool:  1280 << 10,
	inferredPool:   1280 << 10,
	labelledPool:   320 << 10,
	routinePool:    160 << 10,
	definitionPool: 160 << 10,
	tracePool:      640 << 10,
}

func (p pool) isLarge() bool { return p >= privatePool && p <= inferredPool }

func poolOf(s Source) pool {
	isPrivate, isUntrusted := slices.Contains(s.Labels, private), slices.Contains(s.Labels, untrusted)
	switch {
	case s.Form == Definition:
		return definitionPool
	case s.Form == trace:
		return tracePool
	case isPrivate && isUntrusted:
		return mixedPool
	case isUntrusted:
		return untrustedPool
	case s.User:
		return userPool
	case isPrivate:
		return privatePool
	case slices.Contains(s.Inferred, untrusted) || slices.Contains(s.Inferred, private):
		return inferredPool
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
	index   *index          // made on demand, and not stored
	ahead   func() prepared // set if that may be under way elsewhere

	// In a job's memory, a source is a copy that says whose it is.
	original *source
	member   *Member
}

const sourceOverheadBytes = 256

func (s *source) size() int64 {
	n := sourceOverheadBytes + len(s.Tool) + len(s.Text) + len(s.Args) + len(s.EventID)
	for _, label := range s.Labels {
		n += len(label)
	}
	return int64(n)
}

// fromUser is false for an input that its sender marked as written by others, and for an agent's words.
func (s *source) fromUser() bool { return s.pool == userPool && !s.fromAgent() }

// fromAgent reports whether the source is the input of a session that does not speak with the user.
func (s *source) fromAgent() bool {
	return s.pool == userPool && s.Form != Approval && s.member != nil && !s.member.Speaks
}

// foreign reports whether another session of the job had the source.
func (s *source) foreign() bool { return s.member != nil && !s.member.Own }

// byOthers reports whether someone outside may have written the source, going by labels given or inferred.
func (s *source) byOthers() bool { return s.is(untrusted) || slices.Contains(s.Inferred, untrusted) }

// is reports whether label is one of the source's names.
func (s *source) is(label string) bool {
	if s.fromUser() || label == User {
		return s.fromUser() && label == User
	}
	if plain, isInferred := strings.CutPrefix(label, inferredPrefix); isInferred {
		return slices.Contains(s.Inferred, plain)
	}
	return slices.Contains(s.Labels, label)
}

// names returns how the source is called in answers.
func (s *source) names() []string {
	if s.fromUser() {
		return []string{User}
	}
	return slices.DeleteFunc(slices.Clone(s.Labels), func(label string) bool { return label == User })
}
