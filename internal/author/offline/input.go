package offline

import (
	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/core/event"
)

// Input is a record on its way to a Driver. Several drivers may be fed the same one.
type Input struct {
	core.Record
	// Placed says that Position is the caller's. Otherwise the driver gives the next one.
	Placed bool

	// Decoded is Data as it was sent. It is nil if decoding is left to the engine.
	Decoded *event.Event
	// Invalid is why Data did not decode. Decoded then holds what could be read.
	Invalid error
}

// Event decodes an event, for its caller and for the engine. Its time is the one that it claims, or 0.
// The data must not change afterwards.
func Event(data []byte) Input {
	decoded := new(event.Event)
	err := decoded.Decode(data)
	return Input{Record: core.Record{Time: decoded.ClaimedTime, Data: data}, Decoded: decoded, Invalid: err}
}

// Control returns an order to the engine, such as an approval.
func Control(control core.Control) Input {
	return Input{Record: core.Record{Control: true, Data: control.Encode()}}
}

// Tick returns the input that only moves the clock.
func Tick() Input { return Control(core.Control{Type: core.Tick}) }

// At returns the input with another time, in Unix nanoseconds.
func (in Input) At(time int64) Input {
	in.Time = time
	return in
}

// AtPosition returns the input with a position of the caller's choice.
func (in Input) AtPosition(position uint64) Input {
	in.Position, in.Placed = position, true
	return in
}
