package main

import (
	"bufio"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
)

//go:embed tools.yaml
var toolsYAML []byte

// daemon is a `cepd serve` in a temporary folder.
type daemon struct {
	program string
	dir     string
	process *exec.Cmd
	nats    string
}

var natsURL = regexp.MustCompile(`\bnats=(nats://\S+)`)

func startDaemon(ctx context.Context, program string) (*daemon, error) {
	dir, err := os.MkdirTemp("", "cepd-demo-")
	if err != nil {
		return nil, err
	}
	d := &daemon{program: program, dir: dir}
	if err := d.serve(ctx); err != nil {
		return nil, errors.Join(err, d.stop())
	}
	return d, nil
}

func (d *daemon) serve(ctx context.Context) error {
	tools := filepath.Join(d.dir, "tools.yaml")
	if err := os.WriteFile(tools, toolsYAML, 0o600); err != nil {
		return err
	}
	process := d.command(ctx, "serve", "--patterns", "builtin", "--patterns", tools,
		"--clickhouse", "local", "--nats-listen", "127.0.0.1:0", "--http", "127.0.0.1:0")
	log, err := process.StderrPipe()
	if err != nil {
		return err
	}
	if err := process.Start(); err != nil {
		return err
	}
	d.process = process
	var said strings.Builder
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if found := natsURL.FindStringSubmatch(lines.Text()); found != nil {
			d.nats = found[1]
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return nil
		}
		fmt.Fprintln(&said, lines.Text())
	}
	return fmt.Errorf("cepd serve did not start:\n%s", &said)
}

func (d *daemon) command(ctx context.Context, args ...string) *exec.Cmd {
	return exec.CommandContext(ctx, d.program, append(args, "--data", filepath.Join(d.dir, "data"))...)
}

// stop ends the daemon and removes its folder.
func (d *daemon) stop() error {
	if d.process != nil {
		_ = d.process.Process.Signal(os.Interrupt)
		_ = d.process.Wait()
	}
	return os.RemoveAll(d.dir)
}

func (d *daemon) audit(ctx context.Context, args ...string) (string, error) {
	output, err := d.command(ctx, append([]string{"audit"}, args...)...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("cepd audit: %w: %s", err, output)
	}
	return string(output), nil
}

// awaitArchived waits until the archive holds the ends of that many sessions.
func (d *daemon) awaitArchived(ctx context.Context, sessions int) error {
	for {
		count, err := d.audit(ctx, "--format", "tsv", "--sql", "SELECT count() FROM events WHERE kind = 'session_end'")
		if strings.TrimSpace(count) == strconv.Itoa(sessions) {
			return nil
		}
		select {
		case <-ctx.Done():
			return errors.Join(errors.New("the events did not reach the archive"), err)
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// forgetSettings keeps the demo away from a real daemon that the user's variables name.
func forgetSettings() {
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if strings.HasPrefix(name, "CEPD_") && name != "CEPD_CLICKHOUSE_HOME" {
			_ = os.Unsetenv(name)
		}
	}
}
