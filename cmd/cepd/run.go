//go:build unix

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/cepd/cepd/client"
	"github.com/cepd/cepd/internal/agent/runner"
	"github.com/cepd/cepd/internal/text/table"
)

type runCommand struct {
	Agent   string   `placeholder:"NAME" help:"The agent's name. Default: the program's."`
	Session string   `placeholder:"ID" help:"The session. Default: a new one."`
	Tool    string   `placeholder:"NAME" help:"Check the command as a call of this tool, and report its output as the result."`
	Label   []string `placeholder:"LABEL" help:"Give the call a label, such as private."`
	guardFlags

	Dir       string        `group:"Limits" default:"." help:"The working folder."`
	Timeout   time.Duration `group:"Limits" placeholder:"DURATION" help:"End it after this long."`
	MaxCPU    time.Duration `group:"Limits" name:"max-cpu" placeholder:"DURATION" help:"End it after this much CPU time."`
	MaxMemory string        `group:"Limits" placeholder:"SIZE" help:"Hold it to this much memory, such as 512MiB."`
	MaxOutput string        `group:"Limits" placeholder:"SIZE" help:"End it after this much output, such as 10MB."`
	KeepEnv   []string      `group:"Limits" placeholder:"NAME" help:"Keep this variable, or glob of them, though it holds a secret."`
	Isolate   []string      `group:"Limits" enum:"files,network" placeholder:"files,network" help:"Cut it off from these, through bubblewrap."`
	Read      []string      `group:"Limits" sep:"none" placeholder:"PATH" help:"With --isolate files, let it read this too."`
	Write     []string      `group:"Limits" sep:"none" placeholder:"PATH" help:"With --isolate files, let it write to this too."`

	Command []string `arg:"" passthrough:"partial" help:"The command, after --."`
}

func (c *runCommand) Run(ctx context.Context) error {
	status, err := c.run(ctx)
	if err != nil {
		fmt.Fprintln(os.Stderr, "cepd run:", table.Safe(strings.TrimPrefix(err.Error(), "cepd: ")))
	}
	return exitStatus(status)
}

func (c *runCommand) run(ctx context.Context) (int, error) {
	command, err := commandAfterFlags(c.Command)
	if err != nil {
		return runner.StatusRefused, err
	}
	limits, err := c.limits()
	if err != nil {
		return runner.StatusRefused, err
	}
	c.Agent = cmp.Or(c.Agent, filepath.Base(command[0]))
	options, sessionOptions := c.ClientOptions(), c.SessionOptions()
	connection, err := client.Connect(c.Agent, options)
	if err != nil {
		return runner.StatusRefused, err
	}
	// Signals go to the command, and the session's other commands to the agent inside it.
	sessionOptions.OnlyTerminate = true
	session, err := connection.Session(context.WithoutCancel(ctx), c.Session, sessionOptions)
	if err != nil {
		return runner.StatusRefused, errors.Join(err, connection.Close())
	}
	status, err := runner.Run(ctx, session, runner.Config{
		Command: command, Dir: c.Dir, Env: c.environment(session.ID()), Limits: limits, Tool: c.Tool, Labels: c.Label, Logger: options.Logger,
		Sandbox: runner.Sandbox{Files: slices.Contains(c.Isolate, "files"), Network: slices.Contains(c.Isolate, "network"), Read: c.Read, Write: c.Write},
	})
	return status, errors.Join(err, connection.Close())
}

func (c *runCommand) limits() (runner.Limits, error) {
	limits := runner.Limits{Time: c.Timeout, CPU: c.MaxCPU}
	if c.Timeout < 0 || c.MaxCPU < 0 {
		return limits, errors.New("--timeout and --max-cpu cannot be negative")
	}
	var err error
	if limits.MemoryBytes, err = humanize.ParseBytes(cmp.Or(c.MaxMemory, "0")); err != nil {
		return limits, fmt.Errorf("--max-memory %q is no size, such as 512MiB", c.MaxMemory)
	}
	if limits.OutputBytes, err = humanize.ParseBytes(cmp.Or(c.MaxOutput, "0")); err != nil {
		return limits, fmt.Errorf("--max-output %q is no size, such as 10MB", c.MaxOutput)
	}
	return limits, nil
}

// environment tells an agent inside the command how to join the supervised session.
func (c *runCommand) environment(session string) []string {
	own := [][2]string{{"AGENT", c.Agent}, {"SESSION", session}}
	if c.Tool == "" {
		own = append(own, [][2]string{{"NATS", c.NATS}, {"TOKEN", c.Token}, {"CREDS", c.Creds}, {"CA", c.CA}, {"CLIENT_CERT", c.Cert}, {"CLIENT_KEY", c.Key}}...)
	}
	environment, removed := runner.Scrub(os.Environ(), c.KeepEnv)
	for _, variable := range own {
		if name := "CEPD_" + variable[0]; variable[1] != "" {
			environment = append(environment, name+"="+variable[1])
			removed = slices.DeleteFunc(removed, func(other string) bool { return other == name })
		}
	}
	// A tool's standard error is read by a model, on every call.
	if len(removed) > 0 && c.Tool == "" {
		fmt.Fprintf(os.Stderr, "cepd run: left out of the environment (see --keep-env): %s\n", table.Safe(strings.Join(removed, " ")))
	}
	return environment
}
