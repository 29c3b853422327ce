package rule

import (
	"time"

	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/schemas"
)

// Test is a test written in a pattern file.
type Test struct {
	Name    string
	Pattern string // the pattern that it runs alone; empty to run everything
	Source  string
	File    string
	Line    int
	Entries []Entry
	// Rules returns what the test runs against, with its own definitions if it gives any.
	Rules func() (*Set, error)
}

// Entry is an event of a test, or only a move of the clock.
type Entry struct {
	Line       int
	At         time.Duration
	Event      []byte           // nil for the clock alone
	Expect     []schemas.Action // alternatives; Allow stands for none
	ExpectArgs event.Object
	ExpectText *string
}
