package main

import (
	"context"
	"fmt"
	"os"

	"github.com/cepd/cepd/client"
	"github.com/cepd/cepd/internal/agent/gateway"
)

type gatewayCommand struct {
	Upstream string `required:"" placeholder:"URL" help:"The base URL that the agent used before, such as https://api.openai.com/v1."`
	Listen   string `default:"127.0.0.1:8471" placeholder:"ADDR" help:"Where to serve the agent."`
	Agent    string `default:"gateway" help:"The agent's name."`

	HoldText      bool `help:"Send no streamed text before its verdict."`
	NoStreamUsage bool `help:"Do not add stream_options to a chat stream to learn its tokens."`
	guardFlags
}

func (c *gatewayCommand) Run(ctx context.Context) error {
	upstream, err := gateway.ParseUpstream(c.Upstream)
	if err != nil {
		return err
	}
	options := c.ClientOptions()
	options.ConnectLater = true // requests are refused until the daemon is there
	connection, err := client.Connect(c.Agent, options)
	if err != nil {
		return err
	}
	err = serveAgent(ctx, c.Listen, options.Logger, gateway.New(gateway.Config{
		Client: connection, SessionOptions: c.SessionOptions(), Upstream: upstream, Logger: options.Logger,
		HoldText: c.HoldText, NoStreamUsage: c.NoStreamUsage,
	}))
	if err := connection.Close(); err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	return err
}
