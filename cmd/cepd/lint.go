package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/cepd/cepd/patterns"
)

type lintCommand struct {
	Patterns []string `sep:"none" placeholder:"SRC" help:"A file, a folder, builtin or builtin:PROFILE; repeat it for more. Default: builtin."`
	Paths    []string `arg:"" optional:"" name:"path" help:"More sources, loaded after those."`
	Strict   bool     `help:"Exit with 1 on a warning too."`
	Format   string   `enum:"text,json" default:"text" help:"text, or json for a diagnostic a line."`
}

// orBuiltin gives the default for --patterns.
func orBuiltin(sources []string) []string {
	if len(sources) == 0 {
		return []string{"builtin"}
	}
	return sources
}

// endOnSignal is for the commands that have nothing to clean up, and do not watch a context.
func endOnSignal() { signal.Reset(os.Interrupt, syscall.SIGTERM) }

func (c *lintCommand) Run() error {
	endOnSignal()
	set, err := patterns.Load(orBuiltin(append(c.Patterns, c.Paths...))...)
	diagnostics, isDiagnostics := errors.AsType[patterns.Diagnostics](err)
	summary := fmt.Sprintf("errors: %d", len(diagnostics))
	if err == nil {
		diagnostics = set.Warnings()
		summary = fmt.Sprintf("patterns: %d, errors: 0, warnings: %d", len(set.Patterns()), len(diagnostics))
	} else if !isDiagnostics {
		return err
	}
	for _, diagnostic := range diagnostics {
		if c.Format == "text" {
			fmt.Println(diagnostic)
		} else if err := json.NewEncoder(os.Stdout).Encode(diagnostic); err != nil {
			return err
		}
	}
	if c.Format == "text" {
		fmt.Println(summary)
	}
	if err != nil || c.Strict && len(diagnostics) > 0 {
		return exitStatus(1)
	}
	return nil
}
