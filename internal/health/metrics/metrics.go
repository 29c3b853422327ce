// Package metrics declares what the daemon reports to Prometheus.
package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// Metrics are one daemon's.
type Metrics struct {
	Registry *prometheus.Registry

	Checks                                                   *prometheus.CounterVec
	Events, Matches, MatchErrors, Verdicts, Commands, Limits *prometheus.CounterVec
	CheckSeconds, TurnSeconds                                prometheus.Histogram

	PatternEvents, PatternSeconds *prometheus.CounterVec
	UnseenTargets                 prometheus.Counter

	Reviews, ReviewTokens *prometheus.CounterVec
	ReviewSeconds         prometheus.Histogram

	Position, Pending, StateBytes, Keys *prometheus.GaugeVec
	Gaps                                prometheus.Counter
	Snapshots                           *prometheus.CounterVec

	Reloads            *prometheus.CounterVec
	ReloadOK, Patterns prometheus.Gauge

	StreamBytes, StreamLimit *prometheus.GaugeVec

	OTLPRecords, OTLPEvents *prometheus.CounterVec

	ArchiveUp                          prometheus.Gauge
	ArchivePosition                    *prometheus.GaugeVec
	ArchivedRows, ArchiveErrors, Trims prometheus.Counter
	ArchiveGaps                        *prometheus.CounterVec
}

// New registers the metrics, with Go's and the process's own.
func New() *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(registry)
	counters := func(name, help string, labels ...string) *prometheus.CounterVec {
		return with.NewCounterVec(prometheus.CounterOpts{Namespace: "cepd", Name: name, Help: help}, labels)
	}
	gauges := func(name, help string, labels ...string) *prometheus.GaugeVec {
		return with.NewGaugeVec(prometheus.GaugeOpts{Namespace: "cepd", Name: name, Help: help}, labels)
	}
	m := &Metrics{
		Registry:       registry,
		Events:         counters("events_total", "Events judged, by what became of them.", "status"),
		Matches:        counters("matches_total", "Matches.", "pattern", "action", "mode"),
		MatchErrors:    counters("match_errors_total", "Matches that report an error.", "pattern"),
		Verdicts:       counters("verdicts_total", "Verdicts on checks.", "action"),
		Checks:         counters("checks_total", "Valid checks that are no retries: all, those sent to a person, and those refused in the end.", "count"),
		Commands:       counters("commands_total", "Commands to agents.", "action"),
		Limits:         counters("limits_reached_total", "Times that a limit of the engine was reached.", "limit"),
		PatternEvents:  counters("pattern_events_total", "Events that a pattern was tried on, estimated from a sample.", "pattern"),
		PatternSeconds: counters("pattern_seconds_total", "Time that a pattern took to look for matches, likewise.", "pattern"),
		UnseenTargets:  counters("unseen_targets_total", "Names in a tool's targets that its calls did not have.").WithLabelValues(),
		CheckSeconds: with.NewHistogram(prometheus.HistogramOpts{
			Namespace: "cepd", Name: "check_seconds", Help: "Time from a check entering the log to its verdict.",
			Buckets: prometheus.ExponentialBuckets(50e-6, 2, 18),
		}),
		TurnSeconds: with.NewHistogram(prometheus.HistogramOpts{
			Namespace: "cepd", Name: "turn_wait_seconds", Help: "Time that an event waited to enter the log, if it had to.",
			Buckets: prometheus.ExponentialBuckets(1e-3, 4, 8),
		}),

		Reviews:      counters("reviews_total", "Reviews that were cleared, referred to a person, or failed.", "state"),
		ReviewTokens: counters("review_tokens_total", "Tokens of prompts and answers, as the reviewer's server counts them.", "kind"),
		ReviewSeconds: with.NewHistogram(prometheus.HistogramOpts{
			Namespace: "cepd", Name: "review_seconds", Help: "Time that a review took, waiting included.",
			Buckets: prometheus.ExponentialBuckets(0.125, 2, 10),
		}),

		Position:   gauges("lane_position", "How far in the log a lane of this daemon has judged.", "lane"),
		Pending:    gauges("lane_pending_records", "Records that wait for a lane of this daemon.", "lane"),
		StateBytes: gauges("lane_state_bytes", "Logical size of what a lane remembers.", "lane"),
		Keys:       gauges("lane_keys", "Sessions and other keys that a lane remembers.", "lane"),
		Gaps:       counters("log_gaps_total", "Times that records were missing from the log.").WithLabelValues(),
		Snapshots:  counters("snapshots_total", "Snapshots saved, failed to save, or found damaged.", "result"),

		Reloads:  counters("reloads_total", "Attempts to reload the patterns.", "result"),
		ReloadOK: gauges("last_reload_successful", "0 while the pattern files are not those in force, for an error.").WithLabelValues(),
		Patterns: gauges("patterns", "Patterns in force.").WithLabelValues(),

		StreamBytes: gauges("stream_bytes", "Size of each stream.", "stream"),
		StreamLimit: gauges("stream_limit_bytes", "The most that each stream holds.", "stream"),

		OTLPRecords: counters("otlp_records_total", "Spans and log records that were read, ignored or rejected.", "status"),
		OTLPEvents:  counters("otlp_events_total", "Their events that were reported, reported late, or repeated.", "result"),

		ArchiveUp:       gauges("archive_up", "1 while ClickHouse takes rows.").WithLabelValues(),
		ArchivePosition: gauges("archive_position", "How far in the log a lane of this daemon is archived.", "lane"),
		ArchivedRows:    counters("archived_rows_total", "Rows that ClickHouse acknowledged.").WithLabelValues(),
		ArchiveErrors:   counters("archive_errors_total", "Inserts that failed.").WithLabelValues(),
		ArchiveGaps:     counters("archive_gaps_total", "Stretches that the journal or the log lacked when they were archived.", "result"),
		Trims:           counters("unarchived_trims_total", "Times that the log or journal was trimmed of what was not archived.").WithLabelValues(),
	}
	for _, result := range []string{"ok", "failed"} {
		m.Reloads.WithLabelValues(result)
	}
	for _, result := range []string{"saved", "failed", "damaged"} {
		m.Snapshots.WithLabelValues(result)
	}
	for _, result := range []string{"rebuilt", "partial", "lost"} {
		m.ArchiveGaps.WithLabelValues(result)
	}
	for _, status := range []string{"accepted", "refused", "retry", "invalid"} {
		m.Events.WithLabelValues(status)
	}
	return m
}

// WatchReadiness reports whatever ready says when the metrics are read.
func (m *Metrics) WatchReadiness(ready func() bool) {
	m.Registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{Namespace: "cepd", Name: "ready", Help: "1 while /readyz answers 200."}, func() float64 {
		if ready() {
			return 1
		}
		return 0
	}))
}
