package hook

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/cepd/cepd/internal/agent/guard"
)

// Blocks is the one exit status that hosts take as a refusal. Any other lets the call through.
const Blocks = 2

// Flags are those that an installation writes into the hook's command, for kong.
type Flags struct {
	Agent         string `placeholder:"NAME" help:"The agent's name. Default: the host's."`
	Session       string `placeholder:"ID" help:"The session. Default: the host's own."`
	SharedSession bool   `help:"Keep sub-agents in their parent's session."`
	State         string `type:"path" placeholder:"DIR" help:"Where events wait while the daemon is away. Default: cepd/hook in the user's cache folder."`
	TokenFile     string `placeholder:"FILE" help:"A file that holds the token. A leading ~ is the home of whoever runs the hook."`
	PolicyFrom    string `placeholder:"ADDR" help:"The daemon's HTTP address. Keep a copy of its policy, and judge by that while it is away."`
	guard.Flags
}

// Command answers one hook, for kong.
type Command struct {
	Flags
	// A host lets the call through if its hook overruns. The default fits the margin of settings that lack this flag.
	ReviewWait time.Duration `env:"-" default:"12s" help:"The most that an ask waits for the daemon's reviewer. Keep it within the host's timeout."`
}

// ErrReviewWait refuses a wait that would have no end.
var ErrReviewWait = errors.New("--review-wait must be more than 0")

// Answer reads the host's hook from standard input. cepd is the program that judges while the daemon is away.
func (c *Command) Answer(ctx context.Context, host, cepd string) error {
	config, err := c.Config(host, cepd)
	if err != nil {
		return err
	}
	return Run(ctx, config, os.Stdin, os.Stdout)
}

// Config is what the flags come to.
func (c *Command) Config(host, cepd string) (Config, error) {
	config := Config{
		Host: Hosts[host], Agent: c.Agent, Session: c.Session, SharedSession: c.SharedSession, StateDir: c.State,
		Client: c.ClientOptions(), SessionOptions: c.SessionOptions(), PolicyFrom: c.PolicyFrom, Cepd: cepd,
	}
	if c.ReviewWait <= 0 {
		return config, ErrReviewWait
	}
	if cache, err := os.UserCacheDir(); c.State == "" && err == nil {
		config.StateDir = filepath.Join(cache, "cepd", "hook")
	}
	if config.SessionOptions.User == nil {
		config.SessionOptions.User = Person()
	}
	config.Client.ReviewTimeout = c.ReviewWait
	config.Client.Logger = slog.New(slog.DiscardHandler) // the answer says what went wrong
	if c.TokenFile == "" {
		return config, nil
	}
	path := c.TokenFile
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(filepath.ToSlash(path), "~/") {
		path = filepath.Join(home, path[2:])
	}
	token, err := os.ReadFile(path)
	if err != nil {
		return config, fmt.Errorf("--token-file: %w", err)
	}
	config.Client.Token = strings.TrimSpace(strings.TrimPrefix(string(token), string(byteOrderMark)))
	return config, nil
}

// Person is whoever is logged in, as an event's user. The machine's name keeps a fleet's "admin" accounts apart.
func Person() map[string]any {
	machine, _ := os.Hostname()
	machine, _, _ = strings.Cut(machine, ".") // the rest changes with the network
	login := fmt.Sprintf("uid-%d", os.Getuid())
	for _, name := range []string{"USERNAME", "LOGNAME", "USER"} {
		if value := os.Getenv(name); value != "" {
			login = value
		}
	}
	return map[string]any{"id": login + "@" + machine}
}
