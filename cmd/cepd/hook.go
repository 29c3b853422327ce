package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/alecthomas/kong"

	"github.com/cepd/cepd/internal/access/dial"
	"github.com/cepd/cepd/internal/agent/hook"
	"github.com/cepd/cepd/internal/agent/shellword"
)

// hookBlocks is the one exit status that hosts take as a refusal. Any other lets the call through.
const hookBlocks = 2

type hookCommand struct {
	ClaudeCode hookAnswer  `cmd:"" help:"Answer a Claude Code hook, read from standard input."`
	Codex      hookAnswer  `cmd:"" help:"Answer a Codex hook, read from standard input."`
	Gemini     hookAnswer  `cmd:"" help:"Answer a Gemini CLI hook, read from standard input."`
	Install    hookInstall `cmd:"" help:"Add the hooks to a host's settings, keeping the rest."`
}

type hookFlags struct {
	Agent   string `placeholder:"NAME" help:"The agent's name. Default: the host's."`
	Session string `placeholder:"ID" help:"The session. Default: the host's own."`
	State   string `type:"path" placeholder:"DIR" help:"Where events wait while the daemon is away. Default: cepd/hook in the user's cache folder."`
	guardFlags
}

type hookAnswer struct {
	hookFlags
	// A host lets the call through if its hook overruns. The default fits the margin of settings that lack this flag.
	ReviewWait time.Duration `env:"-" default:"12s" help:"The most that an ask waits for the daemon's reviewer. Keep it within the host's timeout."`
}

var errReviewWait = errors.New("--review-wait must be more than 0")

func (c *hookAnswer) Run(ctx context.Context, parsed *kong.Context) error {
	if c.ReviewWait <= 0 {
		return errReviewWait
	}
	if cache, err := os.UserCacheDir(); c.State == "" && err == nil {
		c.State = filepath.Join(cache, "cepd", "hook")
	}
	options := c.clientOptions()
	options.ReviewTimeout = c.ReviewWait
	options.Logger = slog.New(slog.DiscardHandler) // the answer says what went wrong
	return hook.Run(ctx, hook.Config{
		Host: hook.Hosts[parsed.Selected().Name], Agent: c.Agent, Session: c.Session, StateDir: c.State,
		Client: options, SessionOptions: c.sessionOptions(),
	}, os.Stdin, os.Stdout)
}

type hookInstall struct {
	Host     string `arg:"" enum:"claude-code,codex,gemini" help:"One of ${enum}."`
	Project  string `type:"existingdir" xor:"file" placeholder:"DIR" help:"Change this project's settings, and not the user's."`
	Settings string `type:"path" xor:"file" placeholder:"FILE" help:"Change this settings file."`
	DryRun   bool   `help:"Print the settings as they would be, and change nothing."`
	Remove   bool   `help:"Take cepd's hooks out again."`
	hookFlags
	ReviewWait time.Duration `env:"-" default:"25s" help:"The most that an ask waits for the daemon's reviewer."`
}

func (c *hookInstall) Run() error {
	if c.ReviewWait <= 0 {
		return errReviewWait
	}
	// The margin covers a slow start, so that the hook's deadline always comes before the host's.
	in := hook.Installation{Host: hook.Hosts[c.Host], Timeout: c.CheckTimeout + c.ReviewWait + c.AskTimeout + 15*time.Second}
	path, err := c.Settings, error(nil)
	if path == "" {
		if path, err = in.Host.SettingsPath(c.Project); err != nil {
			return err
		}
	}
	if !c.Remove {
		if in.Command, err = c.command(); err != nil {
			return err
		}
	}
	if c.DryRun {
		_, after, err := in.Preview(path)
		fmt.Printf("%s", after)
		return err
	}
	changed, err := in.Apply(path)
	switch {
	case err != nil:
		return err
	case !changed:
		fmt.Println("Nothing to change in", path)
	case c.Remove:
		fmt.Println("Removed cepd's hooks from", path)
	default:
		fmt.Printf("Added cepd's hooks to %s\nThey apply from %s's next start, and refuse every call while the daemon is away, unless they fail open.\n", path, c.Host)
		if c.Host == "codex" {
			fmt.Println("Codex skips them until you trust them: run /hooks in Codex.")
		}
		if c.Token != "" {
			fmt.Println("The token was not written. Set CEPD_TOKEN where you start", c.Host)
		}
	}
	return nil
}

// command repeats the flags that were given, as the host may lack their variables.
func (c *hookInstall) command() (string, error) {
	program, err := os.Executable()
	if err != nil {
		return "", err
	}
	if dial.Redact(c.NATS) != c.NATS {
		return "", errors.New("the NATS URL holds a credential, which settings should not: give the URL without it, and set CEPD_TOKEN for the host")
	}
	words := []string{program, "hook", c.Host, "--check-timeout", c.CheckTimeout.String(), "--review-wait", c.ReviewWait.String()}
	for _, flag := range [][2]string{
		{"agent", c.Agent}, {"session", c.Session}, {"role", c.Role}, {"user", c.User}, {"env", c.Env}, {"root", c.Root}, {"state", c.State},
		{"nats", c.NATS}, {"creds", c.Creds}, {"ca", c.CA}, {"client-cert", c.Cert}, {"client-key", c.Key},
	} {
		if flag[1] != "" {
			words = append(words, "--"+flag[0], flag[1])
		}
	}
	if c.AskTimeout > 0 {
		words = append(words, "--ask-timeout", c.AskTimeout.String())
	}
	if c.FailOpen {
		words = append(words, "--fail-open")
	}
	return shellword.Join(words...), nil
}
