package expr

import (
	"fmt"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"

	"github.com/cepd/cepd/internal/core/event"
)

// Work is counted in bytes, each weighted by what is done with it, so that one takes a few nanoseconds at most.
// Counting them, and not time, keeps a replay exact.
const (
	// MaxSteps bounds the turns of one clause's loops. A turn with a long body counts as several steps.
	MaxSteps = 200_000
	// MaxClauseWork bounds what one clause's operators and functions read and build.
	MaxClauseWork = 256 << 20
	// MaxPatternWork bounds all that one pattern evaluates for one event.
	MaxPatternWork = 4 * MaxClauseWork

	// maxBuiltBytes bounds what one call makes. Two fields of an event could otherwise
	// multiply to more than the machine has, and again each time that the log is replayed.
	maxBuiltBytes = 16 << 20

	stepWork      = 256 // also that of starting a program
	planWork      = 8192
	builtByteWork = 4
)

// LimitError says that a stated limit was reached.
type LimitError struct {
	Limit   string // the metric's label
	Message string
}

func (e *LimitError) Error() string { return e.Message }

var (
	errTooManySteps = &LimitError{"work_per_condition", fmt.Sprintf("the condition passed its limit of %d steps", MaxSteps)}
	errTooMuchWork  = &LimitError{"work_per_condition", fmt.Sprintf(
		"the condition passed its limit of %d MiB of reading and building", MaxClauseWork>>20)}
	errPatternWork = &LimitError{"work_per_pattern", fmt.Sprintf(
		"the pattern passed its limit of %d MiB of reading and building for one event", MaxPatternWork>>20)}
	errTooLarge = &LimitError{"built_size", fmt.Sprintf("the result would pass the limit of %d bytes", maxBuiltBytes)}
)

// usage is what the running clause has used.
type usage struct{ steps, work, built int }

// Spend counts work that is done outside any expression.
func (f *Frame) Spend(work int) { f.work += int64(work) }

// BeginPattern gives what is evaluated next a fresh MaxPatternWork.
func (f *Frame) BeginPattern() { f.patternStart = f.work }

// Overworked returns an error once the pattern has passed its limit.
func (f *Frame) Overworked() error {
	if f.work-f.patternStart > MaxPatternWork {
		return errPatternWork
	}
	return nil
}

// TakeWork returns the work since it was last called, and lets go of the large values that were kept.
func (f *Frame) TakeWork() int64 {
	work := f.work
	f.work, f.patternStart = 0, 0
	f.dropLarge()
	return work
}

// exhausted returns an error value if the clause is past a limit, and otherwise nil.
// all and exists go on after an error, so each costly node asks before it does anything.
func (f *Frame) exhausted() ref.Val {
	switch {
	case f.used.steps > MaxSteps:
		return types.WrapErr(errTooManySteps)
	case f.used.work > f.clauseLimit:
		return types.WrapErr(errTooMuchWork)
	}
	return nil
}

// charge asks for work that is about to be done. What is refused is not counted beyond the limit.
func (f *Frame) charge(work int) (refusal ref.Val) {
	work = min(work, f.clauseLimit+1-f.used.work)
	f.used.work += work
	f.Spend(work)
	return f.exhausted()
}

func (f *Frame) chargeSteps(steps int) (refusal ref.Val) {
	steps = min(steps, MaxSteps+1-f.used.steps)
	f.used.steps += steps
	f.Spend(steps * stepWork)
	return f.exhausted()
}

// The memo keeps values that took largeBytes to build only up to maxKeptBytes. Others are built again when asked for.
const (
	largeBytes   = 16 << 10
	maxKeptBytes = 64 << 20
)

// largeValues are those in the memo, all of one event.
type largeValues struct {
	stamp uint64
	slots []int
	bytes int
}

func (f *Frame) mayKeep(slot int, value ref.Val, built int) bool {
	if _, isBool := value.(types.Bool); isBool || built < largeBytes {
		return true
	}
	if f.large.stamp != f.Event.stamp {
		f.dropLarge()
		f.large.stamp = f.Event.stamp
	}
	if f.large.bytes+built > maxKeptBytes {
		return false
	}
	f.large.slots, f.large.bytes = append(f.large.slots, slot), f.large.bytes+built
	return true
}

func (f *Frame) dropLarge() {
	for _, slot := range f.large.slots {
		f.memo[slot] = memoEntry{}
	}
	f.large.slots, f.large.bytes = f.large.slots[:0], 0
}

// bytesRead is the size of those of an event's fields that can be large.
func bytesRead(e *event.Event, fields event.Fields) (bytes int) {
	for _, part := range [...]struct {
		field event.Fields
		bytes int
	}{
		{event.FieldArgs, len(e.Args)}, {event.FieldText, len(e.Text)}, {event.FieldError, len(e.Error)},
		{event.FieldAttrs, len(e.Attrs)}, {event.FieldUser, len(e.User)}, {event.FieldCalls, stepWork * len(e.Calls)},
	} {
		if fields&part.field != 0 {
			bytes += part.bytes
		}
	}
	return bytes
}
