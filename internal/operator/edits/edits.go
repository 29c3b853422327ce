// Package edits makes the ledger's entries for what changed outside the API: the
// pattern files, and the daemon's flags.
package edits

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/inspect/secret"
	"github.com/cepd/cepd/internal/operator/ledger"
	"github.com/cepd/cepd/internal/operator/proposals"
	"github.com/cepd/cepd/patterns"
)

const (
	actionEdit      = "edit"
	actionConfigure = "configure"

	// These keep an entry within one NATS message.
	maxDiffBytes = 64 << 10
	maxListed    = 1000
)

// Place is where a configuration stands in the log.
type Place struct {
	Position uint64    `json:"position"`
	Time     time.Time `json:"in_force"`
}

// after also holds for a log that was made anew, and for a clock that stepped back.
func (p Place) after(other Place) bool {
	return p.Position > other.Position || p.Time.After(other.Time)
}

type edit struct {
	Place
	Sources []string `json:"sources"`
	Added   []string `json:"added,omitempty"` // pattern ids
	Changed []string `json:"changed,omitempty"`
	Removed []string `json:"removed,omitempty"`
	Files   []file   `json:"files"` // those that changed
}

type file struct {
	Path   string `json:"path"`
	SHA256 string `json:"sha256"` // empty if it has gone
	Diff   string `json:"diff,omitempty"`
}

// lastEdit also returns the files' hashes as the ledger has them.
func lastEdit(entries []ledger.Entry) (last edit, hashes map[string]string) {
	hashes = map[string]string{}
	for _, e := range entries {
		var next edit
		if e.Action == actionEdit && e.Intact() && e.Decode(&next) == nil {
			last = next
			for _, f := range next.Files {
				hashes[f.Path] = f.SHA256
			}
		}
	}
	return last, hashes
}

// LastPosition returns the log position of the last edit that was entered.
func LastPosition(entries []ledger.Entry) uint64 {
	last, _ := lastEdit(entries)
	return last.Position
}

// OfFiles returns the entry for a set's files, or nil if the ledger has them or later
// ones already. Before gives the set in force until then, or nil.
func OfFiles(entries []ledger.Entry, at Place, why string, before func() *patterns.Set, set *patterns.Set) *ledger.Entry {
	last, entered := lastEdit(entries)
	e, texts := edit{Place: at}, textsOf(set)
	for _, source := range proposals.Files(set.Sources()) {
		e.Sources = append(e.Sources, source.Name)
	}
	paths := slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(texts)), maps.Keys(entered))))
	for _, path := range slices.Compact(paths) {
		if sum := hashOf(texts, path); sum != entered[path] {
			e.Files = append(e.Files, file{Path: path, SHA256: sum})
		}
	}
	if !at.after(last.Place) || len(e.Files) == 0 && slices.Equal(e.Sources, last.Sources) {
		return nil
	}
	if earlier := before(); earlier != nil {
		e.addDiffs(textsOf(earlier), texts, entered)
		e.comparePatterns(earlier.Patterns(), set.Patterns())
	} else if last.Position == 0 {
		e.comparePatterns(nil, set.Patterns())
	}
	return ledger.New("files", actionEdit, "files", why, e)
}

func textsOf(set *patterns.Set) map[string]string {
	texts := map[string]string{}
	for _, source := range proposals.Files(set.Sources()) {
		for _, f := range source.Files {
			texts[f.Path] = f.Text
		}
	}
	return texts
}

func hashOf(texts map[string]string, path string) string {
	if text, exists := texts[path]; exists {
		return fmt.Sprintf("%x", sha256.Sum256([]byte(text)))
	}
	return ""
}

func (e *edit) addDiffs(before, after, entered map[string]string) {
	room := maxDiffBytes
	for i, f := range e.Files {
		if hashOf(before, f.Path) != entered[f.Path] || room == 0 {
			continue
		}
		diff := secret.Mask(udiff.Unified(f.Path, f.Path, before[f.Path], after[f.Path]))
		if e.Files[i].Diff = diff; len(diff) > room {
			e.Files[i].Diff = diff[:room] + "\n(cut)\n"
		}
		room -= min(room, len(diff))
	}
}

func (e *edit) comparePatterns(before, after []patterns.Info) {
	runs := func(p patterns.Info) string { return fmt.Sprint(p.Hash, p.Mode, p.Canary) }
	was := map[string]string{}
	for _, p := range before {
		was[p.ID] = runs(p)
	}
	for _, p := range after {
		if old, existed := was[p.ID]; !existed {
			e.Added = append(e.Added, p.ID)
		} else if old != runs(p) {
			e.Changed = append(e.Changed, p.ID)
		}
		delete(was, p.ID)
	}
	e.Removed = slices.Sorted(maps.Keys(was))
	for _, ids := range []*[]string{&e.Added, &e.Changed, &e.Removed} {
		if over := len(*ids) - maxListed; over > 0 {
			*ids = append((*ids)[:maxListed], fmt.Sprintf("(%d more)", over))
		}
	}
}

// settings are the flags that decide verdicts.
type settings struct {
	Observe         bool        `json:"observe"`
	ApprovalTimeout string      `json:"approval_timeout"`
	CommandTTL      string      `json:"command_ttl"`
	Limits          core.Limits `json:"limits"`
}

type configuration struct {
	Place
	settings
}

// OfSettings returns the entry for a configuration's flags, or nil as OfFiles does.
func OfSettings(entries []ledger.Entry, at Place, why string, c core.Config) *ledger.Entry {
	var last configuration
	for _, e := range slices.Backward(entries) {
		if e.Action == actionConfigure && e.Intact() && e.Decode(&last) == nil {
			break
		}
	}
	now := configuration{at, settings{c.Observe, c.ApprovalTimeout.String(), c.CommandTTL.String(), c.Limits}}
	if !at.after(last.Place) || now.settings == last.settings {
		return nil
	}
	return ledger.New("flags", actionConfigure, "settings", why, now)
}
