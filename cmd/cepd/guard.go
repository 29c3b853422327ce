package main

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/cepd/cepd/internal/agent/guard"
)

type guardFlags = guard.Flags

// commandAfterFlags drops the "--" that kong leaves before a passed-through command.
func commandAfterFlags(words []string) ([]string, error) {
	if len(words) > 0 && words[0] == "--" {
		words = words[1:]
	}
	if len(words) == 0 {
		return nil, errors.New("name a command after --")
	}
	return words, nil
}

// serveAgent serves until ctx ends, and then gives open requests a while to finish.
func serveAgent(ctx context.Context, address string, logger *slog.Logger, handler http.Handler) error {
	const headerWait, drainWait = 10 * time.Second, 10 * time.Second
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	logger.Info("listening", "url", "http://"+listener.Addr().String())
	server := &http.Server{Handler: handler, ReadHeaderTimeout: headerWait}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainWait)
	defer cancel()
	if err := server.Shutdown(draining); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return server.Close()
}
