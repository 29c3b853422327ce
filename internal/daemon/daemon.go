// Package daemon is `cepd serve`: it shares the log's lanes with other daemons,
// keeps the patterns in force, archives, and serves HTTP.
//
// It owns the clock and the goroutines around core, and may use log, archive,
// access and health. It knows nothing of operator, which builds on it.
package daemon

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/cepd/cepd/internal/access/creds"
	"github.com/cepd/cepd/internal/agent/prompt"
	"github.com/cepd/cepd/internal/archive/archiver"
	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/daemon/api"
	"github.com/cepd/cepd/internal/daemon/otlp"
	"github.com/cepd/cepd/internal/health/metrics"
	"github.com/cepd/cepd/internal/health/trouble"
	"github.com/cepd/cepd/internal/log/bus"
	"github.com/cepd/cepd/internal/log/lease"
	"github.com/cepd/cepd/internal/log/retry"
	"github.com/cepd/cepd/internal/log/store"
	"github.com/cepd/cepd/sink"
)

const (
	// How long a clean stop waits for HTTP requests, and then for the lanes and the archive.
	requestGrace = 2 * time.Second
	laneGrace    = 15 * time.Second
)

// Daemon is one `cepd serve`. Between Open and Run, it can be extended.
type Daemon struct {
	ID      string // unique among the daemons that share the log
	Flags   Flags
	Log     *slog.Logger
	Bus     *bus.Bus
	Store   *store.Store
	Metrics *metrics.Metrics
	Board   *trouble.Board // what it lists shows among the warnings of /readyz
	Gate    creds.Gate
	Mux     *http.ServeMux

	listener net.Listener
	scheme   string
	keeper   *lease.Keeper
	archive  *archiver.Backend
	configs  configs
	health   health
}

// Open loads the patterns, takes the ports and prepares the streams. The caller must call Close.
func Open(ctx context.Context, flags Flags, log *slog.Logger) (_ *Daemon, err error) {
	if err := flags.check(); err != nil {
		return nil, err
	}
	d := &Daemon{ID: newID(), Flags: flags, Log: log, Metrics: metrics.New(), Board: trouble.NewBoard(log), Mux: http.NewServeMux()}
	defer func() {
		if err != nil {
			d.Close()
		}
	}()
	if err := d.configs.load(flags.Patterns); err != nil {
		return nil, err
	}
	d.archive = &archiver.Backend{
		Target: cmp.Or(flags.ClickHouse, archiver.Local), DataDir: flags.Data, Log: log, Metrics: d.Metrics, Board: d.Board,
		Retention: sink.Retention{Days: int(flags.RetentionDays), QuarantineDays: int(flags.QuarantineRetentionDays)},
	}
	if err := d.archive.Init(); err != nil {
		return nil, err
	}
	if d.Bus, err = bus.Open(flags.Bus, flags.Data, log); errors.Is(err, nats.ErrNoServers) {
		return nil, fmt.Errorf("%w: start that server or, for the embedded one, leave out --nats and unset CEPD_NATS", err)
	} else if err != nil {
		return nil, err
	}
	if err := d.listen(ctx); err != nil {
		return nil, err
	}
	if _, err := d.readIdentities(); err != nil {
		return nil, err
	}
	if err := d.checkNewLog(ctx); err != nil {
		return nil, err
	}
	if d.Store, err = store.Open(ctx, d.Bus, flags.layout(), flags.Partitions); err != nil {
		return nil, err
	}
	if err := d.shareWork(ctx); err != nil {
		return nil, err
	}
	if err := d.route(); err != nil {
		return nil, err
	}
	return d, nil
}

// checkNewLog refuses patterns that the partitions could not run before a log
// is made, since some of the ways out are fixed with it.
func (d *Daemon) checkNewLog(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, retry.Request)
	defer cancel()
	if _, err := d.Bus.JS.Stream(ctx, bus.LogStream); !errors.Is(err, jetstream.ErrStreamNotFound) || d.Flags.Partitions < 2 {
		return nil
	}
	layout := bus.Layout{Buckets: d.Flags.Partitions, Key: cmp.Or(d.Flags.layout().Key, core.BySession)}
	return d.configs.sets.Validate(d.Flags.config(d.Patterns(), layout, d.Flags.Partitions))
}

var notInKey = regexp.MustCompile(`[^A-Za-z0-9-]`)

func newID() string {
	host, _ := os.Hostname()
	return fmt.Sprintf("%s-%d-%s", notInKey.ReplaceAllString(cmp.Or(host, "cepd"), "-"), os.Getpid(), strings.ToLower(rand.Text()[:6]))
}

