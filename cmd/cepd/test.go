package main

import (
	"errors"
	"fmt"
	"os"
	"regexp"

	"github.com/cepd/cepd/internal/author/patterntest"
)

type testCommand struct {
	Patterns []string `sep:"none" placeholder:"SRC" help:"Load this first, without running its tests; repeat it for more. Default: nothing."`
	Paths    []string `arg:"" name:"path" help:"A file, a folder or builtin. Each is loaded and tested apart."`
	Only     string   `name:"run" placeholder:"REGEXP" help:"Run only the tests whose \"pattern: name\" this finds."`
	JUnit    string   `name:"junit" placeholder:"FILE" help:"Also write the results as JUnit XML."`
	Verbose  bool     `short:"v" help:"List the tests that pass too."`
}

func (c *testCommand) Run() error {
	endOnSignal()
	var only *regexp.Regexp
	if c.Only != "" {
		var err error
		if only, err = regexp.Compile(c.Only); err != nil {
			return fmt.Errorf("--run: %w", err)
		}
	}
	var all patterntest.Report
	for _, path := range c.Paths {
		report, err := patterntest.RunPath(path, c.Patterns, only)
		if err != nil {
			return err
		}
		all.Results = append(all.Results, report.Results...)
		all.NeverMatched, all.NeverQuiet = append(all.NeverMatched, report.NeverMatched...), append(all.NeverQuiet, report.NeverQuiet...)
	}
	if err := errors.Join(all.Print(os.Stdout, c.Verbose), c.writeJUnit(all)); err != nil {
		return err
	}
	switch {
	case len(all.Results) == 0:
		return errors.New("there is no test to run")
	case all.Failed() > 0:
		return exitStatus(1)
	}
	return nil
}

func (c *testCommand) writeJUnit(report patterntest.Report) error {
	if c.JUnit == "" {
		return nil
	}
	text, err := report.JUnit()
	if err != nil {
		return err
	}
	return os.WriteFile(c.JUnit, text, 0o666)
}
