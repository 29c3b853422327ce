package mcpproxy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/cepd/cepd/internal/text/table"
)

// shutdownWait is how long a server gets after the host has finished, and a process again after SIGTERM.
const shutdownWait = 5 * time.Second

// Server is the way to an MCP server: a Command or a Remote.
type Server interface {
	// connect opens a connection of the proxy's own, which winds down once ctx ends.
	connect(ctx context.Context, p *proxy) (connection, error)
}

type connection interface {
	send(jsonrpc.Message)
	// receive gives the proxy the server's messages, until there are no more.
	receive() error
	// wait returns how the server ended.
	wait() error
}

// Command is a server on standard input and output: its program and arguments.
type Command []string

type process struct {
	writer
	proxy  *proxy
	output *io.PipeReader
	exited chan error
}

func (c Command) connect(ctx context.Context, p *proxy) (connection, error) {
	server := exec.Command(c[0], c[1:]...)
	input, err := server.StdinPipe()
	if err != nil {
		return nil, err
	}
	// Unlike StdoutPipe, this lets Wait return once a server has gone and left a child that holds its output.
	output, feed := io.Pipe()
	server.Stdout, server.Stderr, server.WaitDelay = feed, os.Stderr, shutdownWait
	if err := server.Start(); err != nil {
		return nil, fmt.Errorf("start the MCP server: %w", err)
	}
	running := &process{writer: writer{to: input}, proxy: p, output: output, exited: make(chan error, 1)}
	go func() {
		running.exited <- server.Wait()
		feed.Close()
	}()
	context.AfterFunc(ctx, func() {
		input.Close()
		// Signals to a process that has been waited for are refused by package os.
		time.AfterFunc(shutdownWait, func() { _ = server.Process.Signal(syscall.SIGTERM) })
		time.AfterFunc(2*shutdownWait, func() { _ = server.Process.Kill() })
	})
	return running, nil
}

func (s *process) receive() error {
	defer s.output.Close()
	return readMessages(s.output, s.proxy.fromServer, func(line []byte, _ error) {
		s.proxy.Logger.Warn("the server wrote a line that is no MCP message", "line", table.Clip(string(line), 500))
	})
}

func (s *process) wait() error {
	if err := <-s.exited; !errors.Is(err, exec.ErrWaitDelay) {
		return err
	}
	return nil
}
