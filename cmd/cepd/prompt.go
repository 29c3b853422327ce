package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/cepd/cepd/internal/access/fetch"
	"github.com/cepd/cepd/internal/agent/prompt"
	"github.com/cepd/cepd/internal/text/table"
	"github.com/cepd/cepd/patterns"
	"github.com/cepd/cepd/schemas"
)

type promptCommand struct {
	Role     string   `placeholder:"ROLE" help:"Add this role's description and tools."`
	MaxChars int      `placeholder:"N" help:"Drop layers, lowest priority first, until the text fits. Safety layers stay."`
	Layers   []string `type:"path" sep:"none" placeholder:"FILE" help:"YAML list of your own layers: name, text, priority, safety."`
	Tool     []string `placeholder:"NAME" help:"With --format json, list this tool under permitted if the role may call it."`
	Format   string   `enum:"text,json" default:"text" help:"One of ${enum}."`

	Patterns []string `sep:"none" placeholder:"SRC" help:"Read these patterns, and not those of a running daemon."`
	HTTP     string   `name:"http" placeholder:"ADDR" help:"The daemon's HTTP address. Default: 127.0.0.1:8470."`
	Token    string   `placeholder:"TOKEN" help:"Token from 'cepd creds'."`
	CA       string   `name:"ca" type:"path" placeholder:"FILE" help:"PEM file of the authority that signed the daemon's certificate."`
}

func (c *promptCommand) Run(ctx context.Context) error {
	request := schemas.PromptRequest{Role: c.Role, MaxChars: c.MaxChars, Tools: c.Tool}
	for _, path := range c.Layers {
		layers, err := prompt.ReadLayers(path)
		if err != nil {
			return err
		}
		request.Layers = append(request.Layers, layers...)
	}
	p, err := c.build(ctx, request)
	if err != nil {
		return err
	}
	if c.Format == "json" {
		return json.NewEncoder(os.Stdout).Encode(p)
	}
	if len(p.Dropped) > 0 {
		fmt.Fprintf(os.Stderr, "Dropped to fit %d characters: %s\n", c.MaxChars, table.Safe(strings.Join(p.Dropped, ", ")))
	}
	// A file or a pipe gets exactly the text, so that it keeps to the limit.
	if !term.IsTerminal(int(os.Stdout.Fd())) {
		_, err = fmt.Print(p.Text)
		return err
	}
	for line := range strings.SplitSeq(p.Text, "\n") {
		fmt.Println(table.Safe(line))
	}
	return nil
}

func (c *promptCommand) build(ctx context.Context, request schemas.PromptRequest) (schemas.Prompt, error) {
	if len(c.Patterns) == 0 {
		p, err := fetch.Daemon{Address: c.HTTP, Token: c.Token, CA: c.CA}.Prompt(ctx, request)
		if _, away := errors.AsType[*net.OpError](err); away {
			err = fmt.Errorf("%w; start the daemon, or name the patterns, as in --patterns builtin", err)
		}
		return p, err
	}
	set, err := patterns.Load(c.Patterns...)
	if err != nil {
		return schemas.Prompt{}, err
	}
	return prompt.Build(set, request)
}
