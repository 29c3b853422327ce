package localch

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
)

const engineArgument = "--clickhouse-engine"

// chDB listens only while a query of its own runs.
const serveForever = `SYSTEM START LISTEN TCP;
SELECT sleepEachRow(1) FROM system.numbers SETTINGS max_block_size = 1 FORMAT Null`

// process is one run of the engine.
type process struct {
	command *exec.Cmd
	ended   chan struct{}
	cause   error // set once ended is closed
}

// startProcess returns once the engine answers.
func startProcess(ctx context.Context, dir string, a access) (*process, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	library, err := libraryPath()
	if err != nil {
		return nil, err
	}
	command := exec.Command(self, engineArgument, library,
		"--path="+filepath.Join(dir, "data"), "--config-file="+filepath.Join(dir, "config.xml"),
		"--listen_host=127.0.0.1", "--tcp_port="+strconv.Itoa(a.Port), "--multiquery", "--query="+serveForever)
	command.Dir = dir
	command.SysProcAttr = ownGroup()
	var output tail
	command.Stderr = &output
	if _, err := command.StdinPipe(); err != nil { // closed by Wait, or by this process's end
		return nil, err
	}
	if err := command.Start(); err != nil {
		return nil, err
	}
	p := &process{command: command, ended: make(chan struct{})}
	go func() {
		_ = command.Wait()
		p.cause = fmt.Errorf("%s: %s", command.ProcessState, strings.TrimSpace(string(output)))
		close(p.ended)
	}()
	for {
		if execute(ctx, a.daemonDSN(), "CREATE DATABASE IF NOT EXISTS cepd") == nil {
			return p, nil
		}
		select {
		case <-p.ended:
			return nil, p.cause
		case <-ctx.Done():
			p.kill()
			return nil, ctx.Err()
		case <-time.After(pollInterval):
		}
	}
}

func (p *process) kill() {
	_ = p.command.Process.Kill()
	<-p.ended
}

// execute runs a statement on a connection of its own, outside any database.
func execute(ctx context.Context, dsn, statement string) error {
	options, err := clickhouse.ParseDSN(dsn)
	if err != nil {
		return err
	}
	options.Auth.Database, options.DialTimeout = "", 5*time.Second
	conn, err := clickhouse.Open(options)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	return conn.Exec(ctx, statement)
}

// tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	*t = append(*t, p...)
	*t = (*t)[max(0, len(*t)-4096):]
	return len(p), nil
}
