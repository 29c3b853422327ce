package localch

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"

	"github.com/ebitengine/purego"
)

// engineArgument makes a program that imports this package become the engine.
// Being in init, it serves cepd and test binaries alike.
const engineArgument = "--clickhouse-engine"

func init() {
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
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		if self, err := os.FindProcess(os.Getpid()); err == nil {
			_ = self.Kill()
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
