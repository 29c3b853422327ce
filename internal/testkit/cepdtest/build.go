// Package cepdtest builds the real programs and runs a real daemon for tests.
package cepdtest

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gofrs/flock"
)

// Patience is how long a test waits for what must happen, on a loaded machine.
const Patience = 90 * time.Second

var builds sync.Map // a program's name to a func() (string, error)

// Root returns the repository's top folder.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", "..")
}

// Binary returns the path of "cepd" or "emit", built once per test binary.
// CEPD_BIN and EMIT_BIN name ones that are built already.
func Binary(t testing.TB, program string) string {
	t.Helper()
	if path := os.Getenv(strings.ToUpper(program) + "_BIN"); path != "" {
		return path
	}
	once, _ := builds.LoadOrStore(program, sync.OnceValues(func() (string, error) { return build(program) }))
	path, err := once.(func() (string, error))()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// build keeps one binary per checkout, so that go build links only after a change.
func build(program string) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "cepd", "test", fmt.Sprintf("%.8x", sha256.Sum256([]byte(Root()))))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	path := filepath.Join(dir, program)
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer func() { _ = lock.Unlock() }()

	cmd := exec.CommandContext(context.Background(), "go", "build", "-buildvcs=false", "-ldflags=-w", "-o", path, "./cmd/"+program)
	cmd.Dir = Root()
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build %s: %w\n%s", program, err, output)
	}
	// The test cache tracks only what this process looks at.
	return path, filepath.WalkDir(Root(), statSources)
}

func statSources(path string, entry os.DirEntry, err error) error {
	switch {
	case err != nil:
		return nil // another test's file that has just gone
	case entry.IsDir() && strings.HasPrefix(entry.Name(), ".") && path != Root():
		return filepath.SkipDir
	case slices.Contains([]string{".go", ".yaml", ".sql"}, filepath.Ext(path)):
		_, _ = os.Stat(path)
	}
	return nil
}

// Command prepares a program to run in an empty folder, without the caller's
// CEPD_ variables. It is killed when the test ends.
func Command(t testing.TB, program string, args ...string) *exec.Cmd {
	t.Helper()
	return command(t.Context(), t, program, args)
}

func command(ctx context.Context, t testing.TB, program string, args []string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(ctx, Binary(t, program), args...)
	cmd.Dir = t.TempDir()
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "CEPD_") })
	cmd.WaitDelay = 10 * time.Second
	return cmd
}

// Result is how a program ended.
type Result struct {
	Stdout, Stderr string
	Status         int
}

// Run runs a Command to its end.
func Run(t testing.TB, cmd *exec.Cmd) Result {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		t.Fatalf("run %v: %v", cmd.Args, err)
	}
	return Result{Stdout: stdout.String(), Stderr: stderr.String(), Status: cmd.ProcessState.ExitCode()}
}

// Eventually waits until the condition holds, or fails the test.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > Patience {
			t.Fatalf("never happened: %s", what)
		}
	}
}

// WriteFile writes a file in a new temporary folder, and returns its path.
func WriteFile(t testing.TB, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// Output collects what a process writes, and may be read meanwhile.
type Output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *Output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *Output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}
