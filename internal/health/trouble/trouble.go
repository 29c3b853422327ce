// Package trouble keeps what is wrong at the moment, and logs each change once.
package trouble

import (
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"
)

// repeatAfter is how often a lasting trouble is logged again.
const repeatAfter = time.Minute

// Board holds the latest error of each part. It is safe for concurrent use.
type Board struct {
	log *slog.Logger

	mu    sync.Mutex
	parts map[string]entry
}

type entry struct {
	text          string
	since, logged time.Time
}

// NewBoard returns an empty board.
func NewBoard(log *slog.Logger) *Board { return &Board{log: log, parts: map[string]entry{}} }

// Reporter returns a function that reports for one part.
func (b *Board) Reporter(part string) func(error) {
	return func(err error) { b.Report(part, err) }
}

// Report records a part's error or, for nil, that it works.
func (b *Board) Report(part string, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	e, failing := b.parts[part]
	if err == nil {
		if failing {
			delete(b.parts, part)
			b.log.Info("no longer failing", "part", part, "after", time.Since(e.since).Round(time.Millisecond))
		}
		return
	}
	if !failing {
		e.since = time.Now()
	}
	if e.text = err.Error(); !failing || time.Since(e.logged) > repeatAfter {
		e.logged = time.Now()
		b.log.Warn("failing, and trying again", "part", part, "error", err)
	}
	b.parts[part] = e
}

// List describes each failing part.
func (b *Board) List() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	var list []string
	for _, part := range slices.Sorted(maps.Keys(b.parts)) {
		list = append(list, part+": "+b.parts[part].text)
	}
	return list
}