func (d *Daemon) listen(ctx context.Context) (err error) {
	// Clients read the same variable, and may be given a URL.
	address := strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(d.Flags.HTTP, "http://"), "https://"), "/")
	secure, err := d.Flags.Bus.TLS()
	if err != nil {
		return err
	}
	if d.listener, err = new(net.ListenConfig).Listen(ctx, "tcp", address); err != nil {
		return fmt.Errorf("--http: %w", err)
	}
	if d.scheme = "http"; secure != nil {
		d.scheme, d.listener = "https", tls.NewListener(d.listener, secure)
	}
	d.Gate, err = d.Flags.Bus.Gate(d.Flags.Data, address, d.Log)
	return err
}

// URL is where HTTP listens.
func (d *Daemon) URL() string { return d.scheme + "://" + d.listener.Addr().String() }

func (d *Daemon) route() error {
	intake, err := api.New(d.Bus.Conn, d.Flags.CheckTimeout, d.Bus.Turns, &api.Pace{
		PerSecond: d.rateLimit,
		Refused:   func(events int) { d.Metrics.Limits.WithLabelValues(core.RateLimit).Add(float64(events)) },
	})
	if err != nil {
		return err
	}
	d.Mux.Handle("POST /v1/events", d.Gate.Agents(http.HandlerFunc(intake.Events)))
	d.Mux.Handle("POST /v1/check", d.Gate.Agents(http.HandlerFunc(intake.Check)))
	telemetry := &otlp.Receiver{
		JS: d.Bus.JS, Stream: d.Store.Telemetry, Intake: intake, Hold: d.Flags.OTLPHold, Metrics: d.Metrics, Report: d.Board.Reporter("OTLP"),
	}
	d.Mux.Handle("POST /v1/traces", d.Gate.Agents(http.HandlerFunc(telemetry.Traces)))
	d.Mux.Handle("POST /v1/logs", d.Gate.Agents(http.HandlerFunc(telemetry.Logs)))
	d.RunOnOne("otlp", telemetry.Release)
	prompts := d.Gate.Anyone(prompt.Handler(d.Patterns))
	d.Mux.Handle("GET /v1/prompt", prompts)
	d.Mux.Handle("POST /v1/prompt", prompts)
	if d.Flags.SharePolicy {
		d.Mux.Handle("GET /v1/policy", d.Gate.Agents(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			api.Reply(w, http.StatusOK, d.Settings())
		})))
	}
	d.Mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "ok") })
	d.Mux.HandleFunc("GET /readyz", d.serveReadiness)
	d.Metrics.WatchReadiness(func() bool { return d.Status().Ready })
	d.Mux.Handle("GET /metrics", promhttp.HandlerFor(d.Metrics.Registry, promhttp.HandlerOpts{}))
	return nil
}

// Run serves until ctx ends, and then hands its lanes over.
func (d *Daemon) Run(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if err := d.configure(ctx); err != nil {
		return err
	}
	if err := d.Bus.ServeResumes(ctx, d.Store.Streams); err != nil {
		return err
	}

	// Each stage stops before the one that it needs.
	var watchers, lanes, archive sync.WaitGroup
	archiving, stopArchive := context.WithCancel(context.WithoutCancel(ctx))
	defer stopArchive()
	archive.Go(func() { d.archive.Run(archiving) })
	judging, stopLanes := context.WithCancel(context.WithoutCancel(ctx))
	defer stopLanes()
	lanes.Go(func() { d.keeper.Run(judging, d.grace) })
	watchers.Go(func() { d.watchNATS(ctx) })
	watchers.Go(func() { d.watchFiles(ctx) })
	watchers.Go(func() { d.watchIdentities(ctx) })
	watchers.Go(func() { d.followConfigs(ctx) })

	server := &http.Server{
		Handler: d.Mux, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
		ErrorLog: slog.NewLogLogger(d.Log.Handler(), slog.LevelDebug),
	}
	served := make(chan error, 1)
	go func() { served <- server.Serve(d.listener) }()
	d.Log.Info("listening", "nats", d.Bus.URL(), "http", d.URL(), "data", d.Flags.Data,
		"archive", d.archive.State(), "partitions", d.Store.Partitions, "daemon", d.ID)

	var err error
	select {
	case err = <-served:
	case <-ctx.Done():
	}
	d.Log.Info("stopping")
	d.health.stopping.Store(true)
	stop()
	requests, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestGrace)
	defer cancel()
	if errors.Is(server.Shutdown(requests), context.DeadlineExceeded) {
		_ = server.Close()
	}
	watchers.Wait()
	stopLanes()
	lanes.Wait()
	stopArchive()
	archive.Wait()
	d.Log.Info("stopped")
	return err
}

// grace is none without NATS, as nothing can be handed over.
func (d *Daemon) grace() time.Duration {
	if !d.Bus.Conn.IsConnected() {
		return 0
	}
	return laneGrace
}

// Close gives up the ports and the data folder.
func (d *Daemon) Close() {
	if d.listener != nil {
		_ = d.listener.Close()
	}
	if d.Bus != nil {
		d.Bus.Close()
	}
}
