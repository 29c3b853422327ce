// Package ledger keeps the record of every change: append-only and hash-chained,
// in a JetStream stream that all daemons share.
package ledger

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Version is that of the entries' format, and of how their hash is made.
const Version = 1

// Entry is one change. One that cannot be read has only its Number.
type Entry struct {
	Version      int       `json:"v"`
	Number       uint64    `json:"number"` // from 1, without gaps
	Time         time.Time `json:"time"`
	Who          string    `json:"who"`
	Action       string    `json:"action"`
	Subject      string    `json:"subject"`
	Why          string    `json:"why"`
	Detail       string    `json:"detail"` // JSON, kept as text so that its bytes survive any tool
	PreviousHash string    `json:"previous_hash"`
	Hash         string    `json:"hash"`
}

// New returns an entry for Append to seal.
func New(who, action, subject, why string, detail any) *Entry {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(detail) // callers pass plain data
	return &Entry{Who: who, Action: action, Subject: subject, Why: why, Detail: strings.TrimSpace(text.String())}
}

// Decode reads the entry's detail.
func (e Entry) Decode(detail any) error { return json.Unmarshal([]byte(e.Detail), detail) }

// sum is simple enough for an auditor to compute in SQL.
func (e Entry) sum() string {
	hash := sha256.New()
	for _, field := range []string{
		strconv.Itoa(e.Version), strconv.FormatUint(e.Number, 10), strconv.FormatInt(e.Time.UnixNano(), 10),
		e.Who, e.Action, e.Subject, e.Why, e.Detail, e.PreviousHash,
	} {
		_, _ = fmt.Fprintf(hash, "%d:%s", len(field), field)
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// Intact reports whether the entry is what its hash was made from.
func (e Entry) Intact() bool { return e.Hash == e.sum() }

func (e Entry) sealed(earlier []Entry, now time.Time) Entry {
	e.Version, e.Number, e.Time, e.PreviousHash = Version, uint64(len(earlier)+1), now.UTC(), Head(earlier)
	// JSON would replace broken UTF-8 after the hash was made.
	for _, text := range []*string{&e.Who, &e.Subject, &e.Why, &e.Detail} {
		*text = strings.ToValidUTF8(*text, "\ufffd")
	}
	e.Hash = e.sum()
	return e
}

// Head returns the last entry's hash, which vouches for all of them.
func Head(entries []Entry) string {
	if len(entries) == 0 {
		return ""
	}
	return entries[len(entries)-1].Hash
}

// ID tells a ledger from one that was begun anew.
func ID(entries []Entry) string {
	if len(entries) == 0 {
		return ""
	}
	return entries[0].Hash[:min(16, len(entries[0].Hash))]
}
