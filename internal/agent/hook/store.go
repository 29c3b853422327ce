package hook

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cepd/cepd/client"
	"github.com/cepd/cepd/internal/access/private"
	"github.com/cepd/cepd/internal/author/hostlog"
	"github.com/cepd/cepd/internal/text/eventjson"
	"github.com/cepd/cepd/schemas"
)

const (
	maxKeptEvents = 10_000
	eventsAtOnce  = 32
)

// store keeps, a file each, the events that the daemon has yet to hear of and the
// notes that the model has yet to read. Hooks that run at once need no lock: an
// event that two of them send is a retry.
type store struct{ events, notes, session, policy string }

var errNoState = errors.New("there is no folder for the hook's state: set --state")

// newStore keeps notes for one reader: the session, or one of its sub-agents.
func newStore(c Config, reader string) store {
	if c.StateDir == "" {
		return store{}
	}
	return store{
		events:  filepath.Join(c.StateDir, "events-v1", hostlog.Digest(c.Client.NATS, c.Agent)),
		notes:   filepath.Join(c.StateDir, "notes-v1", hostlog.Digest(c.Client.NATS, c.Agent, reader)),
		session: filepath.Join(c.StateDir, "sessions-v1", hostlog.Digest(c.Client.NATS, c.Agent, c.Session)),
		policy:  filepath.Join(c.StateDir, "policy-v1", hostlog.Digest(c.PolicyFrom)),
	}
}

func (s store) keepEvent(e schemas.Event) error {
	if len(filesIn(s.events)) >= maxKeptEvents {
		return fmt.Errorf("%d events are waiting in %s", maxKeptEvents, s.events)
	}
	if e.Check {
		// The check may have reached the log, where the same id with other content is invalid.
		e.ID, e.Check, e.Attrs = rand.Text(), false, maps.Clone(e.Attrs)
		e.Attrs["unchecked"] = true
	}
	e.Time = cmp.Or(e.Time, time.Now().UTC())
	data, err := eventjson.Encode(&e)
	if err != nil {
		return err
	}
	return addFile(s.events, data)
}

// sendEvents reports the kept events of all the agent's sessions, as some may have ended.
func (s store) sendEvents(ctx context.Context, connection *client.Client, own *client.Session) error {
	sessions := map[string]*client.Session{own.ID(): own}
	for paths := range slices.Chunk(filesIn(s.events), eventsAtOnce) {
		for _, path := range paths {
			var e schemas.Event
			data, err := os.ReadFile(path)
			if errors.Is(err, fs.ErrNotExist) {
				continue // another hook has sent it
			} else if err != nil {
				return err
			}
			if eventjson.Unmarshal(data, &e) != nil {
				// Set aside, so that one damaged file does not refuse every later call.
				_ = os.Rename(path, path+".damaged")
				return fmt.Errorf("%s was damaged, and is set aside", path)
			}
			if sessions[e.Session] == nil {
				if sessions[e.Session], err = connection.Session(ctx, e.Session, client.SessionOptions{OnlyTerminate: true}); err != nil {
					return err
				}
			}
			if err := sessions[e.Session].Emit(e); err != nil {
				return err
			}
		}
		if err := connection.Flush(ctx); err != nil {
			return err
		}
		for _, path := range paths {
			_ = os.Remove(path) // at worst it is sent again
		}
	}
	return nil
}

func (s store) keepNotes(notes []string) error {
	for _, note := range notes {
		if err := addFile(s.notes, []byte(note)); err != nil {
			return err
		}
	}
	return nil
}

func (s store) takeNotes() []string {
	var notes []string
	for _, path := range filesIn(s.notes) {
		if note, err := os.ReadFile(path); err == nil && os.Remove(path) == nil {
			notes = append(notes, string(note))
		}
	}
	if notes != nil {
		_ = os.Remove(s.notes) // fails if another hook has just added one
	}
	return notes
}

const keptSuffix = ".kept"

// filesIn lists a folder's finished files, oldest first. A missing folder has none.
func filesIn(folder string) []string {
	entries, _ := os.ReadDir(folder)
	var paths []string
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), keptSuffix) {
			paths = append(paths, filepath.Join(folder, entry.Name()))
		}
	}
	return paths
}

func addFile(folder string, data []byte) error {
	if folder == "" {
		return errNoState
	}
	name := fmt.Sprintf("%020d-%d%s", time.Now().UnixNano(), os.Getpid(), keptSuffix)
	if err := private.Dir(folder); err != nil {
		return err
	}
	return private.WriteFile(filepath.Join(folder, name), data)
}
