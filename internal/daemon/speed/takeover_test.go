package speed

import (
	"encoding/json"
	"fmt"
	"iter"
	"math"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cepd/cepd/internal/agent/loadgen"
	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/internal/testkit/daemontest"
	"github.com/cepd/cepd/schemas"
)

// BenchmarkTakeover times kill -9 of a daemon process with the builtin patterns
// until its standby has answered a check. Run it with -benchtime 3x.
func BenchmarkTakeover(b *testing.B) {
	for _, sessions := range []int{1000, 100_000} {
		b.Run(fmt.Sprint(sessions, "-sessions"), func(b *testing.B) { takeover(b, sessions, false) })
		b.Run(fmt.Sprint(sessions, "-sessions-cold"), func(b *testing.B) { takeover(b, sessions, true) })
	}
}

const (
	eventsPerSession = 10
	eventsPerRound   = 10_000 // judged just before each kill
)

func takeover(b *testing.B, sessions int, cold bool) {
	server := daemontest.StartNATS(b)
	options := cepdtest.Options{NATS: server.URL, Args: []string{"--check-timeout", "1m", fmt.Sprint("--cold-standby=", cold)}}
	active := cepdtest.Start(b, options)
	awaitVerdict := func(d *cepdtest.Daemon) {
		cepdtest.Eventually(b, "a check is answered", func() bool {
			status, _ := daemontest.Request(b, http.MethodPost, d.HTTP+"/v1/check", `{"agent":"checker","session":"s","kind":"state"}`)
			return status == http.StatusOK
		})
	}
	next, stop := iter.Pull(loadgen.Events(loadgen.Options{Events: math.MaxInt, Seed: 1, Agents: 100, Sessions: sessions}))
	defer stop()
	publish := rig{url: server.URL}.publisher(b)
	judge := func(events int) {
		for range events {
			e, _ := next()
			data, err := json.Marshal(e)
			must(b, err)
			publish(message{schemas.EventSubject(e.Agent, e.Session), data})
		}
		awaitVerdict(active)
	}
	judge(eventsPerSession * sessions)
	active.Restart() // for a snapshot of it all
	standby := cepdtest.Start(b, options)

	var total, longest time.Duration
	for b.Loop() {
		cepdtest.Eventually(b, "the standby is ready", func() bool {
			_, status := daemontest.Request(b, http.MethodGet, standby.HTTP+"/readyz", "")
			return cold || strings.Contains(status, `"standby"`)
		})
		judge(eventsPerRound)
		killed := time.Now()
		active.Kill()
		awaitVerdict(standby)
		total, longest = total+time.Since(killed), max(longest, time.Since(killed))
		active.Restart()
		active, standby = standby, active
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(total.Seconds()/float64(b.N), "mean-s")
	b.ReportMetric(longest.Seconds(), "longest-s")
	b.ReportMetric(stateBytes(b, active)/(1<<20), "state-MiB")
}

func stateBytes(b *testing.B, d *cepdtest.Daemon) float64 {
	var series []string
	cepdtest.Eventually(b, "the state is counted", func() bool {
		_, page := daemontest.Request(b, http.MethodGet, d.HTTP+"/metrics", "")
		series = regexp.MustCompile(`(?m)^cepd_lane_state_bytes\S* (\S+)$`).FindStringSubmatch(page)
		return series != nil
	})
	bytes, err := strconv.ParseFloat(series[1], 64)
	must(b, err)
	return bytes
}
