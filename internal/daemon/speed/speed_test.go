package speed

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/internal/testkit/chtest"
	"github.com/cepd/cepd/schemas"
)

// BenchmarkThroughput times b.N events from the first publish until the last is
// consumed or judged. Run it with -benchtime 300000x.
func BenchmarkThroughput(b *testing.B) {
	hundred := cepdtest.WriteFile(b, "p.yaml", hundredPatterns())
	archived := func(b *testing.B, patterns string) {
		chtest.Install(b)
		throughput(b, guarded(b, patterns, "local"))
	}
	b.Run("bare", func(b *testing.B) { throughput(b, bare(b)) })
	b.Run("two-accounts", func(b *testing.B) { throughput(b, twoAccounts(b)) })
	b.Run("archive-off", func(b *testing.B) { throughput(b, guarded(b, hundred, "none")) })
	b.Run("archive-on", func(b *testing.B) { archived(b, hundred) })
	b.Run("builtin-archived", func(b *testing.B) { archived(b, "builtin") })
}

func throughput(b *testing.B, r rig) {
	messages, publish := load(b, b.N), r.publisher(b)
	runtime.GC()
	b.ResetTimer()
	began, cpu := time.Now(), cpuTime()
	for _, m := range messages {
		publish(m)
	}
	cepdtest.Eventually(b, "all is handled", func() bool { return r.handled() >= b.N })
	b.StopTimer()
	rate := float64(b.N) / time.Since(began).Seconds()
	b.ReportMetric(rate, "events/s")
	if r.archived != nil {
		cepdtest.Eventually(b, "all is archived", func() bool { return r.archived() >= b.N })
		b.ReportMetric(float64(b.N)/time.Since(began).Seconds(), "archived/s")
	}
	b.ReportMetric(float64((cpuTime()-cpu).Nanoseconds())/1e3/float64(b.N), "cpu-us/event")
}

// BenchmarkCheck times b.N checks, one at a time, from publish to verdict. A bare
// round trip is a consumer that publishes the event's bytes back. Run it with -benchtime 10000x.
func BenchmarkCheck(b *testing.B) {
	b.Run("bare-idle", func(b *testing.B) { checks(b, bare(b), 0) })
	b.Run("idle", func(b *testing.B) { checks(b, guarded(b, "builtin", "none"), 0) })
	b.Run("bare-loaded", func(b *testing.B) { checks(b, bare(b), 10_000) })
	b.Run("loaded", func(b *testing.B) { checks(b, guarded(b, "builtin", "none"), 10_000) })
}

// checkEvery spreads the checks out, so that they meet the load and the snapshots as they come.
const checkEvery = 500 * time.Microsecond

func checks(b *testing.B, r rig, eventsPerSecond int) {
	conn := r.connect(b)
	verdicts, err := conn.SubscribeSync(schemas.VerdictSubject(checker, "s"))
	must(b, err)
	defer background(b, r, eventsPerSecond)()
	subject, took := schemas.EventSubject(checker, "s"), make([]time.Duration, b.N)
	b.ResetTimer()
	for i := range took {
		check := fmt.Appendf(nil, `{"id":"%d","agent":%q,"session":"s","kind":"tool_call","check":true,"tool":"read_file","args":{"path":"src/main/%d.go"}}`, i, checker, i)
		began := time.Now()
		must(b, conn.Publish(subject, check))
		_, err := verdicts.NextMsg(cepdtest.Patience)
		must(b, err)
		took[i] = time.Since(began)
		time.Sleep(checkEvery)
	}
	b.StopTimer()
	slices.Sort(took)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(took[len(took)/2].Microseconds()), "p50-us")
	b.ReportMetric(float64(took[len(took)*99/100].Microseconds()), "p99-us")
}

const maxLoadLag = 2 * time.Second

// background publishes at a steady rate until it is stopped.
func background(b *testing.B, r rig, eventsPerSecond int) (stop func()) {
	if eventsPerSecond == 0 {
		return func() {}
	}
	messages, publish := load(b, 200_000), r.publisher(b)
	ctx, cancel := context.WithCancel(b.Context())
	var running sync.WaitGroup
	running.Go(func() {
		for began, sent := time.Now(), 0; ctx.Err() == nil; time.Sleep(time.Millisecond) {
			for ; float64(sent) < time.Since(began).Seconds()*float64(eventsPerSecond); sent++ {
				if time.Since(began)-time.Duration(sent)*time.Second/time.Duration(eventsPerSecond) > maxLoadLag {
					b.Errorf("this machine does not keep up %d events a second", eventsPerSecond)
					return
				}
				publish(messages[sent%len(messages)])
			}
		}
	})
	return func() {
		cancel()
		running.Wait()
	}
}
