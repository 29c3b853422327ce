package daemon

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/cepd/cepd/patterns"
)

const (
	pollEvery = 200 * time.Millisecond
	// Large folders are read less often, so that it takes about 1% of a core.
	restPerPoll = 100
	slowestPoll = 2 * time.Second
)

// files reads the pattern sources again and again. Comparing contents, unlike
// file notifications, sees through renames, swapped links and network mounts.
type files struct {
	names  []string
	fixed  map[string][]patterns.Source // builtin packs, and pipes, which can be read only once
	hangup chan struct{}
}

func (f *files) open(names []string) ([]patterns.Source, error) {
	f.names, f.fixed, f.hangup = names, map[string][]patterns.Source{}, make(chan struct{}, 1)
	return f.read()
}

func (f *files) read() ([]patterns.Source, error) {
	var all []patterns.Source
	var problems patterns.Diagnostics
	for _, name := range f.names {
		sources, known := f.fixed[name]
		if !known {
			info, statErr := os.Stat(name)
			var err error
			if sources, err = patterns.Read(name); err != nil {
				diagnostics, ok := errors.AsType[patterns.Diagnostics](err)
				if !ok {
					return nil, err
				}
				problems = append(problems, diagnostics...)
			} else if isPipe := statErr == nil && !info.IsDir() && !info.Mode().IsRegular(); isPipe || sources[0].Name == "builtin" {
				f.fixed[name] = sources
			}
		}
		all = append(all, sources...)
	}
	if len(problems) > 0 {
		return nil, problems
	}
	return all, nil
}

func sameSources(a, b []patterns.Source) bool {
	return slices.EqualFunc(a, b, func(a, b patterns.Source) bool { return a.Name == b.Name && slices.Equal(a.Files, b.Files) })
}

// reading is what the files held at one moment.
type reading struct {
	sources []patterns.Source
	err     error
}

func (r reading) same(other reading) bool {
	return sameSources(r.sources, other.sources) && fmt.Sprint(r.err) == fmt.Sprint(other.err)
}

// Reload asks for the pattern files to be read now, as SIGHUP does.
func (d *Daemon) Reload() {
	select {
	case d.configs.hangup <- struct{}{}:
	default:
	}
}

// watchFiles reloads once the files have changed and then stayed the same for
// one poll, so that an editor has finished saving.
func (d *Daemon) watchFiles(ctx context.Context) {
	tried := reading{sources: d.configs.ownFiles()}
	previous, pause := tried, pollEvery
	for {
		asked := false
		select {
		case <-time.After(pause):
		case <-d.configs.hangup:
			asked = true
		case <-ctx.Done():
			return
		}
		began := time.Now()
		var now reading
		now.sources, now.err = d.configs.read()
		pause = min(max(pollEvery, restPerPoll*time.Since(began)), slowestPoll)
		if !now.same(previous) {
			pause = pollEvery
		}
		if asked || now.same(previous) && !now.same(tried) {
			tried = now
			d.reload(ctx, now, asked)
		}
		previous = now
	}
}

func (d *Daemon) reload(ctx context.Context, files reading, asked bool) {
	err, change := files.err, Change{Reason: "the pattern files changed"}
	if asked {
		change.Reason = "a reload was asked for"
	} else if err == nil {
		err = emptied(d.configs.ownFiles(), files.sources)
	}
	if err == nil {
		err = d.recordFiles(ctx, files.sources, change)
	}
	if ctx.Err() != nil {
		return
	}
	d.health.badFiles.Store(err != nil)
	if err == nil {
		d.Metrics.Reloads.WithLabelValues("ok").Inc()
		d.Metrics.ReloadOK.Set(1)
		d.announce(d.configs.compiled.Load())
		return
	}
	d.Metrics.Reloads.WithLabelValues("failed").Inc()
	d.Metrics.ReloadOK.Set(0)
	const failed = "reload failed, so the old patterns stay in force"
	diagnostics, ok := errors.AsType[patterns.Diagnostics](err)
	if !ok {
		d.Log.Error(failed, "error", err)
	}
	for _, diagnostic := range diagnostics {
		d.Log.Error(failed, "error", diagnostic.String())
	}
}

// emptied refuses a file that has lost all its text, which is how a save looks
// that is stuck halfway or met a full disk.
func emptied(before, after []patterns.Source) error {
	hadText := map[string]bool{}
	for _, source := range before {
		for _, file := range source.Files {
			hadText[file.Path] = file.Text != ""
		}
	}
	for _, source := range after {
		for _, file := range source.Files {
			if file.Text == "" && hadText[file.Path] {
				return fmt.Errorf("%s has become empty: if that is meant, put a comment in it or send SIGHUP", file.Path)
			}
		}
	}
	return nil
}

// maxNamed is the most patterns, or warnings, that the log names one by one.
const maxNamed = 12

func (d *Daemon) announce(set *patterns.Set) {
	var sources, ids []string
	for _, source := range set.Sources() {
		sources = append(sources, source.Name)
	}
	families := map[string]int{}
	for _, pattern := range set.Patterns() {
		family, _, _ := strings.Cut(pattern.ID, ".")
		ids, families[family] = append(ids, pattern.ID), families[family]+1
	}
	named := strings.Join(ids, " ")
	if len(ids) > maxNamed {
		d.Log.Debug("every pattern", "ids", named)
		var counted []string
		for _, family := range slices.Sorted(maps.Keys(families)) {
			counted = append(counted, fmt.Sprintf("%s(%d)", family, families[family]))
		}
		named = strings.Join(counted, " ")
	}
	d.Log.Info("patterns loaded", "sources", strings.Join(sources, ","), "patterns", len(ids), "ids", named, "hash", set.Hash(), "observe", d.Flags.Observe)
	if len(ids) == 0 {
		d.Log.Warn("no pattern is loaded, so everything is allowed")
	}
	oversights := set.Oversights()
	shown := oversights[:min(len(oversights), maxNamed)]
	for _, warning := range shown {
		d.Log.Warn(warning.Message, "at", fmt.Sprintf("%s:%d:%d", warning.File, warning.Line, warning.Column))
	}
	if more := len(set.Warnings()) - len(shown); more > 0 {
		d.Log.Info("'cepd lint' has more warnings about these patterns", "warnings", more)
	}
}
