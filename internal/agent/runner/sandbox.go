//go:build unix

package runner

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// systemPaths are what programs need to start, and to look up a host.
var systemPaths = []string{
	"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/nix/store", "/run/systemd/resolve", "/run/resolvconf",
}

// Sandbox says what bubblewrap keeps from a command.
type Sandbox struct {
	Files       bool     // see only the system's folders and these, and write only to the working folder and Write
	Read, Write []string // paths
	Network     bool     // have none
}

// wrapper returns the words to put before a command, having made sure that they work.
func (s Sandbox) wrapper(ctx context.Context, dir, program string) ([]string, error) {
	if !s.Files && len(s.Read)+len(s.Write) > 0 {
		return nil, errors.New("--read and --write need --isolate files")
	}
	if !s.Files && !s.Network {
		return nil, nil
	}
	bwrap, err := exec.LookPath("bwrap")
	if err != nil {
		return nil, errors.New("isolation needs bubblewrap, and bwrap is not on the PATH: install the package bubblewrap")
	}
	// A new session keeps the command from typing into our terminal.
	words := []string{bwrap, "--die-with-parent", "--new-session", "--unshare-all", "--cap-drop", "ALL"}
	if !s.Network {
		words = append(words, "--share-net")
	}
	mounts := []string{"--dev-bind", "/", "/", "--proc", "/proc"}
	if s.Files {
		if mounts, err = s.mounts(dir, program); err != nil {
			return nil, err
		}
	}
	words = slices.Concat(words, mounts, []string{"--chdir", dir, "--"})

	trial := exec.CommandContext(ctx, bwrap, slices.Concat(words[1:], []string{"/bin/sh", "-c", ":"})...)
	if said, err := trial.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("bubblewrap cannot isolate a command here (%w): %s", err, bytes.TrimSpace(said))
	}
	return words, nil
}

func (s Sandbox) mounts(dir, program string) ([]string, error) {
	if dir == "/" {
		return nil, errors.New("a working folder of / would leave no file isolated: set --dir")
	}
	var words []string
	for _, path := range systemPaths {
		words = append(words, "--ro-bind-try", path, path)
	}
	words = append(words, "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp")

	type mount struct{ how, path string }
	mounts := []mount{{"--bind", dir}}
	for i, path := range slices.Concat(s.Write, s.Read) {
		path, err := filepath.Abs(path)
		if err == nil {
			_, err = os.Stat(path)
		}
		if err != nil {
			return nil, fmt.Errorf("a path for the sandbox: %w", err)
		}
		how := "--ro-bind"
		if i < len(s.Write) {
			how = "--bind"
		}
		mounts = append(mounts, mount{how, path})
	}
	holds := func(folder string) bool {
		inner, err := filepath.Rel(folder, program)
		return err == nil && filepath.IsLocal(inner)
	}
	if !slices.ContainsFunc(systemPaths, holds) && !slices.ContainsFunc(mounts, func(m mount) bool { return holds(m.path) }) {
		mounts = append(mounts, mount{"--ro-bind", program})
	}
	// A later mount covers an earlier one, so the inner of two paths decides.
	slices.SortStableFunc(mounts, func(a, b mount) int { return len(a.path) - len(b.path) })
	for _, m := range mounts {
		words = append(words, m.how, m.path, m.path)
	}
	return append(words, "--remount-ro", "/"), nil
}
