package main

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/cepd/cepd/client"
	"github.com/cepd/cepd/internal/access/dial"
)

// guardFlags are those of the subcommands that speak for an agent.
type guardFlags struct {
	dial.Flags `group:"Connection"`

	Role string `placeholder:"ROLE" help:"The agent's role."`
	User string `placeholder:"ID" help:"The person that the agent acts for."`
	Env  string `placeholder:"NAME" help:"The environment, such as production."`
	Root string `placeholder:"JOB" help:"The job that this session shares with others."`

	CheckTimeout time.Duration `default:"2s" help:"How long a check waits for its verdict before it is denied."`
	AskTimeout   time.Duration `placeholder:"DURATION" help:"How long an ask waits for an operator's answer."`
	FailOpen     bool          `help:"Go on without a verdict while the daemon is away, and report it afterwards."`
}

// Validate is called by kong.
func (f guardFlags) Validate() error {
	if f.CheckTimeout <= 0 || f.AskTimeout < 0 {
		return errors.New("--check-timeout must be above zero, and --ask-timeout not below it")
	}
	return nil
}

func (f guardFlags) clientOptions() client.Options {
	return client.Options{
		NATS: f.NATS, Token: f.Token, Creds: f.Creds, CA: f.CA, Cert: f.Cert, Key: f.Key,
		Timeout: f.CheckTimeout, AskTimeout: f.AskTimeout, FailOpen: f.FailOpen,
		Logger: slog.New(slog.NewTextHandler(os.Stderr, nil)),
	}
}

func (f guardFlags) sessionOptions() client.SessionOptions {
	o := client.SessionOptions{Role: f.Role, Env: f.Env, Root: f.Root}
	if f.User != "" {
		o.User = map[string]any{"id": f.User}
	}
	return o
}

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
