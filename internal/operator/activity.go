package operator

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	dto "github.com/prometheus/client_model/go"

	"github.com/cepd/cepd/internal/log/retry"
	"github.com/cepd/cepd/sink"
)

const (
	sampleEvery = 10 * time.Second
	maxSamples  = int(24 * time.Hour / sampleEvery)
	maxSteps    = 120
)

// sample is the daemon's running totals at one moment.
type sample struct {
	time                           time.Time
	events, checks, asks, refusals uint64
	latency                        []*dto.Bucket // cumulative, as Prometheus has them
}

type activity struct {
	mu      sync.Mutex
	samples []sample
}

// counter is one of a metric's series.
type counter struct {
	labels map[string]string
	value  uint64
	exact  float64
}

// readMetrics returns the counters by name, and the check latency's buckets.
func (s *Server) readMetrics() (counters map[string][]counter, latency []*dto.Bucket) {
	counters = map[string][]counter{}
	families, _ := s.daemon.Metrics.Registry.Gather() // it returns what it could gather
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			if family.GetName() == "cepd_check_seconds" {
				histogram := metric.GetHistogram()
				latency = histogram.GetBucket()
				latency[len(latency)-1].CumulativeCount = histogram.SampleCount // with the slowest too
			}
			c := counter{map[string]string{}, uint64(metric.GetCounter().GetValue()), metric.GetCounter().GetValue()}
			for _, label := range metric.GetLabel() {
				c.labels[label.GetName()] = label.GetValue()
			}
			counters[family.GetName()] = append(counters[family.GetName()], c)
		}
	}
	return counters, latency
}

func (s *Server) sample() sample {
	counters, latency := s.readMetrics()
	now := sample{time: time.Now(), events: judgedEvents(counters), latency: latency}
	totals := map[string]*uint64{"all": &now.checks, "asked": &now.asks, "refused": &now.refusals}
	for _, c := range counters["cepd_checks_total"] {
		*totals[c.labels["count"]] = c.value
	}
	return now
}

func judgedEvents(counters map[string][]counter) (events uint64) {
	for _, c := range counters["cepd_events_total"] {
		if c.labels["status"] == "accepted" || c.labels["status"] == "refused" {
			events += c.value
		}
	}
	return events
}

func (s *Server) sampleActivity(ctx context.Context) {
	for ok := true; ok; ok = retry.Sleep(ctx, time.Until(time.Now().Truncate(sampleEvery).Add(sampleEvery))) {
		now := s.sample()
		s.activity.mu.Lock()
		s.activity.samples = append(s.activity.samples[max(0, len(s.activity.samples)-maxSamples):], now)
		s.activity.mu.Unlock()
	}
}

// Point is one step of time.
type Point struct {
	Time     time.Time `json:"time"`
	Events   uint64    `json:"events"`
	Checks   uint64    `json:"checks"`
	Asks     uint64    `json:"asks"`
	Refusals uint64    `json:"refusals"`
	P50      *float64  `json:"p50_ms"`
	P99      *float64  `json:"p99_ms"`

	within []uint64 // the checks within each of the latency's bounds
}

func (s *Server) showActivity(r *request) (any, error) {
	since := r.moment("since", cmp.Or(r.query("since"), "1h"))
	if r.err != nil {
		return nil, r.err
	}
	s.activity.mu.Lock()
	samples := append(slices.Clone(s.activity.samples), s.sample())
	s.activity.mu.Unlock()

	span := max(time.Since(since).Truncate(time.Second), 0)
	step := max((span/maxSteps + sampleEvery - 1).Truncate(sampleEvery), sampleEvery)
	start := time.Unix(since.Unix()-since.Unix()%int64(step/time.Second), 0).UTC()
	points := make([]Point, min(max(time.Since(start), 0)/step+1, maxSteps+1))
	for i := range points {
		points[i].Time = start.Add(time.Duration(i) * step)
	}
	for i, from := range samples[:len(samples)-1] {
		if !from.time.Before(start) {
			points[min(int(from.time.Sub(start)/step), len(points)-1)].add(from, samples[i+1])
		}
	}
	for i := range points {
		points[i].P50, points[i].P99 = points[i].quantile(0.5, samples[0].latency), points[i].quantile(0.99, samples[0].latency)
	}
	body := object{"source": "archive", "since": since, "step_seconds": step.Seconds(), "points": points}
	archive, missing := s.archive()
	if archive != nil {
		return body, countInArchive(r.ctx, archive, since, points, step)
	}
	body["source"], body["notice"] = "daemon", missing+" These are this daemon's counts since it started."
	return body, nil
}

func (p *Point) add(from, to sample) {
	p.Events, p.Checks = p.Events+to.events-from.events, p.Checks+to.checks-from.checks
	p.Asks, p.Refusals = p.Asks+to.asks-from.asks, p.Refusals+to.refusals-from.refusals
	if p.within == nil {
		p.within = make([]uint64, len(to.latency))
	}
	for i := range p.within {
		p.within[i] += to.latency[i].GetCumulativeCount() - from.latency[i].GetCumulativeCount()
	}
}

// quantile interpolates within a bucket, as Prometheus does.
func (p *Point) quantile(q float64, bounds []*dto.Bucket) *float64 {
	var below, lower float64
	for i, within := range p.within {
		rank, upper := q*float64(p.within[len(p.within)-1]), 1000*bounds[i].GetUpperBound()
		if within > 0 && float64(within) >= rank {
			return new(lower + (upper-lower)*(rank-below)/(float64(within)-below))
		}
		below, lower = float64(within), upper
	}
	return nil
}

// countInArchive replaces the counts by those of all daemons, and of all time.
func countInArchive(ctx context.Context, archive *sink.Archive, since time.Time, points []Point, step time.Duration) error {
	const point = "toUInt64(least(intDiv(toUnixTimestamp(time) - {start:Int64}, {step:Int64}), {last:Int64})) AS point"
	const inPeriod = "time >= fromUnixTimestamp64Micro({since:Int64})"
	rows, err := archive.Query(ctx, `SELECT point, sum(e), sum(c), sum(a), sum(r) FROM (
			SELECT `+point+`, count() AS e, toUInt64(0) AS c, toUInt64(0) AS a, toUInt64(0) AS r FROM events WHERE `+inPeriod+` GROUP BY point
			UNION ALL
			SELECT `+point+`, toUInt64(0), count(), countIf(asked), countIf(outcome = 'refused') FROM checks WHERE `+inPeriod+` GROUP BY point
		) GROUP BY point`,
		map[string]string{
			"since": fmt.Sprint(since.UnixMicro()), "start": fmt.Sprint(points[0].Time.Unix()),
			"step": fmt.Sprint(int64(step.Seconds())), "last": fmt.Sprint(len(points) - 1),
		})
	for i := range points {
		points[i] = Point{Time: points[i].Time, P50: points[i].P50, P99: points[i].P99}
	}
	if err != nil {
		return err
	}
	defer rows.Close()
	for {
		var i uint64
		var p Point
		if more, err := rows.Scan(&i, &p.Events, &p.Checks, &p.Asks, &p.Refusals); !more {
			return err
		}
		if i < uint64(len(points)) {
			p.Time, p.P50, p.P99 = points[i].Time, points[i].P50, points[i].P99
			points[i] = p
		}
	}
}
