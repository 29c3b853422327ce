// Command cepd-hook is `cepd hook HOST` alone. A host starts its hook twice for each call,
// and most of what that costs in cepd is loading the daemon's libraries.
package main

import (
	"context"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/cepd/cepd/internal/agent/hook"
	"github.com/cepd/cepd/internal/text/version"
)

func main() {
	var command struct {
		Host string `arg:"" enum:"claude-code,codex,gemini" help:"One of ${enum}."`
		hook.Command
		Version kong.VersionFlag `env:"-" help:"Print the version."`
	}
	parsed := kong.Parse(&command,
		kong.Name("cepd-hook"),
		kong.Description("Answers a coding agent's hook, read from standard input."),
		kong.DefaultEnvars("CEPD"),
		kong.Vars{"version": version.Line("cepd-hook")},
		kong.Exit(exit),
	)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	self, err := os.Executable()
	parsed.FatalIfErrorf(err)
	cepd := filepath.Join(filepath.Dir(self), "cepd"+filepath.Ext(self))
	parsed.FatalIfErrorf(command.Answer(ctx, command.Host, cepd))
}

// exit refuses the call on any failure, even a mistyped flag.
func exit(status int) {
	if status != 0 {
		status = hook.Blocks
	}
	os.Exit(status)
}
