// Command cepd is the rule engine that keeps AI agents in bounds, and its tools.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/cepd/cepd/internal/agent/hook"
	"github.com/cepd/cepd/internal/archive/localch"
	"github.com/cepd/cepd/internal/text/version"
	"github.com/cepd/cepd/patterns"
)

// exitStatus ends the program with that status and no further message.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

func main() {
	localch.BecomeEngineIfAsked()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends a shutdown that hangs.
	context.AfterFunc(ctx, stop)

	if len(os.Args) == 1 {
		os.Args = append(os.Args, "--help")
	}
	parsed := kong.Parse(&commands{},
		kong.Name("cepd"),
		kong.Description("Keeps AI agents in bounds: events in, verdicts and commands out, everything archived."),
		kong.DefaultEnvars("CEPD"),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}),
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.Vars{"version": version.Line("cepd")},
		kong.Exit(exit),
	)
	err := parsed.Run()
	if status, ok := errors.AsType[exitStatus](err); ok {
		os.Exit(int(status))
	}
	if diagnostics, ok := errors.AsType[patterns.Diagnostics](err); ok {
		fmt.Fprintln(os.Stderr, diagnostics)
		os.Exit(1)
	}
	parsed.FatalIfErrorf(err)
}

// exit ends the program on kong's behalf. A hook that fails, even on a mistyped flag, refuses the call.
func exit(status int) {
	if status != 0 && os.Args[1] == "hook" {
		status = hook.Blocks
	}
	os.Exit(status)
}
