package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"time"

	"github.com/alecthomas/kong"

	"github.com/cepd/cepd/internal/agent/hook"
	"github.com/cepd/cepd/internal/agent/standin"
)

type hookCommand struct {
	ClaudeCode hookAnswer  `cmd:"" help:"Answer a Claude Code hook, read from standard input."`
	Codex      hookAnswer  `cmd:"" help:"Answer a Codex hook, read from standard input."`
	Gemini     hookAnswer  `cmd:"" help:"Answer a Gemini CLI hook, read from standard input."`
	Install    hookInstall `cmd:"" help:"Add the hooks to a host's settings, keeping the rest."`
	Offline    hookOffline `cmd:"" hidden:""`
}

type hookAnswer struct{ hook.Command }

func (c *hookAnswer) Run(ctx context.Context, parsed *kong.Context) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	return c.Answer(ctx, parsed.Selected().Name, self)
}

// hookOffline is what a hook runs while its daemon is away.
type hookOffline struct{}

func (hookOffline) Run(ctx context.Context) error {
	var request hook.OfflineRequest
	decoder := json.NewDecoder(os.Stdin)
	decoder.UseNumber()
	if err := decoder.Decode(&request); err != nil {
		return err
	}
	verdicts, err := standin.Judge(ctx, request, time.Now())
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(verdicts)
}

type hookInstall struct {
	Host     string `arg:"" enum:"claude-code,codex,gemini" help:"One of ${enum}."`
	Project  string `type:"existingdir" xor:"file" placeholder:"DIR" help:"Change this project's settings, and not the user's."`
	Settings string `type:"path" xor:"file" placeholder:"FILE" help:"Change this settings file."`
	DryRun   bool   `help:"Print the settings as they would be, and change nothing."`
	Remove   bool   `help:"Take cepd's hooks out again."`
	hook.InstallFlags
}

func (c *hookInstall) Run() error {
	in, path, err := c.installation()
	if err != nil {
		return err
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
		c.explain(path)
	}
	return nil
}

func (c *hookInstall) installation() (in hook.Installation, path string, err error) {
	in.Host = hook.Hosts[c.Host]
	if path = c.Settings; path == "" {
		path, err = in.Host.SettingsPath(c.Project)
	}
	if err != nil || c.Remove {
		return in, path, err
	}
	self, err := os.Executable()
	if err == nil {
		in, err = c.Installation(in.Host, self)
	}
	return in, path, err
}

func (c *hookInstall) explain(path string) {
	away := "refuse every call"
	if c.PolicyFrom != "" {
		away = "judge by its last policy"
	} else if c.FailOpen {
		away = "let calls through"
	}
	fmt.Printf("Added cepd's hooks to %s\nThey apply from %s's next start. While the daemon is away, they %s.\n", path, c.Host, away)
	if c.Host == "codex" {
		fmt.Println("Codex skips them until you trust them: run /hooks in Codex.")
	}
	if c.Token != "" {
		fmt.Println("The token was not written. Give --token-file, or set CEPD_TOKEN where you start", c.Host)
	}
}
