package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/cepd/cepd/internal/agent/hook"
	"github.com/cepd/cepd/internal/agent/laptop"
)

var errNoHost = errors.New("found none of Claude Code, Codex and Gemini CLI, on the PATH or in the home folder")

type laptopCommand struct {
	Remove    bool `help:"Take the hooks and the service out again. The data folder and the policy stay."`
	NoService bool `help:"Install no service, as you run the daemon yourself. --nats implies it."`
	hook.InstallFlags
}

func (c *laptopCommand) Run(ctx context.Context) error {
	hosts := laptop.Hosts()
	if len(hosts) == 0 && !c.Remove {
		return errNoHost
	}
	// The daemon comes first: without one, the hooks would refuse every call.
	if c.NATS == "" && !c.NoService && !c.Remove {
		if err := c.startService(ctx); err != nil {
			return fmt.Errorf("no hook was installed: %w", err)
		}
	}
	var failures []error
	for _, host := range hosts {
		failures = append(failures, (&hookInstall{Host: host.Name, Remove: c.Remove, InstallFlags: c.InstallFlags}).Run())
	}
	if err := errors.Join(failures...); err != nil {
		return err
	}
	if c.Remove {
		return laptop.RemoveService(ctx)
	}
	fmt.Println("Run cepd doctor to prove it.")
	return nil
}

func (c *laptopCommand) startService(ctx context.Context) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	service, err := laptop.InstallService(ctx, self)
	if err != nil {
		return err
	}
	c.PolicyFrom = cmp.Or(c.PolicyFrom, laptop.DaemonAddress)
	config, err := (&hook.Command{Flags: c.Flags, ReviewWait: c.ReviewWait}).Config("", self)
	if err != nil {
		return err
	}
	const startTime, pause = 30 * time.Second, 200 * time.Millisecond
	for began := time.Now(); ; time.Sleep(pause) {
		if err = config.FetchPolicy(ctx); err == nil {
			break
		} else if time.Since(began) > startTime || ctx.Err() != nil {
			return fmt.Errorf("the service in %s does not answer: %w", service.File, err)
		}
	}
	fmt.Printf("The daemon runs as a service: %s\nYour patterns go in %s\nFor cepd audit and cepd creds, set CEPD_DATA=%s\n",
		service.File, service.Policy, service.Data)
	return nil
}

type doctorCommand struct {
	Hosts []string `arg:"" optional:"" enum:"claude-code,codex,gemini" name:"host" help:"Only these. Default: all that are found."`
}

func (c *doctorCommand) Run(ctx context.Context) error {
	var hosts []*hook.Host
	for _, name := range c.Hosts {
		hosts = append(hosts, hook.Hosts[name])
	}
	if len(hosts) == 0 {
		hosts = laptop.Hosts()
	}
	if len(hosts) == 0 {
		return errNoHost
	}
	var status error
	for _, host := range hosts {
		switch err := laptop.Examine(ctx, host); {
		case err == nil:
			say("%s: guarded. It made a harmless call, and cepd denied it.", host.Name)
		case errors.Is(err, laptop.ErrUnproven):
			say("%s: its hook works, but %s", host.Name, err.Error())
		default:
			say("%s: FAILED: %s", host.Name, err.Error())
			status = exitStatus(1)
		}
	}
	return status
}
