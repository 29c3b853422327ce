package ledger

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/cepd/cepd/internal/log/retry"
	"github.com/cepd/cepd/internal/log/store"
)

// The stream, and its one subject. An entry's number is its sequence there.
const (
	Stream  = "CEPD_LEDGER"
	Subject = "cepd.ledger"
)

// ErrNewer says that a later cepd has written what this one could misread.
var ErrNewer = errors.New("the ledger holds entries in a newer format: upgrade cepd")

// Ledger is safe for concurrent use, and for several daemons.
type Ledger struct {
	JS       jetstream.JetStream
	Replicas int

	mu      sync.Mutex
	created time.Time // of the stream that entries came from
	entries []Entry
}

// Read returns every entry up to now. The caller must not change them.
func (l *Ledger) Read(ctx context.Context) ([]Entry, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.catchUp(ctx); err != nil {
		return nil, fmt.Errorf("read the ledger: %w", err)
	}
	return slices.Clip(l.entries), nil
}

// Stored reads every entry again, trusting nothing that was read before.
func (l *Ledger) Stored(ctx context.Context) ([]Entry, error) {
	stream, err := l.stream(ctx)
	if err != nil {
		return nil, err
	}
	return fetch(ctx, stream, nil)
}

// Append adds the entry that decide makes of all those before it, and calls it again
// if another came first. A nil entry adds nothing.
func (l *Ledger) Append(ctx context.Context, decide func([]Entry) (*Entry, error)) error {
	for {
		entries, err := l.Read(ctx)
		if err != nil {
			return err
		}
		entry, err := decide(entries)
		if entry == nil || err != nil {
			return err
		}
		if err := l.write(ctx, entry.sealed(entries, time.Now())); !store.Conflict(err) {
			return err
		}
	}
}

// Add appends an entry that depends on no other.
func (l *Ledger) Add(ctx context.Context, entry *Entry) error {
	return l.Append(ctx, func([]Entry) (*Entry, error) { return entry, nil })
}

func (l *Ledger) write(ctx context.Context, e Entry) error {
	data, err := json.Marshal(e)
	if err == nil {
		ctx, cancel := context.WithTimeout(ctx, 2*retry.Request)
		defer cancel()
		_, err = l.JS.Publish(ctx, Subject, data, jetstream.WithExpectLastSequence(e.Number-1))
	}
	if err != nil {
		return fmt.Errorf("write to the ledger: %w", err)
	}
	return nil
}

func (l *Ledger) catchUp(ctx context.Context) error {
	stream, err := l.stream(ctx)
	if err != nil {
		return err
	}
	info := stream.CachedInfo()
	if info.Created.Equal(l.created) && info.State.LastSeq >= uint64(len(l.entries)) {
		l.entries, err = fetch(ctx, stream, l.entries)
		return err
	}
	stored, err := fetch(ctx, stream, nil)
	if err != nil {
		return err
	}
	// NATS has lost entries that this daemon remembers, so they are written again.
	if len(stored) < len(l.entries) && Head(stored) == Head(l.entries[:len(stored)]) {
		for _, e := range l.entries[len(stored):] {
			if err := l.write(ctx, e); err != nil {
				return err
			}
		}
		stored = l.entries
	}
	l.created, l.entries = info.Created, stored
	return nil
}

func (l *Ledger) stream(ctx context.Context) (jetstream.Stream, error) {
	ctx, cancel := context.WithTimeout(ctx, retry.Request)
	defer cancel()
	stream, err := l.JS.Stream(ctx, Stream)
	config := jetstream.StreamConfig{
		Name: Stream, Description: "cepd: every change, for good", Subjects: []string{Subject},
		Storage: jetstream.FileStorage, Replicas: l.Replicas, DenyDelete: true, DenyPurge: true,
	}
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return l.JS.CreateStream(ctx, config)
	}
	if err == nil && stream.CachedInfo().Config.Replicas < l.Replicas {
		return l.JS.UpdateStream(ctx, config)
	}
	return stream, err
}

// fetch appends the entries behind those known. It returns what it has read even with an error.
func fetch(ctx context.Context, stream jetstream.Stream, known []Entry) ([]Entry, error) {
	for number := uint64(len(known) + 1); number <= stream.CachedInfo().State.LastSeq; number++ {
		request, cancel := context.WithTimeout(ctx, retry.Request)
		msg, err := stream.GetMsg(request, number)
		cancel()
		if err != nil && !errors.Is(err, jetstream.ErrMsgNotFound) {
			return known, err
		}
		var e Entry
		if err == nil {
			err = json.Unmarshal(msg.Data, &e)
		}
		if e.Version > Version {
			return known, ErrNewer
		}
		if err != nil || e.Number != number {
			e = Entry{Number: number}
		}
		known = append(known, e)
	}
	return known, nil
}
