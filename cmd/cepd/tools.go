package main

import (
	"os"
	"strings"

	"github.com/cepd/cepd/internal/author/inventory"
	"github.com/cepd/cepd/internal/author/replay"
	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/text/table"
)

type toolsCommand struct {
	recordingFlags
	Files  []string `arg:"" name:"file" help:"What cepd replay reads; - for standard input, as in: cepd export | cepd tools -"`
	Format string   `enum:"table,json,tsv,csv,yaml" default:"table" help:"One of ${enum}. yaml writes the inferred tools as a catalogue to correct."`
}

func (c *toolsCommand) Run() error {
	var seen inventory.Inventory
	r := &replay.Replay{Each: func(_ replay.Entry, effects *core.Effects) error {
		if effects.Status == core.Accepted || effects.Status == core.Refused {
			seen.Add(effects.Event)
		}
		return nil
	}}
	if err := c.run(r, c.Files); err != nil {
		return err
	}
	tools := seen.Tools(r.InForce().Rules().Catalogue)
	if c.Format == "yaml" {
		return inventory.WriteYAML(os.Stdout, tools)
	}
	columns := []string{"tool", "calls", "basis", "labels", "targets", "why"}
	return printList(listFormat{table.Format(c.Format)}, tools, "No event names a tool.", columns, func(t inventory.Tool) []any {
		return []any{t.Name, t.Calls, string(t.Basis), strings.Join(t.Labels, " "), strings.Join(t.Targets, " "), strings.Join(t.Why, "; ")}
	})
}
