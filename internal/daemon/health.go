package daemon

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/cepd/cepd/internal/archive/archiver"
	"github.com/cepd/cepd/internal/daemon/api"
	"github.com/cepd/cepd/internal/log/lease"
	"github.com/cepd/cepd/internal/log/retry"
	"github.com/cepd/cepd/internal/log/store"
	"github.com/cepd/cepd/schemas"
)

const (
	probeEvery = 500 * time.Millisecond
	// The embedded server is started afresh once the disk has this much room, and at most so often.
	restartRoom  = 8 << 20
	restartEvery = 5 * time.Second
)

type health struct {
	probed    atomic.Pointer[error]
	gap       atomic.Pointer[string]
	badFiles  atomic.Bool
	stopping  atomic.Bool
	restarted time.Time
	first     uint64 // where the log began when it was last known to hold the configuration
}

// Status is the body of /readyz.
type Status struct {
	// Ready says that an event sent through this daemon now is stored and judged promptly.
	Ready    bool                    `json:"ready"`
	Problems []string                `json:"problems,omitempty"` // why it is not
	Warnings []string                `json:"warnings,omitempty"` // what is wrong besides
	Archive  archiver.State          `json:"archive"`
	Daemon   string                  `json:"daemon"`
	Daemons  []string                `json:"daemons"`
	Lanes    map[string]lease.Holder `json:"lanes"`
}

// Status says how this daemon and the lanes are.
func (d *Daemon) Status() Status {
	s := Status{Archive: d.archive.State(), Daemon: d.ID, Daemons: d.keeper.Members(), Lanes: map[string]lease.Holder{}, Warnings: d.Board.List()}
	switch probed := d.health.probed.Load(); {
	case d.health.stopping.Load():
		s.Problems = append(s.Problems, "stopping")
	case !d.Bus.Conn.IsConnected():
		s.Problems = append(s.Problems, errDisconnected.Error())
	case probed == nil:
		s.Problems = append(s.Problems, "starting")
	case *probed != nil:
		s.Problems = append(s.Problems, (*probed).Error())
	}
	for _, l := range d.Store.Lanes() {
		holder, held := d.keeper.Holder(laneTask(l.Name))
		if !held {
			holder = lease.Holder{Problem: "no daemon runs it"}
		}
		if s.Lanes[l.Name] = holder; holder.Problem != "" {
			s.Problems = append(s.Problems, "lane "+l.Name+": "+holder.Problem)
		}
	}
	if gap := d.health.gap.Load(); gap != nil {
		s.Warnings = append(s.Warnings, "gap in the log: "+*gap)
	}
	if d.health.badFiles.Load() {
		s.Warnings = append(s.Warnings, "the pattern files have errors, so older patterns are in force: see the daemon's log")
	}
	if d.archive.Target == archiver.Local && len(s.Daemons) > 1 {
		s.Warnings = append(s.Warnings, "a local archive holds only this daemon's lanes: give all daemons the same --clickhouse DSN")
	}
	s.Ready = len(s.Problems) == 0
	return s
}

// serveReadiness stays 200 while only the archive is away, or a load balancer
// would take a working guard from its agents. With ?strict, a warning is enough for 503.
func (d *Daemon) serveReadiness(w http.ResponseWriter, r *http.Request) {
	status, code := d.Status(), http.StatusOK
	flawless := len(status.Warnings) == 0 && (status.Archive == archiver.Up || status.Archive == archiver.Off)
	if !status.Ready || r.URL.Query().Has("strict") && !flawless {
		code = http.StatusServiceUnavailable
	}
	api.Reply(w, code, status)
}

var errDisconnected = errors.New("not connected to NATS")

// watchNATS finds out whether the streams take messages, and mends what it can.
func (d *Daemon) watchNATS(ctx context.Context) {
	for ok := true; ok; ok = retry.Sleep(ctx, probeEvery) {
		err := d.probe(ctx)
		if ctx.Err() != nil {
			return
		}
		d.health.probed.Store(&err)
		d.Board.Report("NATS", err)
		if errors.Is(err, store.ErrOtherLog) || errors.Is(err, jetstream.ErrStreamNotFound) {
			d.repair(ctx)
		}
	}
}

func (d *Daemon) probe(ctx context.Context) error {
	if err := d.Bus.EmbeddedHealth(); err != nil {
		d.health.probed.Store(&err)
		return errors.Join(err, d.restartEmbedded())
	}
	if !d.Bus.Conn.IsConnected() {
		return errDisconnected
	}
	ctx, cancel := context.WithTimeout(ctx, retry.Request)
	defer cancel()
	state, err := d.Store.Bounds(ctx, *d.configs.logID.Load(), 0)
	if err != nil {
		return err
	}
	if err := d.keepConfig(ctx, state.FirstSeq); err != nil {
		return err
	}
	var full error
	for name, stream := range map[string]jetstream.Stream{"log": d.Store.Log, "journal": d.Store.Journal, "outputs": d.Store.Outputs} {
		info, err := store.LeaderInfo(ctx, stream)
		if err != nil {
			return fmt.Errorf("the %s: %w", name, err)
		}
		used, limit := int64(info.State.Bytes), info.Config.MaxBytes
		d.Metrics.StreamBytes.WithLabelValues(name).Set(float64(used))
		d.Metrics.StreamLimit.WithLabelValues(name).Set(float64(limit))
		if info.Config.Discard == jetstream.DiscardNew && limit > 0 && limit-used < min(schemas.MaxEventBytes, limit/20) {
			full = fmt.Errorf("the %s is full of what is not yet judged and archived, so it refuses more", name)
		}
	}
	return full
}

// keepConfig records the configuration again if a purge by hand has taken it.
func (d *Daemon) keepConfig(ctx context.Context, first uint64) error {
	inForce := d.configs.inForce.Load()
	if inForce == nil || first <= inForce.Position || first == d.health.first {
		return nil
	}
	latest, _, err := d.Store.LatestConfig(ctx)
	if errors.Is(err, store.ErrNoConfig) || err == nil && latest.Position < inForce.Position {
		_, err = d.Reconfigure(ctx, Change{Reason: "the log was purged by hand"})
	}
	if err == nil {
		d.health.first = first
	}
	return err
}

// repair makes the streams again after the server has lost them, and records the patterns in the new log.
func (d *Daemon) repair(ctx context.Context) {
	before := d.Store.LogID()
	ctx, cancel := context.WithTimeout(ctx, 10*retry.Request)
	defer cancel()
	err := d.Store.Repair(ctx)
	if d.Store.LogID() != before {
		description := "NATS has lost the log and a new one was made: windows, budgets and quarantines start afresh"
		d.Log.Error("GAP IN THE LOG: " + description)
		d.Metrics.Gaps.Inc()
		d.health.gap.Store(&description)
	}
	if err == nil {
		err = d.recordFiles(ctx, d.configs.ownFiles(), Change{Reason: "the streams were made again"})
	}
	d.Board.Report("making the streams again", err)
}

// restartEmbedded is the only way on after a failed write, which stops a stream for good.
func (d *Daemon) restartEmbedded() error {
	if time.Since(d.health.restarted) < restartEvery {
		return nil
	}
	probe := filepath.Join(d.Flags.Data, "room")
	err := os.WriteFile(probe, make([]byte, restartRoom), 0o600)
	if _ = os.Remove(probe); err != nil {
		return fmt.Errorf("waiting for room on the disk: %w", err)
	}
	d.Log.Warn("starting the embedded NATS server afresh")
	d.health.restarted = time.Now()
	return d.Bus.RestartEmbedded()
}
