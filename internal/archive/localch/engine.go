//go:build unix

package localch

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"syscall"
	"time"

	"github.com/creack/pty"
	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

// ownGroup keeps Ctrl-C from the engine, since the daemon still has rows to write.
func ownGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

// BecomeEngineIfAsked runs ClickHouse, and never returns, in a process that Start began.
// Start runs the program's own binary again, so its main or TestMain must call this first.
func BecomeEngineIfAsked() {
	if len(os.Args) > 2 && os.Args[1] == engineArgument {
		fmt.Fprintln(os.Stderr, runEngine(os.Args[2], os.Args[3:]))
		os.Exit(1)
	}
}

// queryResult mirrors chDB's local_result_v2.
type queryResult struct {
	_     [6]uint64
	error *[1 << 16]byte
}

// runEngine returns only if ClickHouse fails.
func runEngine(library string, arguments []string) error {
	// The parent holds the other end of standard input, so this ends however the
	// parent does. Nothing needs saving: ClickHouse commits each part atomically.
	parent, err := unix.Dup(0)
	if err != nil {
		return err
	}
	go func() {
		_, _ = io.Copy(io.Discard, os.NewFile(uintptr(parent), "parent"))
		_ = unix.Kill(os.Getpid(), unix.SIGKILL)
	}()

	// Unless it is interactive, on a terminal, this release aborts when a client sends
	// a wrong password or a stray packet: github.com/ClickHouse/ClickHouse/issues/115666.
	keyboard, terminal, err := pty.Open()
	if err == nil {
		err = unix.Dup2(int(terminal.Fd()), 0)
	}
	if err != nil {
		return fmt.Errorf("open a pseudo-terminal: %w", err)
	}
	defer func() { _, _ = keyboard.Close(), terminal.Close() }()
	arguments = append(arguments, "--interactive", "--progress=off", "--progress-table=off", "--echo=0",
		"--disable_suggestion", "--history_file="+os.DevNull)
	// If its query fails, it shows a prompt, discarding earlier keys. Ctrl-D ends it there.
	go func() {
		for range time.Tick(time.Second / 4) {
			_, _ = keyboard.WriteString("\x04")
		}
	}()

	handle, err := purego.Dlopen(library, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return err
	}
	var handleSignals func(enabled int32)
	var query func(argc int32, argv **byte) *queryResult
	purego.RegisterLibFunc(&handleSignals, handle, "chdb_set_signal_handlers_enabled")
	purego.RegisterLibFunc(&query, handle, "query_stable_v2")
	handleSignals(0) // they are the Go runtime's

	argv := []*byte{}
	for _, argument := range append([]string{"clickhouse"}, arguments...) {
		argv = append(argv, &append([]byte(argument), 0)[0])
	}
	argv = append(argv, nil)
	result := query(int32(len(argv)-1), &argv[0])
	runtime.KeepAlive(argv)
	if result == nil || result.error == nil {
		return errors.New("ClickHouse stopped")
	}
	length := 0
	for length < len(result.error) && result.error[length] != 0 {
		length++
	}
	return errors.New(string(result.error[:length]))
}
