package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"

	"github.com/cepd/cepd/client"
	"github.com/cepd/cepd/internal/agent/mcpproxy"
)

type mcpCommand struct {
	Agent   string   `default:"mcp" help:"The agent's name."`
	Session string   `placeholder:"ID" help:"The session. Proxies with the same agent and session are judged together. Default: a new one."`
	Prefix  string   `placeholder:"TEXT" help:"Put this before each tool's name, for patterns to tell servers apart."`
	Label   []string `placeholder:"LABEL" help:"Give every tool of this server a label, such as private."`

	StatedHintsOnly bool `help:"Take no label from an annotation that the server omits."`
	guardFlags

	Server []string `arg:"" passthrough:"partial" help:"The server's command, after --."`
}

func (c *mcpCommand) Run(ctx context.Context) error {
	words, err := commandAfterFlags(c.Server)
	if err != nil {
		return err
	}
	options := c.clientOptions()
	// A host starts its servers once. Calls are refused until the daemon is there.
	options.ConnectLater = true
	connection, err := client.Connect(c.Agent, options)
	if err != nil {
		return err
	}
	server := exec.Command(words[0], words[1:]...)
	server.Stderr = os.Stderr
	err = mcpproxy.Run(ctx, mcpproxy.Config{
		Client: connection, Session: cmp.Or(c.Session, rand.Text()), SessionOptions: c.sessionOptions(),
		Prefix: c.Prefix, Labels: c.Label, StatedHintsOnly: c.StatedHintsOnly, Logger: options.Logger,
	}, server, os.Stdin, os.Stdout)
	if err := connection.Close(); err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
		return exitStatus(exit.ExitCode())
	}
	return err
}
