package emit

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"iter"

	"golang.org/x/time/rate"

	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/text/table"
)

// Sink takes valid events. It must not keep e.
type Sink interface {
	Send(ctx context.Context, in Input, e *event.Event) error
}

// Options say how Run treats its input.
type Options struct {
	Agent, Session string  // for events that name none
	Rate           float64 // events a second; 0 is no limit
	Problems       io.Writer
}

// Counts say what became of the input.
type Counts struct{ Passed, Bad, Ticks int }

// Run passes each valid event to the sink, and reports each other line.
func Run(ctx context.Context, inputs iter.Seq[Input], sink Sink, o Options) (counts Counts, err error) {
	limiter := rate.NewLimiter(rate.Inf, 1)
	if o.Rate > 0 {
		// A burst of 10 ms' worth keeps up a rate that is finer than the timers.
		limiter = rate.NewLimiter(rate.Limit(o.Rate), int(min(1+o.Rate/100, 1e6)))
	}
	var e event.Event
	for in := range interruptible(ctx, inputs) {
		if in.Err == nil {
			in.Data, in.Err = o.decode(&e, in.Data)
		}
		switch {
		case in.Err != nil && isTick(in.Data):
			counts.Ticks++
		case in.Err != nil:
			counts.Bad++
			report(o.Problems, in)
		default:
			if limiter.Wait(ctx) != nil {
				return counts, context.Cause(ctx)
			}
			if err := sink.Send(ctx, in, &e); err != nil {
				return counts, err
			}
			counts.Passed++
		}
	}
	return counts, context.Cause(ctx)
}

func (o Options) decode(e *event.Event, data []byte) ([]byte, error) {
	err := e.Decode(data)
	if err == nil || o.Agent == "" && o.Session == "" || !isObject(data) {
		return data, err
	}
	object := event.Object(data)
	for _, field := range [][2]string{{"agent", o.Agent}, {"session", o.Session}} {
		if field[1] != "" && object.Get(field[0]) == "" {
			object = object.With(field[0], event.Value(event.AppendQuoted(nil, field[1])))
		}
	}
	data = []byte(object)
	return data, e.Decode(data)
}

func isObject(data []byte) bool { return json.Valid(data) && bytes.TrimSpace(data)[0] == '{' }

// isTick recognises the line that moves a replay's clock, which a live log has no use for.
func isTick(data []byte) bool {
	return isObject(data) && event.Object(data).Get("type") == `"tick"` && event.Object(data).Get("kind") == ""
}

func report(w io.Writer, in Input) {
	text := in.Err.Error()
	if in.Source != "" {
		text = in.place() + ": " + text
	}
	_, _ = fmt.Fprintln(w, table.Safe(text))
}

// interruptible ends with ctx even while the input is silent, as a terminal or a pipe may be.
func interruptible(ctx context.Context, inputs iter.Seq[Input]) iter.Seq[Input] {
	return func(yield func(Input) bool) {
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		ahead := make(chan Input, 64)
		go func() {
			defer close(ahead)
			for in := range inputs {
				select {
				case ahead <- in:
				case <-ctx.Done():
					return
				}
			}
		}()
		for {
			select {
			case in, ok := <-ahead:
				if !ok || !yield(in) {
					return
				}
			case <-ctx.Done():
				return
			}
		}
	}
}

// Printer is a Sink that writes JSON Lines.
type Printer struct{ Out io.Writer }

// Send implements Sink.
func (p Printer) Send(_ context.Context, in Input, _ *event.Event) error {
	return printObject(p.Out, in.Data)
}

// printObject writes a valid JSON object as one line that a terminal does not act on.
func printObject(out io.Writer, data []byte) error {
	var names []string
	var values []any
	for name, value := range event.Object(data).Members() {
		names, values = append(names, name), append(values, json.RawMessage(value))
	}
	w := table.New(out, table.JSON, names...)
	if err := w.Row(values...); err != nil {
		return err
	}
	return w.Flush()
}
