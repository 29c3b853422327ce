package daemontest

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/alecthomas/kong"

	"github.com/cepd/cepd/internal/daemon"
	"github.com/cepd/cepd/internal/testkit/cepdtest"
)

// Daemon runs until Stop, or the test's end.
type Daemon struct {
	*daemon.Daemon
	Said *cepdtest.Output
	Stop func()

	t testing.TB
}

// Open prepares a daemon on free ports, a temporary folder and no archive, unless the flags say otherwise.
func Open(t testing.TB, args ...string) (*Daemon, error) {
	t.Helper()
	defaults := []string{"--data", t.TempDir(), "--http", "127.0.0.1:0", "--nats-listen", "127.0.0.1:0", "--clickhouse", "none", "--check-timeout", "60s"}
	var flags daemon.Flags
	if _, err := kong.Must(&flags).Parse(slices.Concat(defaults, args)); err != nil {
		return nil, err
	}
	d := &Daemon{t: t, Said: &cepdtest.Output{}}
	var err error
	if d.Daemon, err = daemon.Open(t.Context(), flags, slog.New(slog.NewTextHandler(d.Said, nil))); err != nil {
		return nil, err
	}
	d.Stop = d.Close
	t.Cleanup(func() {
		if d.Stop(); t.Failed() {
			t.Logf("daemon %s said:\n%s", d.ID, d.Said)
		}
	})
	return d, nil
}

// Start opens a daemon, runs it and waits until it is ready.
func Start(t testing.TB, args ...string) *Daemon {
	t.Helper()
	d, err := Open(t, args...)
	Must(t, err)
	d.Go()
	d.AwaitReady()
	return d
}

// Go runs an opened daemon.
func (d *Daemon) Go() { d.GoWith(d.Run) }

// GoWith is Go for a daemon that another part runs, such as the operator's server.
func (d *Daemon) GoWith(run func(context.Context) error) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		if err := run(ctx); err != nil && ctx.Err() == nil {
			d.t.Error(err)
		}
	})
	d.Stop = sync.OnceFunc(func() {
		cancel()
		running.Wait()
		d.Close()
	})
}

// AwaitReady waits until /readyz would answer 200.
func (d *Daemon) AwaitReady() {
	d.t.Helper()
	cepdtest.Eventually(d.t, "the daemon is ready", func() bool { return d.Status().Ready })
}

// AwaitSaid waits until the daemon has logged a text.
func (d *Daemon) AwaitSaid(text string) {
	d.t.Helper()
	cepdtest.Eventually(d.t, "the daemon logs "+text, func() bool { return strings.Contains(d.Said.String(), text) })
}

// Metric returns the sum of the series whose names and labels begin with prefix.
func (d *Daemon) Metric(prefix string) float64 {
	d.t.Helper()
	return Metric(d.t, d.URL(), prefix)
}

// Metric is Daemon.Metric for the daemon at a URL.
func Metric(t testing.TB, url, prefix string) (sum float64) {
	t.Helper()
	_, page := Request(t, http.MethodGet, url+"/metrics", "")
	for _, series := range regexp.MustCompile(`(?m)^`+regexp.QuoteMeta(prefix)+`.* (\S+)$`).FindAllStringSubmatch(page, -1) {
		value, err := strconv.ParseFloat(series[1], 64)
		Must(t, err)
		sum += value
	}
	return sum
}

// AwaitMetric waits until Metric is at least a value.
func (d *Daemon) AwaitMetric(prefix string, least float64) {
	d.t.Helper()
	cepdtest.Eventually(d.t, prefix+" reaches "+strconv.FormatFloat(least, 'g', -1, 64), func() bool { return d.Metric(prefix) >= least })
}

// Request returns the status and the body of an answer. Headers come as names and values in turn.
func Request(t testing.TB, method, url, body string, headers ...string) (int, string) {
	t.Helper()
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	Must(t, err)
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	Must(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	Must(t, err)
	return response.StatusCode, string(text)
}
