package hook

import (
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"github.com/cepd/cepd/internal/access/private"
	"github.com/cepd/cepd/internal/author/hostlog"
	"github.com/cepd/cepd/schemas"
)

// The hooks of a session, and of its sub-agents, leave each other marks in one folder.
// One that cannot be written changes no verdict of the daemon's, so it is no reason to refuse.

const sessionLifetime = 30 * 24 * time.Hour

func (s store) mark(name string, data []byte) {
	if s.session != "" && private.Dir(s.session) == nil {
		_ = os.WriteFile(filepath.Join(s.session, name), data, 0o600)
	}
}

func (s store) unmark(name string) (was bool) {
	return s.session != "" && os.Remove(filepath.Join(s.session, name)) == nil
}

// noteAsked remembers a call that the host asks its user about. If it then has a result, the user approved it.
func (s store) noteAsked(call string)      { s.mark("asked-"+hostlog.Digest(call), nil) }
func (s store) takeAsked(call string) bool { return s.unmark("asked-" + hostlog.Digest(call)) }

// noteTermination remembers whether the session's latest verdict was to terminate it.
func (s store) noteTermination(verdict schemas.Outcome) {
	if verdict.Action != schemas.Terminate {
		s.unmark("terminated")
	} else if data, err := json.Marshal(verdict); err == nil {
		s.mark("terminated", data)
	}
}

func (s store) termination() (verdict schemas.Outcome, found bool) {
	if s.session == "" {
		return verdict, false
	}
	data, err := os.ReadFile(filepath.Join(s.session, "terminated"))
	_ = json.Unmarshal(data, &verdict) // a damaged one lacks only its reason
	verdict.Action = schemas.Terminate
	return verdict, err == nil
}

const snapshotName = "offline.snapshot"

func (s store) snapshot() string { return filepath.Join(s.session, snapshotName) }

// forgetOutage drops the state of the hook's own engine, which the daemon has now overtaken.
func (s store) forgetOutage() { s.unmark(snapshotName) }

// prune removes the folders of sessions that have long been still.
func (s store) prune() {
	if s.session == "" {
		return
	}
	entries, _ := os.ReadDir(filepath.Dir(s.session))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > sessionLifetime {
			_ = os.RemoveAll(filepath.Join(filepath.Dir(s.session), entry.Name()))
		}
	}
}
