package journal_test

import (
	"errors"
	"log/slog"
	"strings"
	"testing"

	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/log/bus"
	"github.com/cepd/cepd/internal/log/journal"
	"github.com/cepd/cepd/internal/log/store"
	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/internal/testkit/daemontest"
)

var must = daemontest.Must

func open(t *testing.T) *store.Store {
	b, err := bus.Open(bus.Flags{NATSListen: "127.0.0.1:0"}, t.TempDir(), slog.New(slog.DiscardHandler))
	must(t, err)
	t.Cleanup(b.Close)
	s, err := store.Open(t.Context(), b, bus.Layout{}, 1)
	must(t, err)
	return s
}

func takeOver(t *testing.T, s *store.Store) *journal.Writer {
	sequence, cursor, err := journal.Last(t.Context(), s, "0")
	must(t, err)
	writer := journal.NewWriter(s, "0", sequence, cursor, func(error) {})
	must(t, writer.Write(t.Context(), cursor, nil))
	return writer
}

func TestANewOwnerFencesTheOld(t *testing.T) {
	s := open(t)
	old := takeOver(t, s)
	must(t, old.Write(t.Context(), store.Cursor{Through: 5}, nil))
	successor := takeOver(t, s)
	if err := old.Write(t.Context(), store.Cursor{Through: 9}, nil); !errors.Is(err, journal.ErrFenced) {
		t.Errorf("the old owner's write gave %v", err)
	}
	if _, cursor, err := journal.Last(t.Context(), s, "0"); err != nil || cursor.Through != 5 {
		t.Errorf("the journal stands at %d: %v", cursor.Through, err)
	}
	must(t, successor.Write(t.Context(), store.Cursor{Through: 7}, nil))
}

func TestAnEntryLargerThanAMessageComesBackWhole(t *testing.T) {
	s := open(t)
	large := strings.Repeat("x", 5<<20)
	var notes journal.Builder
	notes.Add(3, &core.Effects{Clock: 30}, [][]byte{[]byte(large)})
	notes.Add(4, &core.Effects{Clock: 40}, nil) // led to nothing, so it has no note
	notes.Add(8, &core.Effects{Clock: 80}, [][]byte{[]byte("small")})
	must(t, journal.NewWriter(s, "0", 0, store.Cursor{}, func(error) {}).Write(t.Context(), store.Cursor{Through: 9}, notes.Take()))

	reader := journal.Open(t.Context(), s, "0", 0, func(error) {})
	defer reader.Close()
	var entries []journal.Entry
	cepdtest.Eventually(t, "the entry arrives", func() bool {
		var err error
		entries, err = reader.Entries()
		must(t, err)
		return len(entries) > 0
	})
	want := map[uint64]string{3: large, 8: "small"}
	for note, err := range entries[0].Notes() {
		must(t, err)
		if note.Outcomes[0] != want[note.Position] || note.Clock != 10*int64(note.Position) {
			t.Errorf("the note at %d has clock %d and %d bytes", note.Position, note.Clock, len(note.Outcomes[0]))
		}
		delete(want, note.Position)
	}
	if len(want) > 0 || entries[0].Cursor.Through != 9 {
		t.Errorf("%d notes are missing, and the entry ends at %d", len(want), entries[0].Cursor.Through)
	}
}

func TestAPlainEventCostsAFewBytesAndNoAllocation(t *testing.T) {
	var e event.Event
	must(t, e.Decode([]byte(`{"agent":"a","session":"s","kind":"input","text":"`+strings.Repeat("x", 1000)+`"}`)))
	effects := &core.Effects{Status: core.Accepted, Event: &e}
	var notes journal.Builder
	if notes.Add(1, effects, nil); notes.Len() > 16 {
		t.Errorf("its note has %d bytes", notes.Len())
	}
	if allocations := testing.AllocsPerRun(1000, func() { notes.Add(1, effects, nil) }); allocations > 0 {
		t.Errorf("its note takes %v allocations", allocations)
	}
}
