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

	URL    string   `placeholder:"URL" env:"CEPD_MCP_URL" help:"A server over Streamable HTTP, in place of a command."`
	Header []string `placeholder:"'NAME: VALUE'" sep:"none" env:"CEPD_MCP_HEADER" help:"Send this header to --url."`
	Listen string   `placeholder:"ADDR" env:"CEPD_MCP_LISTEN" help:"Serve hosts over Streamable HTTP, in place of standard input and output."`
	guardFlags

	Server []string `arg:"" optional:"" passthrough:"partial" help:"The server's command, after --."`
}

func (c *mcpCommand) Run(ctx context.Context) error {
	server, err := c.server()
	if err != nil {
		return err
	}
	options := c.ClientOptions()
	// A host starts its servers once. Calls are refused until the daemon is there.
	options.ConnectLater = true
	connection, err := client.Connect(c.Agent, options)
	if err != nil {
		return err
	}
	config := mcpproxy.Config{
		Client: connection, Session: cmp.Or(c.Session, rand.Text()), SessionOptions: c.SessionOptions(),
		Prefix: c.Prefix, Labels: c.Label, StatedHintsOnly: c.StatedHintsOnly, Logger: options.Logger,
	}
	if c.Listen == "" {
		err = mcpproxy.Run(ctx, config, server, os.Stdin, os.Stdout)
	} else {
		listener := mcpproxy.NewListener(ctx, config, server)
		err = serveAgent(ctx, c.Listen, options.Logger, listener)
		listener.Close()
	}
	if err := connection.Close(); err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
		return exitStatus(exit.ExitCode())
	}
	return err
}

func (c *mcpCommand) server() (mcpproxy.Server, error) {
	switch {
	case c.URL != "" && len(c.Server) > 0:
		return nil, errors.New("give --url or a command, not both")
	case c.URL != "":
		return mcpproxy.NewRemote(c.URL, c.Header)
	case len(c.Header) > 0:
		return nil, errors.New("--header needs --url")
	}
	words, err := commandAfterFlags(c.Server)
	return mcpproxy.Command(words), err
}
