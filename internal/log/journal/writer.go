package journal

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/cepd/cepd/internal/log/bus"
	"github.com/cepd/cepd/internal/log/retry"
	"github.com/cepd/cepd/internal/log/store"
)

const (
	version    = 1
	headerName = "Cepd-Entry"
	partBytes  = 512 << 10
)

// ErrFenced says that another daemon has written to the lane's journal since.
var ErrFenced = errors.New("another daemon has taken the lane over")

// header describes one part of an entry.
type header struct {
	Version int          `json:"v"`
	Write   string       `json:"write"` // tells this message from any other
	After   uint64       `json:"after"` // the entry covers what lies behind this position
	Cursor  store.Cursor `json:"cursor"`
	Part    int          `json:"part,omitempty"`
	More    bool         `json:"more,omitempty"` // parts follow, and Cursor is still the previous entry's
}

func decodeHeader(h nats.Header) (header, error) {
	var decoded header
	if err := json.Unmarshal([]byte(h.Get(headerName)), &decoded); err != nil {
		return decoded, fmt.Errorf("a journal entry has no readable header: %w", err)
	}
	if decoded.Version != version {
		return decoded, fmt.Errorf("a journal entry has version %d, and this cepd knows version %d: upgrade cepd", decoded.Version, version)
	}
	return decoded, nil
}

// Last returns the sequence of a lane's last message, and how far all its
// outputs are known to have gone out. Both are zero for a new lane.
func Last(ctx context.Context, s *store.Store, lane string) (uint64, store.Cursor, error) {
	sequence, h, err := last(ctx, s, bus.JournalSubject(lane))
	return sequence, h.Cursor, err
}

func last(ctx context.Context, s *store.Store, subject string) (uint64, header, error) {
	msg, err := s.Journal.GetLastMsgForSubject(ctx, subject)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return 0, header{}, nil
	}
	if err != nil {
		return 0, header{}, fmt.Errorf("read the journal: %w", err)
	}
	h, err := decodeHeader(msg.Header)
	return msg.Sequence, h, err
}

// Writer appends to one lane's journal. Each message names the one before it,
// so only one Writer at a time succeeds.
type Writer struct {
	store    *store.Store
	subject  string
	report   func(error)
	sequence uint64
	cursor   store.Cursor
}

// NewWriter continues a lane's journal behind the sequence that Last gave.
func NewWriter(s *store.Store, lane string, sequence uint64, cursor store.Cursor, report func(error)) *Writer {
	return &Writer{store: s, subject: bus.JournalSubject(lane), report: report, sequence: sequence, cursor: cursor}
}

// Write stores the notes of the records up to a cursor. It tries until ctx ends,
// or the error is ErrFenced.
func (w *Writer) Write(ctx context.Context, cursor store.Cursor, notes []byte) error {
	size := min(partBytes, int(w.store.JS.Conn().MaxPayload())/2)
	h := header{Version: version, After: w.cursor.Through, Cursor: w.cursor, More: true}
	for ; h.More; h.Part++ {
		part := notes[:min(size, len(notes))]
		if notes = notes[len(part):]; len(notes) == 0 {
			h.Cursor, h.More = cursor, false
		}
		h.Write = rand.Text()
		if err := retry.Requests(ctx, w.report, func(ctx context.Context) error { return w.write(ctx, h, part) }); err != nil {
			return err
		}
	}
	w.cursor = cursor
	return nil
}

func (w *Writer) write(ctx context.Context, h header, part []byte) error {
	described, err := json.Marshal(h)
	if err != nil {
		return err
	}
	msg := &nats.Msg{Subject: w.subject, Header: nats.Header{headerName: {string(described)}}, Data: part}
	ack, err := w.store.JS.PublishMsg(ctx, msg, jetstream.WithExpectLastSequencePerSubject(w.sequence))
	if err == nil {
		w.sequence = ack.Sequence
		return nil
	}
	if store.Conflict(err) {
		sequence, stored, readErr := last(ctx, w.store, w.subject)
		switch {
		case readErr != nil:
			return readErr
		case stored.Write == h.Write: // an earlier try was stored, and its answer lost
			w.sequence = sequence
			return nil
		case sequence != w.sequence:
			return retry.Final(ErrFenced)
		}
	}
	return fmt.Errorf("write the journal: %w", err)
}
