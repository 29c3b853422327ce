// Package scan judges the session logs that coding agents have left on a machine, as their hooks would have.
package scan

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cepd/cepd/internal/author/hostlog"
	"github.com/cepd/cepd/internal/author/offline"
	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/text/eventjson"
	"github.com/cepd/cepd/internal/text/lines"
	"github.com/cepd/cepd/patterns"
	"github.com/cepd/cepd/schemas"
)

// Job is a host's session with its sub-agents.
type Job struct{ Host, Session string }

// Scan is one run over some logs.
type Scan struct {
	Patterns *patterns.Set
	Since    time.Time      // logs that have not changed since are left out
	User     map[string]any // whom the events are ascribed to
	Warn     func(message string)
	// Each is shown every event's effects, a job at a time.
	Each func(Job, core.Record, *core.Effects) error
}

// Folders returns those of the hosts' folders of logs that exist.
func Folders() (folders []string) {
	for _, host := range hostlog.Names() {
		home, err := hostlog.Folder(host)
		folder := filepath.Join(home, map[string]string{hostlog.ClaudeCode: "projects", hostlog.Codex: "sessions", hostlog.Gemini: "tmp"}[host])
		if _, missing := os.Stat(folder); err == nil && missing == nil {
			folders = append(folders, folder)
		}
	}
	return folders
}

// Run judges the logs in some files and folders. Each job gets an engine of its own, which runs on that job's clock.
func (s *Scan) Run(places []string) error {
	logs := map[Job][]string{}
	for _, place := range places {
		if err := s.find(place, logs); err != nil {
			return err
		}
	}
	jobs := slices.SortedFunc(maps.Keys(logs), func(a, b Job) int { return cmp.Or(cmp.Compare(a.Host, b.Host), cmp.Compare(a.Session, b.Session)) })
	for _, job := range jobs {
		if err := s.judge(job, logs[job]); err != nil {
			return err
		}
	}
	return nil
}

func (s *Scan) find(place string, logs map[Job][]string) error {
	place, err := filepath.EvalSymlinks(place)
	if err != nil {
		return err
	}
	return filepath.WalkDir(place, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			s.Warn(err.Error())
			return nil
		}
		isLog := path == place || strings.HasSuffix(path, ".jsonl") || strings.HasPrefix(entry.Name(), "session-")
		if info, err := entry.Info(); err != nil || !isLog || !info.Mode().IsRegular() || info.ModTime().Before(s.Since) {
			return nil
		}
		for e, err := range read(path) {
			if err == nil {
				job := Job{e.Agent, cmp.Or(e.Root, path)}
				logs[job] = append(logs[job], path)
				return nil
			} else if errors.Is(err, fs.ErrPermission) {
				s.Warn(err.Error())
			}
		}
		return nil
	})
}

// read yields a log's events. A file of anything else has none.
func read(path string) iter.Seq2[schemas.Event, error] {
	return func(yield func(schemas.Event, error) bool) {
		file, err := os.Open(path)
		if err != nil {
			yield(schemas.Event{}, err)
			return
		}
		defer file.Close()
		var reader *hostlog.Reader
		for line, err := range lines.Read(path, file) {
			var fields map[string]any
			if err == nil {
				if fields, err = hostlog.Parse(line.Data); err != nil {
					err = fmt.Errorf("%s:%d: %w", path, line.Number, err)
				}
			}
			if err != nil && !yield(schemas.Event{}, err) {
				return
			}
			if host := hostlog.HostOf(fields); reader == nil && host != "" {
				reader = hostlog.NewReader(host, path)
			}
			if reader == nil || fields == nil {
				continue
			}
			for _, e := range reader.Events(fields) {
				if !yield(e, nil) {
					return
				}
			}
		}
	}
}

func (s *Scan) judge(job Job, paths []string) error {
	var events []schemas.Event
	for _, path := range paths {
		for e, err := range read(path) {
			if err != nil {
				s.Warn(err.Error())
			} else {
				events = append(events, e)
			}
		}
	}
	slices.SortStableFunc(events, func(a, b schemas.Event) int { return a.Time.Compare(b.Time) })
	driver, err := offline.New(s.Patterns, core.DefaultConfig(), core.Options{})
	if err != nil {
		return err
	}
	for _, e := range events {
		e.Session, e.User = cmp.Or(e.Session, filepath.Base(paths[0])), s.User
		data, err := eventjson.Encode(&e)
		if err != nil {
			s.Warn(fmt.Sprintf("%s session %s: a %s was not judged: %v", e.Agent, e.Session, e.Kind, err))
			continue
		}
		in := offline.Event(data)
		effects := driver.Feed(in)
		in.Position = driver.Position()
		if err := s.Each(job, in.Record, effects); err != nil {
			return err
		}
	}
	return nil
}
