// Package operator is the daemon's side for a security team: the operator API,
// the ledger's upkeep, and alerts. Its folders hold the console, proposals and
// the API's client.
//
// It lies on top, and may use every other folder but agent and testkit. It
// changes a running engine only by adding records to the log.
package operator

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/cepd/cepd/internal/daemon"
	"github.com/cepd/cepd/internal/log/retry"
	"github.com/cepd/cepd/internal/operator/alert"
	"github.com/cepd/cepd/internal/operator/ledger"
	"github.com/cepd/cepd/internal/operator/proposals"
	"github.com/cepd/cepd/internal/operator/signin"
)

// Flags are this part's options of `cepd serve`, for kong.
type Flags struct {
	Alerts string       `placeholder:"FILE" help:"A YAML file of webhooks to tell of matches."`
	SignIn signin.Flags `embed:"" group:"Sign-in"`
}

// Server is one daemon's.
type Server struct {
	daemon   *daemon.Daemon
	ledger   *ledger.Ledger
	desk     *proposals.Desk
	senders  []*alert.Sender
	provider *signin.Provider // nil without sign-in
	activity activity
	stopping context.Context
	started  time.Time

	inForce    atomic.Pointer[daemon.InForce]
	configured chan struct{}
	suspended  atomic.Pointer[map[int]string]

	// Drafts and backtests share the cores with the engine, so each kind runs one at a time.
	drafting, agentDrafting, backtesting *semaphore.Weighted
	agentRates                           sync.Map // by name, *rate.Limiter
}

// Attach reads the ledger and mounts the API. Call it before the daemon runs, and then Run.
func Attach(ctx context.Context, d *daemon.Daemon, flags Flags) (*Server, error) {
	s := &Server{
		daemon: d, stopping: ctx, started: time.Now().UTC(),
		ledger: &ledger.Ledger{JS: d.Bus.JS, Replicas: d.Store.Replicas}, configured: make(chan struct{}, 1),
		drafting: semaphore.NewWeighted(1), agentDrafting: semaphore.NewWeighted(1), backtesting: semaphore.NewWeighted(1),
	}
	s.desk = &proposals.Desk{Ledger: s.ledger, Files: d.Files, Validate: d.Validate}
	s.suspended.Store(new(map[int]string))
	provider, err := signin.New(flags.SignIn)
	if err != nil {
		return nil, err
	}
	s.provider = provider
	err = retry.Do(ctx, d.Board.Reporter("reading the ledger"), func() error {
		_, err := s.ledger.Read(ctx)
		if errors.Is(err, ledger.ErrNewer) {
			return retry.Final(err)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if flags.Alerts != "" {
		if err := s.startAlerts(ctx, flags.Alerts); err != nil {
			return nil, fmt.Errorf("--alerts: %w", err)
		}
	}
	d.Manage(daemon.Managed{Sources: s.layers, Without: proposals.Files})
	d.OnConfig(func(c daemon.InForce) {
		s.inForce.Store(&c)
		select {
		case s.configured <- struct{}{}:
		default:
		}
	})
	s.route()
	return s, nil
}

func (s *Server) startAlerts(ctx context.Context, file string) error {
	webhooks, err := alert.Load(file)
	for _, webhook := range webhooks {
		sender := &alert.Sender{Webhook: webhook, Store: s.daemon.Store, Report: s.daemon.Board.Reporter("the webhook " + webhook.Name)}
		// This fixes where a new webhook begins, before anything is judged. A failure is met again in Run.
		_, _ = sender.Status(ctx)
		s.senders = append(s.senders, sender)
		s.daemon.RunOnOne("alerts-"+webhook.Name, func(ctx context.Context) {
			s.daemon.Log.Info("sending alerts", "webhook", webhook.Name, "format", webhook.Format, "severity", webhook.Severity)
			sender.Run(ctx)
		})
	}
	return err
}

// Run runs the daemon, and beside it the upkeep.
func (s *Server) Run(ctx context.Context) error {
	var upkeep sync.WaitGroup
	defer upkeep.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	for _, job := range []func(context.Context){s.enterEdits, s.followLedger, s.copyLedger, s.copyVersions, s.enterTokens, s.sampleActivity} {
		upkeep.Go(func() { job(ctx) })
	}
	return s.daemon.Run(ctx)
}

// untilStopped bounds a long request, which must not hold up the daemon's stop.
func (s *Server) untilStopped(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	forget := context.AfterFunc(s.stopping, cancel)
	return ctx, func() { forget(); cancel() }
}
