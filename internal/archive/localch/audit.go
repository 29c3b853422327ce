package localch

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// Audit returns a read-only DSN for the archive in a data folder. It uses the
// daemon's ClickHouse if one runs, and otherwise runs its own until release is called.
func Audit(ctx context.Context, dataDir string) (dsn string, release func(), err error) {
	dir, err := filepath.Abs(filepath.Join(dataDir, folder))
	if err != nil {
		return "", nil, err
	}
	if _, err := os.Stat(dir); os.IsNotExist(err) {
		return "", nil, noArchive(dataDir)
	}
	// Audits without a daemon take turns, so that none ends an engine that another is using.
	turn := flock.New(filepath.Join(dir, "audit.lock"))
	if _, err := turn.TryLockContext(ctx, pollInterval); err != nil {
		return "", nil, err
	}
	dsn, server, err := reach(ctx, dir)
	if server == nil {
		_ = turn.Unlock()
		return dsn, func() {}, err
	}
	return dsn, func() { _ = server.Close(); _ = turn.Unlock() }, nil
}

// Writable is Audit with the daemon's DSN.
func Writable(ctx context.Context, dataDir string) (dsn string, release func(), err error) {
	if _, release, err = Audit(ctx, dataDir); err != nil {
		return "", nil, err
	}
	a, err := readAccess(filepath.Join(dataDir, folder))
	if err != nil {
		release()
		return "", nil, err
	}
	return a.daemonDSN(), release, nil
}

// reach returns a server only if it had to start one.
func reach(ctx context.Context, dir string) (string, *Server, error) {
	for deadline := time.Now().Add(time.Minute); ; {
		lock := flock.New(filepath.Join(dir, ownerLock))
		locked, err := lock.TryLock()
		switch {
		case err != nil:
			return "", nil, err
		case locked && !Installed():
			_ = lock.Unlock()
			return "", nil, ErrNotInstalled
		case locked:
			server, err := startLocked(ctx, dir, lock, slog.New(slog.DiscardHandler))
			if err != nil {
				return "", nil, err
			}
			return server.AuditorDSN(), server, nil
		}
		a, err := readAccess(dir)
		if err == nil {
			err = execute(ctx, a.auditorDSN(), "USE cepd")
		}
		if err == nil {
			return a.auditorDSN(), nil, nil
		}
		if time.Now().After(deadline) || !pause(ctx, pollInterval) {
			return "", nil, fmt.Errorf("a daemon holds %s, but its ClickHouse does not answer: %w", dir, err)
		}
	}
}

// AuditorDSN returns the read-only DSN that answers while the folder's daemon runs.
func AuditorDSN(dataDir string) (string, error) {
	a, err := readAccess(filepath.Join(dataDir, folder))
	if os.IsNotExist(err) {
		err = noArchive(dataDir)
	}
	if err != nil {
		return "", err
	}
	return a.auditorDSN(), nil
}

func noArchive(dataDir string) error {
	if !Installed() {
		return fmt.Errorf("%s holds no archive, and %w", dataDir, ErrNotInstalled)
	}
	return fmt.Errorf("%s holds no archive: name the daemon's folder with --data, or a ClickHouse server with --clickhouse", dataDir)
}
