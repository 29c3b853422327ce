// Package localch runs ClickHouse's embedded build, chDB, as a child process
// that listens on loopback, and installs it.
package localch

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
)

const (
	folder       = "clickhouse" // inside the data folder
	ownerLock    = "owner.lock"
	pollInterval = 25 * time.Millisecond
	restartDelay = 500 * time.Millisecond
)

// Server is a running ClickHouse. It is restarted if it dies, on the same
// port, and ends with this process even if Close is never called.
type Server struct {
	dir     string
	access  access
	lock    *flock.Flock
	current atomic.Pointer[process]
	stop    context.CancelFunc
	stopped chan struct{}
}

// Start runs the ClickHouse of a data folder and waits until it answers. While
// another process has it open, as an audit may, Start waits. The context bounds only the start.
func Start(ctx context.Context, dataDir string, log *slog.Logger) (*Server, error) {
	dir, err := filepath.Abs(filepath.Join(dataDir, folder))
	if err != nil {
		return nil, err
	}
	if !Installed() {
		return nil, ErrNotInstalled
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, ownerLock))
	locked, err := lock.TryLock()
	if err == nil && !locked {
		log.Info("waiting for another process to close the local ClickHouse", "folder", dir)
		_, err = lock.TryLockContext(ctx, pollInterval)
	}
	if err != nil {
		return nil, fmt.Errorf("lock %s: %w", dir, err)
	}
	return startLocked(ctx, dir, lock, log)
}

// startLocked takes over the lock, and releases it if it fails.
func startLocked(ctx context.Context, dir string, lock *flock.Flock, log *slog.Logger) (*Server, error) {
	s := &Server{dir: dir, lock: lock, stopped: make(chan struct{})}
	var err error
	// Another program may take the port first, or a killed daemon's engine may still be ending.
	for attempt := 1; ; attempt++ {
		if s.access, err = configure(dir); err == nil {
			err = s.launch(ctx)
		}
		if err == nil {
			break
		}
		if attempt == 3 || !pause(ctx, restartDelay) {
			return nil, errors.Join(fmt.Errorf("start the local ClickHouse in %s: %w", dir, err), lock.Unlock())
		}
	}
	ctx, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	go s.supervise(ctx, log)
	return s, nil
}

func (s *Server) launch(ctx context.Context) error {
	p, err := startProcess(ctx, s.dir, s.access)
	if err == nil {
		s.current.Store(p)
	}
	return err
}

func (s *Server) supervise(ctx context.Context, log *slog.Logger) {
	defer close(s.stopped)
	for {
		p := s.current.Load()
		select {
		case <-ctx.Done():
			p.kill()
			return
		case <-p.ended:
		}
		for err, delay := p.cause, restartDelay; err != nil; delay = min(2*delay, 15*time.Second) {
			if ctx.Err() == nil {
				log.Error("the local ClickHouse ended; starting it again", "error", err)
			}
			if !pause(ctx, delay) {
				return
			}
			err = s.launch(ctx)
		}
		log.Info("the local ClickHouse is back")
	}
}

// DSN reaches the archive as the daemon. It holds a password.
func (s *Server) DSN() string { return s.access.daemonDSN() }

// AuditorDSN reaches the archive as a user who can only read it.
func (s *Server) AuditorDSN() string { return s.access.auditorDSN() }

// PID is the process id of the engine, or of the last one while it restarts.
func (s *Server) PID() int { return s.current.Load().command.Process.Pid }

// Close ends the engine and waits for it.
func (s *Server) Close() error {
	s.stop()
	<-s.stopped
	return s.lock.Unlock()
}

// pause reports whether the time passed before the context ended.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
