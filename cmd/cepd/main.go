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

	"github.com/cepd/cepd/patterns"
)

// The groups in which the help lists the subcommands.
const (
	groupRun      = "Run"
	groupPatterns = "Write patterns"
	groupAgents   = "Guard an agent"
	groupOperate  = "Operate"
)

var subcommands []kong.Option

// register adds a subcommand: a kong struct whose Run method may take a context.Context.
func register(name, help, group string, command any, tags ...string) {
	subcommands = append(subcommands, kong.DynamicCommand(name, help, group, command, tags...))
}

// exitStatus ends the program with that status and no further message.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends a shutdown that hangs.
	context.AfterFunc(ctx, stop)

	if len(os.Args) == 1 {
		os.Args = append(os.Args, "--help")
	}
	parsed := kong.Parse(&struct{}{}, append(subcommands,
		kong.Name("cepd"),
		kong.Description("Keeps AI agents in bounds: events in, verdicts and commands out, everything archived."),
		kong.DefaultEnvars("CEPD"),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}),
		kong.BindTo(ctx, (*context.Context)(nil)),
	)...)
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
