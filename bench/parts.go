package main

import (
	"cmp"
	"slices"

	"github.com/cepd/cepd/bench/workload"
	"github.com/cepd/cepd/internal/core"
)

// Sizes at scale 1.
const (
	streamEvents = 300_000
	liveSessions = 100_000
	decisions    = 10_000
	scaledEvents = 200_000
)

func (b *bench) stream() {
	for i, generate := range workload.Stream(b.Seed, b.scaled(streamEvents)) {
		if !slices.Contains(b.Workloads, string(rune('a'+i))) {
			continue
		}
		w := generate()
		rate := func(p pass) float64 { return float64(len(w.Events)) / p.CPU.Seconds() }
		peers := b.jvmFigures(w, b.Passes, rate)
		slices.Reverse(peers)
		if ours, err := b.cepd().best(w, b.Passes); b.report.ok(err) {
			b.report.compare("Events per CPU-second, "+w.Name, "%.0f", target{atLeast: 2}, rate(ours), peers...)
		}
	}
}

func (b *bench) memory() {
	sessions := b.scaled(liveSessions)
	w := workload.Live(b.Seed, sessions)
	peers := b.jvmFigures(w, 1, megabytes)
	if ours, err := b.cepd().best(w, 1); b.report.ok(err) {
		what := grouped.Sprintf("Memory for %d live sessions", sessions)
		b.report.compare(what, "%.1f MB", target{atMost: 1.0 / 3}, megabytes(ours), peers...)
	}
}

func megabytes(p pass) float64 { return float64(p.LiveBytes) / 1e6 }

// jvmFigures returns the figures of the peers that found the right matches, lowest first.
func (b *bench) jvmFigures(w workload.Workload, passes int, value func(pass) float64) []figure {
	var figures []figure
	peers := []struct{ name, flag, engine string }{
		{"Drools", "drools", "drools"}, {"Flink CEP", "flink", "flink"}, {"Flink with windows", "flink", "flink-window"},
	}
	counts := slices.ContainsFunc(w.Rules, func(rule workload.Rule) bool { return rule.Shape == workload.Count })
	for _, peer := range peers {
		if !b.wants(peer.flag) || peer.engine == "flink-window" && !counts {
			continue
		}
		if best, err := b.jvm(peer.name, peer.engine).best(w, passes); b.report.ok(err) {
			figures = append(figures, figure{peer.name, value(best)})
		}
	}
	slices.SortFunc(figures, func(x, y figure) int { return cmp.Compare(x.value, y.value) })
	return figures
}

func (b *bench) decision() {
	const depth = 200
	w := workload.History(b.Seed, b.scaled(decisions), depth)
	rate := func(p pass) float64 { return float64(len(w.Events)-w.Lead) / p.CPU.Seconds() }
	var peers []figure
	if b.wants("opa") {
		if best, err := opa(depth).best(w, b.Passes); b.report.ok(err) {
			peers = append(peers, figure{"OPA, which rescans the history,", rate(best)})
		}
	}
	if ours, err := b.cepd().best(w, b.Passes); b.report.ok(err) {
		b.report.compare("Decisions per CPU-second, "+w.Name, "%.0f", target{atLeast: 20}, rate(ours), peers...)
	}
}

func (b *bench) scaling() {
	events := b.scaled(scaledEvents)
	micros := func(w workload.Workload) (float64, error) {
		best, err := b.cepd().best(w, b.Passes)
		return microsEach(best.CPU, len(w.Events)-w.Lead), err
	}
	b.grow("Time per event", "%d patterns", "%.2f µs", 10, 1000, 1.5, func(rules int) (float64, error) {
		return micros(workload.Mix(b.Seed, events, rules, workload.EventBytes))
	})
	b.grow("Time per event", "%d events of history", "%.2f µs", 100, 10_000, 1.5, func(depth int) (float64, error) {
		return micros(workload.History(b.Seed, events, depth))
	})
	sessions := b.scaled(liveSessions / 10)
	b.grow("Memory", "%d sessions", "%.1f MB", sessions, 10*sessions, 12, func(sessions int) (float64, error) {
		only, err := b.cepd().best(workload.Live(b.Seed, sessions), 1)
		return megabytes(only), err
	})
	const small, large = workload.EventBytes, 10 * workload.EventBytes
	b.grow("Time per event", "%d-byte events", "%.2f µs", small, large, 12, func(bytes int) (float64, error) {
		return micros(workload.Mix(b.Seed, events/2, 100, bytes))
	})
	b.grow("Time per event under the builtin pack", "%d-byte events", "%.2f µs", small, large, 12, func(bytes int) (float64, error) {
		w := workload.Mix(b.Seed, events/10, 100, bytes)
		best, err := b.underBuiltin("builtin, "+w.Name, recording{records: recordsOf(w)}, core.Options{})
		return microsEach(best.cpu, len(w.Events)), err
	})
}

// grow compares cepd with itself at two sizes.
func (b *bench) grow(what, size, format string, small, large int, atMost float64, measure func(int) (float64, error)) {
	base, err := measure(small)
	if !b.report.ok(err) {
		return
	}
	if grown, err := measure(large); b.report.ok(err) {
		against := figure{grouped.Sprintf(size+":", small), base}
		b.report.compare(what+", "+grouped.Sprintf(size, large), format, target{atMost: atMost}, grown, against)
	}
}
