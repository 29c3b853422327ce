package main

import (
	"fmt"
	"os/exec"
	"strconv"
	"strings"
)

// Sizes at scale 1.
const (
	publishedEvents = 200_000
	timedChecks     = 10_000
)

// daemon runs the daemon's own end-to-end benchmarks.
func (b *bench) daemon() {
	throughput, err := goBenchmark("Throughput", b.scaled(publishedEvents))
	if b.report.ok(err) {
		bare := source{"bare JetStream", "bare", "events/s"}
		b.compareMetrics(throughput, "Events a second from publish to evaluated, 100 patterns", "%.0f",
			target{atLeast: 0.75}, source{run: "archive-off", unit: "events/s"}, bare)
		for _, run := range [][2]string{{"archive-on", "The same with the archive on"}, {"builtin-archived", "The same under the builtin pack, with the archive on"}} {
			b.compareMetrics(throughput, run[1], "%.0f", target{}, source{run: run[0], unit: "events/s"}, bare)
			b.compareMetrics(throughput, "Events archived a second, in that run", "%.0f",
				target{atLeast: keepsUp}, source{run: run[0], unit: "archived/s"}, source{"evaluated", run[0], "events/s"})
		}
		b.compareMetrics(throughput, "Events a second with cepd's two accounts, and no cepd", "%.0f",
			target{}, source{run: "two-accounts", unit: "events/s"}, bare)
	}
	check, err := goBenchmark("Check", b.scaled(timedChecks))
	if b.report.ok(err) {
		b.compareMetrics(check, "A check's p99 under the builtin pack, idle", "%.0f µs",
			target{atMost: 2}, source{run: "idle", unit: "p99-us"}, source{"bare round trip", "bare-idle", "p99-us"})
		b.compareMetrics(check, "The same beside 10,000 events a second", "%.0f µs",
			target{atMost: 2}, source{run: "loaded", unit: "p99-us"}, source{"bare round trip", "bare-loaded", "p99-us"})
	}
}

// keepsUp is below 1 because the last event is always archived after it is evaluated.
const keepsUp = 0.9

// source names one metric of one sub-benchmark.
type source struct{ label, run, unit string }

type metricKey struct{ run, unit string }

func (b *bench) compareMetrics(metrics map[metricKey]float64, what, format string, goal target, ours, theirs source) {
	for _, s := range []source{ours, theirs} {
		if _, reported := metrics[metricKey{s.run, s.unit}]; !reported {
			b.report.ok(fmt.Errorf("%s: the benchmark %s reported no %s", what, s.run, s.unit))
			return
		}
	}
	against := figure{theirs.label, metrics[metricKey{theirs.run, theirs.unit}]}
	b.report.compare(what, format, goal, metrics[metricKey{ours.run, ours.unit}], against)
}

func goBenchmark(name string, count int) (map[metricKey]float64, error) {
	progress("the daemon's Benchmark%s", name)
	command := exec.Command("go", "test", "-run=^$", "-bench=^Benchmark"+name+"$", fmt.Sprintf("-benchtime=%dx", count), "./internal/daemon/speed")
	command.Dir = ".."
	said, err := output(command)
	progress("%s", said)

	// A result is "BenchmarkName/run-cores count value unit value unit...".
	metrics := map[metricKey]float64{}
	for line := range strings.Lines(said) {
		result, isResult := strings.CutPrefix(line, "Benchmark"+name+"/")
		fields := strings.Fields(result)
		for i := 2; isResult && i+1 < len(fields); i += 2 {
			if value, err := strconv.ParseFloat(fields[i], 64); err == nil {
				metrics[metricKey{strings.TrimRight(fields[0], "-0123456789"), fields[i+1]}] = value
			}
		}
	}
	return metrics, err
}
