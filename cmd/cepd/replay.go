package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/cepd/cepd/internal/author/replay"
	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/core/outcome"
	"github.com/cepd/cepd/internal/text/table"
	"github.com/cepd/cepd/patterns"
	"github.com/cepd/cepd/schemas"
)

// recordingFlags are shared by the commands that read recorded events.
type recordingFlags struct {
	Patterns []string `sep:"none" placeholder:"SRC" help:"A file, a folder, builtin or builtin:PROFILE; repeat it for more. Default: those in an exported log, else builtin."`
	Sort     bool     `help:"Order the lines by time first, in memory."`
}

// run replays the files through r, showing progress on a terminal.
func (f recordingFlags) run(r *replay.Replay, names []string) (err error) {
	endOnSignal()
	if r.Patterns == nil {
		if r.Patterns, err = patterns.Load(orBuiltin(f.Patterns)...); err != nil {
			return err
		}
		r.Recorded = len(f.Patterns) == 0
	}
	var files []replay.File
	var size int64
	for _, name := range names {
		file := os.Stdin
		if name != "-" {
			if file, err = os.Open(name); err != nil {
				return err
			}
			defer func() { _ = file.Close() }()
		}
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() && size >= 0 {
			size += info.Size()
		} else {
			size = -1
		}
		files = append(files, replay.File{Name: name, Reader: file})
	}
	bar := progressbar.NewOptions64(cmp.Or(size, -1),
		progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetVisibility(term.IsTerminal(int(os.Stderr.Fd()))),
		progressbar.OptionShowBytes(true), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
	defer func() { _ = bar.Finish() }()
	for i := range files {
		files[i].Reader = io.TeeReader(files[i].Reader, progressWriter{bar})
	}
	r.Sort, r.Warn = f.Sort, func(message string) {
		_ = bar.Clear()
		fmt.Fprintln(os.Stderr, "warning:", table.Safe(message))
	}
	return r.Run(files)
}

// progressWriter does not let a file that grows while it is read fail the replay.
type progressWriter struct{ bar *progressbar.ProgressBar }

func (w progressWriter) Write(p []byte) (int, error) {
	_ = w.bar.Add(len(p))
	return len(p), nil
}

type replayCommand struct {
	recordingFlags
	Files   []string `arg:"" name:"file" help:"JSON Lines or a JSON array, perhaps gzipped; - for standard input."`
	Format  string   `enum:"summary,json" default:"summary" help:"summary, or json for a match or verdict a line."`
	Profile bool     `help:"Then show, on standard error, the time that each pattern took."`

	Reviewer reviewerFlags `embed:"" group:"Reviewer"`
}

func (c *replayCommand) Run() error {
	reviewer, err := c.Reviewer.open(context.Background())
	if err != nil {
		return err
	}
	out := bufio.NewWriter(os.Stdout)
	var summary replay.Summary
	read := false
	var options core.Options
	if c.Profile {
		options.Profile = replay.NewProfile()
	}
	err = c.run(&replay.Replay{Reviewer: reviewer, Engine: options, Each: func(entry replay.Entry, effects *core.Effects) error {
		if read = true; c.Format == "summary" {
			summary.Add(entry, effects)
			return nil
		}
		for _, o := range effects.Outcomes {
			if o.Type == schemas.TypeCommand {
				continue
			}
			if o.Type == schemas.TypeMatch {
				o = outcome.Masked(o)
			}
			if err := writeOutcome(out, o); err != nil {
				return err
			}
		}
		return nil
	}}, c.Files)
	if c.Format == "summary" && (read || err == nil) {
		err = errors.Join(err, summary.Print(out))
	}
	if err = errors.Join(err, out.Flush()); c.Profile && read {
		err = errors.Join(err, replay.PrintProfile(os.Stderr, options.Profile))
	}
	return err
}

// writeOutcome writes a line of JSON in which no character can act on a terminal.
func writeOutcome(out io.Writer, o schemas.Outcome) error {
	line, err := json.Marshal(o)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(out, table.SafeJSON(string(line)))
	return err
}
