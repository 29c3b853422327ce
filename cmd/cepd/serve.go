package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/cepd/cepd/internal/daemon"
	"github.com/cepd/cepd/internal/operator"
	"github.com/cepd/cepd/internal/operator/console"
	"github.com/cepd/cepd/patterns"
)

type serveCommand struct {
	Daemon   daemon.Flags   `embed:""`
	Operator operator.Flags `embed:""`

	LogLevel  slog.Level `default:"info" placeholder:"LEVEL" help:"The least that the daemon's messages report: debug, info, warn or error."`
	LogFormat string     `default:"text" enum:"text,json" help:"Their format: text or json."`
}

func (c *serveCommand) Run(ctx context.Context) error {
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)

	err := c.serve(ctx, hangups)
	if diagnostics, ok := errors.AsType[patterns.Diagnostics](err); ok {
		fmt.Fprintln(os.Stderr, diagnostics)
		return exitStatus(1)
	}
	if ctx.Err() != nil {
		return nil // stopped while it was still starting
	}
	return err
}

func (c *serveCommand) serve(ctx context.Context, hangups <-chan os.Signal) error {
	d, err := daemon.Open(ctx, c.Daemon, c.logger())
	if err != nil {
		return err
	}
	defer d.Close()
	d.HoldMemory()
	console.Mount(d.Mux)
	server, err := operator.Attach(ctx, d, c.Operator)
	if err != nil {
		return err
	}
	go func() {
		for range hangups {
			d.Reload()
		}
	}()
	return server.Run(ctx)
}

func (c *serveCommand) logger() *slog.Logger {
	options := &slog.HandlerOptions{Level: c.LogLevel}
	if c.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(os.Stderr, options))
	}
	return slog.New(slog.NewTextHandler(os.Stderr, options))
}
