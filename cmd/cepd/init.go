package main

import (
	"fmt"
	"path/filepath"

	"github.com/cepd/cepd/internal/agent/shellword"
	"github.com/cepd/cepd/internal/author/starter"
)

type initCommand struct {
	Folder string `arg:"" optional:"" default:"policy" help:"Where to write. Default: policy."`
}

func (c *initCommand) Run() error {
	paths, err := starter.Write(c.Folder)
	if err != nil {
		return err
	}
	for _, path := range paths {
		fmt.Println("wrote", path)
	}
	fmt.Printf(`
Next:
  cepd test --patterns builtin %[1]s
  cepd replay --patterns builtin --patterns %[1]s %[2]s
  cepd serve --patterns builtin --patterns %[1]s --observe
`, shellword.Join(c.Folder), shellword.Join(filepath.Join(c.Folder, "events.jsonl")))
	return nil
}
