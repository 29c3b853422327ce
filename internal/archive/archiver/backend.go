// Package archiver joins the journal to the log, and inserts the rows into ClickHouse.
package archiver

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/cepd/cepd/internal/archive/localch"
	"github.com/cepd/cepd/internal/health/metrics"
	"github.com/cepd/cepd/internal/health/trouble"
	"github.com/cepd/cepd/internal/log/retry"
	"github.com/cepd/cepd/sink"
)

// The targets that are no DSN.
const (
	Local = "local"
	None  = "none"
)

// State says whether rows are being archived.
type State string

// The states.
const (
	Off          State = "off"
	NotInstalled State = "not installed"
	Starting     State = "starting"
	Up           State = "up"
	Down         State = "down"
)

const (
	probeEvery   = 2 * time.Second
	probeTimeout = 10 * time.Second
	expireEvery  = time.Hour
)

// Backend is the daemon's ClickHouse, which may be away or not yet installed.
type Backend struct {
	Target    string // a DSN, Local or None
	DataDir   string
	Retention sink.Retention
	Log       *slog.Logger
	Metrics   *metrics.Metrics
	Board     *trouble.Board

	state   atomic.Pointer[State]
	failing atomic.Int32 // lanes whose insert has failed
	archive *sink.Archive
	opened  chan struct{}
}

// Init checks the target. It must be called first.
func (b *Backend) Init() (err error) {
	b.opened = make(chan struct{})
	switch {
	case b.Target == None:
		b.setState(Off)
	case b.Target == Local && !localch.Installed():
		b.setState(NotInstalled)
	case b.Target == Local:
		b.setState(Starting)
	default:
		b.setState(Starting)
		if b.archive, err = sink.Open(b.Target); err == nil {
			close(b.opened)
		}
	}
	return err
}

func (b *Backend) setState(state State) {
	b.state.Store(&state)
	up := 0.0
	if state == Up {
		up = 1
	}
	b.Metrics.ArchiveUp.Set(up)
}

// State says how the archive is.
func (b *Backend) State() State { return *b.state.Load() }

// Expected reports whether there is an archive for the log to wait for.
func (b *Backend) Expected() bool { return b.State() != Off && b.State() != NotInstalled }

// Archive returns the archive, or nil while there is none.
func (b *Backend) Archive() *sink.Archive {
	select {
	case <-b.opened:
		return b.archive
	default:
		return nil
	}
}

// Run keeps the local ClickHouse running, watches the archive and expires its rows, until ctx ends.
func (b *Backend) Run(ctx context.Context) {
	if b.Target == None {
		return
	}
	if b.Target == Local {
		server, err := b.startLocal(ctx)
		if err != nil {
			return
		}
		defer func() { _ = server.Close() }()
	}
	defer func() { _ = b.archive.Close() }()
	var expired time.Time
	for ok := true; ok; ok = retry.Sleep(ctx, probeEvery) {
		if err := b.probe(ctx); err == nil && time.Since(expired) > expireEvery {
			expired = time.Now()
			if err := b.archive.Expire(ctx, expired, b.Retention); ctx.Err() == nil {
				b.Board.Report("deleting old rows from the archive", err)
			}
		}
	}
}

func (b *Backend) startLocal(ctx context.Context) (server *localch.Server, err error) {
	if b.State() == NotInstalled {
		b.Log.Warn("nothing is archived yet: events wait in JetStream while there is room; " + localch.InstallHint)
		for !localch.Installed() {
			if !retry.Sleep(ctx, probeEvery) {
				return nil, ctx.Err()
			}
		}
		b.setState(Starting)
	}
	err = retry.Do(ctx, b.Board.Reporter("ClickHouse"), func() (err error) {
		if server, err = localch.Start(ctx, b.DataDir, b.Log); err != nil {
			b.setState(Down)
			return err
		}
		if b.archive, err = sink.Open(server.DSN()); err != nil {
			return errors.Join(err, server.Close())
		}
		return nil
	})
	if err == nil {
		close(b.opened)
	}
	return server, err
}

func (b *Backend) probe(ctx context.Context) error {
	request, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	err := b.archive.Migrate(request)
	if err == nil {
		err = b.archive.Ping(request)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	b.Board.Report("ClickHouse", err)
	if err != nil || b.failing.Load() > 0 {
		b.setState(Down)
	} else {
		b.setState(Up)
	}
	return err
}
