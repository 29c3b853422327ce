//go:build unix

// Package runner runs a command so that a terminate really ends it, within limits.
// It takes charge of this process's children and signals, so a process runs one command.
package runner

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/cepd/cepd/client"
	"github.com/cepd/cepd/internal/agent/shellword"
	"github.com/cepd/cepd/schemas"
)

// The exit statuses that are not the command's own. They follow timeout(1) and env(1).
const (
	StatusLimit     = 124
	StatusRefused   = 125 // by policy, or for want of the daemon or the sandbox
	StatusCannotRun = 126
	StatusNotFound  = 127
)

// Limits bound a command and all that it starts. Zero is no limit.
type Limits struct {
	Time, CPU                time.Duration
	MemoryBytes, OutputBytes uint64
}

// Config describes one run.
type Config struct {
	Command []string
	Dir     string
	Env     []string // complete, with secrets already removed
	Limits  Limits
	Sandbox Sandbox

	// Tool makes the run a call of that tool, whose output is its result. Otherwise it is an agent's session.
	Tool   string
	Labels []string
	Logger *slog.Logger
}

// Run checks the command, runs it, and reports how it ended. It returns the exit status
// and, unless the command ended by itself, an error that says why.
func Run(ctx context.Context, session *client.Session, c Config) (int, error) {
	var err error
	if c.Dir, err = workingFolder(c.Dir); err != nil {
		return StatusRefused, err
	}
	program, err := findProgram(c.Command[0], c.Dir)
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return StatusNotFound, err
	} else if err != nil {
		return StatusCannotRun, err
	}
	wrapper, err := c.Sandbox.wrapper(ctx, c.Dir, program)
	if err != nil {
		return StatusRefused, err
	}

	start, end := c.events()
	verdict := session.Check(ctx, start)
	if err := verdict.Refusal(); err != nil {
		return StatusRefused, err
	}
	if verdict.Action == schemas.Warn || verdict.Action == schemas.Modify {
		c.Logger.Warn("policy notice", "pattern", verdict.Pattern, "reason", verdict.Reason)
	}
	command := append([]string{program}, c.Command[1:]...)
	if c.Tool != "" && (verdict.Args != nil || verdict.Event.Tool != c.Tool) {
		changed, ok := verdict.Event.Args["command"].(string)
		if !ok || len(verdict.Event.Args) != 1 || verdict.Event.Tool != c.Tool {
			return StatusRefused, fmt.Errorf("%s changes more than the command, which a run cannot follow: %s", verdict.Pattern, verdict.Reason)
		}
		command = []string{"/bin/sh", "-c", changed}
	}

	ended := supervise(session.Context(), c, append(wrapper, c.Limits.wrap(command)...))
	end.Text, end.Size, end.Attrs = ended.output, ended.outputSize, map[string]any{"exit_status": ended.status}
	if ended.cause != nil {
		end.Error = ended.cause.Error()
	} else if ended.status != 0 {
		end.Error = fmt.Sprintf("exit status %d", ended.status)
	}
	return ended.status, errors.Join(ended.cause, session.Emit(end))
}

// events returns the check that comes before the run, and the report that follows it.
func (c Config) events() (start, end schemas.Event) {
	line := shellword.Join(c.Command...)
	if c.Tool == "" {
		start = schemas.Event{Kind: schemas.KindSessionStart, Labels: c.Labels, Attrs: map[string]any{"command": line, "cwd": c.Dir}}
		return start, schemas.Event{Kind: schemas.KindSessionEnd}
	}
	end = schemas.Event{Kind: schemas.KindToolResult, Tool: c.Tool, CallID: rand.Text(), Labels: append([]string{"shell"}, c.Labels...)}
	start = end
	start.Kind, start.Args, start.Attrs = schemas.KindToolCall, map[string]any{"command": line}, map[string]any{"cwd": c.Dir}
	return start, end
}

func workingFolder(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(dir); err != nil {
		return "", fmt.Errorf("the working folder: %w", err)
	} else if !info.IsDir() {
		return "", fmt.Errorf("the working folder %s is a file", dir)
	}
	return dir, nil
}

// findProgram reads a relative path from the working folder, as a shell there would.
func findProgram(name, dir string) (string, error) {
	if strings.Contains(name, "/") && !filepath.IsAbs(name) {
		name = filepath.Join(dir, name)
	}
	return exec.LookPath(name)
}

// wrap has the kernel hold each process to the limits too, as sampling alone can be outrun.
func (l Limits) wrap(command []string) []string {
	var script string
	if l.CPU > 0 {
		script += fmt.Sprintf("ulimit -t %d && ", l.CPU/time.Second+2)
	}
	if l.MemoryBytes > 0 {
		// Not the address space, of which Go, Node.js and Java reserve gigabytes that they never use.
		script += fmt.Sprintf("ulimit -d %d && ", max(l.MemoryBytes>>10, 1))
	}
	if script == "" {
		return command
	}
	return append([]string{"/bin/sh", "-c", script + `exec "$@"`, "cepd run"}, command...)
}
