package gateway

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

// keepAlive is how long the agent may hear nothing while frames are held.
const keepAlive = 5 * time.Second

// stream follows one streamed answer in its API's dialect.
type stream interface {
	// read notes what a frame means, and returns the frames that stand for it.
	read(f *frame) ([]*frame, error)
	// reply returns all but the text of what was read, and whether the answer is whole.
	reply() (*reply, bool)
	// setText changes the text of a frame that has some, and reports whether it could.
	setText(f *frame, text string) bool
	// moreText makes a frame that adds to the same block of text as f.
	moreText(f *frame, text string) *frame
	// finish returns the held frames without the refused calls, and with the extra text.
	finish(held []*frame, r *reply, extra string) []*frame
	// sending gives a frame its numbers, as some before it may have been dropped or added.
	sending(f *frame)
	// blank returns the frames of the API's blank answer.
	blank(body object) []*frame
	// failure makes the frame on which a client raises an error.
	failure(problem object) *frame
}

// relay passes a stream on. Text flows as far as the gate allows, and calls wait for their verdicts.
type relay struct {
	*turn
	stream   stream
	to       io.Writer
	lastSent time.Time

	gate gate
	held []*frame
	sent int // bytes of the gate's text
}

func (t *turn) newRelay(to io.Writer) *relay {
	r := &relay{turn: t, stream: t.api.newStream(t.request), to: to, lastSent: time.Now()}
	r.gate.closed = t.HoldText
	return r
}

func (r *relay) run(ctx context.Context, upstream io.ReadCloser) {
	err := r.pass(ctx, upstream)
	if err == nil || ctx.Err() != nil || errors.Is(err, io.ErrClosedPipe) {
		return
	}
	if _, own := errors.AsType[failure](err); !own {
		err = fmt.Errorf("the upstream's stream broke off: %w", err)
	}
	r.Logger.Warn("a stream failed", "session", r.conversation.id, "error", err)
	_ = r.send(r.stream.failure(problem(http.StatusBadGateway, err))) // the agent may have left
}

func (r *relay) pass(ctx context.Context, upstream io.ReadCloser) error {
	for f, err := range readFrames(upstream) {
		if err != nil {
			return err
		}
		if err := r.take(f); err != nil || f.failed {
			return err
		}
		if f.last {
			break
		}
	}
	answer, whole := r.stream.reply()
	if !whole {
		return io.ErrUnexpectedEOF
	}
	answer.text = r.gate.text.String()
	if _, err := r.judge(ctx, answer); err != nil {
		return err
	}
	r.answered = true
	return r.finish(answer)
}

// take reads a frame, and sends what may go.
func (r *relay) take(original *frame) error {
	if original.data == nil && !original.done || original.kind() == "ping" {
		return r.send(original)
	}
	frames, err := r.stream.read(original)
	if err != nil {
		return err
	}
	if original.failed {
		return r.send(original)
	}
	for _, f := range frames {
		if f.text != "" {
			f.at = r.gate.add(f.text)
		}
		if f.endsText {
			r.gate.endBlock()
		}
	}
	r.held = append(r.held, frames...)
	if err := r.release(); err != nil || time.Since(r.lastSent) < keepAlive {
		return err
	}
	return r.send(&frame{})
}

func (r *relay) release() error {
	for len(r.held) > 0 && !r.held[0].hold {
		f := r.held[0]
		safe := min(len(f.text), r.gate.safe-f.at)
		if f.text != "" && safe <= 0 {
			return nil
		}
		if safe < len(f.text) {
			rest := r.stream.moreText(f, f.text[safe:])
			rest.at, r.held[0] = f.at+safe, rest
			r.stream.setText(f, f.text[:safe])
		} else {
			r.held = r.held[1:]
		}
		if f.text != "" {
			r.sent = f.at + safe
		}
		if err := r.send(f); err != nil {
			return err
		}
	}
	return nil
}

// finish sends the held frames as the verdicts have them.
func (r *relay) finish(answer *reply) error {
	sent, extra := answer.text[:r.sent], ""
	if answer.passed != answer.text {
		rest, fits := strings.CutPrefix(answer.passed, sent)
		if !fits {
			// What has gone cannot be changed, and the rest cannot be told apart from it.
			r.Logger.Warn("text had streamed before its verdict; --hold-text prevents that", "session", r.conversation.id)
			if rest = ""; answer.note == "" {
				answer.note = "Policy changes this answer, so its end is withheld."
			}
		}
		answer.passed = sent + rest
		extra = rest + answer.noteAfter()
		answer.passed, answer.note = sent+extra, ""
		for _, f := range r.held {
			if f.text != "" && r.stream.setText(f, extra) {
				extra = ""
			}
		}
	}
	if r.answered {
		r.remember(answer, answer.passed+answer.note)
	}
	for _, f := range r.stream.finish(r.held, answer, extra+answer.noteAfter()) {
		if err := r.send(f); err != nil {
			return err
		}
	}
	return nil
}

func (r *relay) send(f *frame) error {
	if f.data != nil {
		r.stream.sending(f)
	}
	r.lastSent = time.Now()
	_, err := r.to.Write(f.encode())
	return err
}

// numbering gives the blocks that are sent the indexes 0, 1, 2 and so on.
type numbering map[string]int

func (n numbering) of(index any) int {
	key := fmt.Sprint(index)
	if _, known := n[key]; !known {
		n[key] = len(n)
	}
	return n[key]
}
