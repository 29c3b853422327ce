package chaos

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/cepd/cepd/internal/audit"
	"github.com/cepd/cepd/internal/bus"
	"github.com/cepd/cepd/internal/cepdtest"
	"github.com/cepd/cepd/internal/daemon"
	"github.com/cepd/cepd/internal/daemon/daemontest"
	"github.com/cepd/cepd/internal/engine"
	"github.com/cepd/cepd/internal/localch"
	"github.com/cepd/cepd/internal/localch/chtest"
	"github.com/cepd/cepd/internal/replay"
	"github.com/cepd/cepd/internal/table"
	rules "github.com/cepd/cepd/patterns"
	"github.com/cepd/cepd/schemas"
	"github.com/cepd/cepd/sink"
)

type world struct {
	t          *testing.T
	urls       string
	servers    map[string]*natsProcess
	daemons    []*cepdtest.Daemon
	clickHouse *localch.Server
	agents     *agents
}

// A fault breaks something, and returns how to mend it.
type fault struct {
	name  string
	cause func(w *world, victim *cepdtest.Daemon) (mend func())
}

var faults = []fault{
	{"a daemon killed, ClickHouse paused", func(w *world, victim *cepdtest.Daemon) func() {
		pid := w.clickHouse.PID()
		must(w.t, syscall.Kill(pid, syscall.SIGSTOP))
		victim.Kill()
		return func() { _ = syscall.Kill(pid, syscall.SIGCONT); victim.Restart() }
	}},
	{"a daemon paused, ClickHouse killed", func(w *world, victim *cepdtest.Daemon) func() {
		must(w.t, syscall.Kill(w.clickHouse.PID(), syscall.SIGKILL)) // it is restarted by itself
		victim.Signal(syscall.SIGSTOP)
		return func() { victim.Signal(syscall.SIGCONT) }
	}},
	{"the log's leader killed", func(w *world, _ *cepdtest.Daemon) func() {
		leader := w.leader()
		leader.kill()
		return func() { leader.start(w.t) }
	}},
	{"the log's leader paused", func(w *world, _ *cepdtest.Daemon) func() {
		leader := w.leader()
		leader.signal(syscall.SIGSTOP)
		return func() { leader.signal(syscall.SIGCONT) }
	}},
}

// TestChaos causes each fault once or, with CEPD_CHAOS set to a duration, for that long.
func TestChaos(t *testing.T) {
	var length time.Duration
	if text := os.Getenv("CEPD_CHAOS"); text != "" {
		var err error
		length, err = time.ParseDuration(text)
		must(t, err)
	}
	w := &world{t: t, clickHouse: chtest.Start(t)}
	w.servers, w.urls = startCluster(t)
	file := cepdtest.WriteFile(t, "patterns.yaml", patterns)
	for range 3 {
		w.daemons = append(w.daemons, cepdtest.Start(t, cepdtest.Options{
			Sources: []string{file}, NATS: w.urls, ClickHouse: w.clickHouse.DSN(),
			Args: []string{"--partitions", fmt.Sprint(partitions), "--buckets", fmt.Sprint(buckets), "--replicas", "3", "--snapshot-every", "5s"},
		}))
	}
	w.agents = connectAgents(t, w.urls)
	ctx, stopLoad := context.WithCancel(t.Context())
	var load sync.WaitGroup
	defer load.Wait()
	defer stopLoad()
	for i := range uint64(4) {
		load.Go(func() { w.agents.work(ctx, t, i) })
	}

	random, outages := rand.New(rand.NewPCG(1, 2)), map[string][]time.Duration{}
	for round, began := 0, time.Now(); round < len(faults) || time.Since(began) < length; round++ {
		busy := w.settle()
		f := faults[round%len(faults)]
		func() {
			defer f.cause(w, busy[random.IntN(len(busy))])()
			caused := time.Now()
			time.Sleep(20 * time.Millisecond) // for the signal to take effect
			w.agents.awaitVerdicts(t)
			outages[f.name] = append(outages[f.name], time.Since(caused).Round(10*time.Millisecond))
		}()
	}
	w.settle()
	stopLoad()
	load.Wait()
	time.Sleep(time.Second) // the last timers run out
	for _, f := range faults {
		t.Logf("%s: every partition answered again after %v", f.name, slices.Sorted(slices.Values(outages[f.name])))
	}
	w.compare()
}

// settle waits until all is whole again, and returns the daemons that run a partition.
func (w *world) settle() (busy []*cepdtest.Daemon) {
	cepdtest.Eventually(w.t, "every replica is current, and each daemon has a lane", func() bool {
		busy = nil
		for _, d := range w.daemons {
			_, body := daemontest.Request(w.t, http.MethodGet, d.HTTP+"/readyz", "")
			var status daemon.Status
			must(w.t, json.Unmarshal([]byte(body), &status))
			var own []string
			for name, holder := range status.Lanes {
				if holder.Daemon == status.Daemon {
					own = append(own, name)
				}
			}
			if !status.Ready || len(own) == 0 || len(own) > 2 {
				return false
			}
			if !slices.Equal(own, []string{"wide"}) {
				busy = append(busy, d)
			}
		}
		return w.replicated()
	})
	return busy
}

func (w *world) replicated() bool {
	ctx, cancel := context.WithTimeout(w.t.Context(), 2*time.Second)
	defer cancel()
	for _, name := range []string{bus.LogStream, bus.JournalStream, bus.OutputStream, "KV_" + bus.LeaseBucket, "KV_" + bus.StateBucket, "OBJ_" + bus.SnapshotBucket} {
		stream, err := w.agents.js.Stream(ctx, name)
		if err != nil || len(stream.CachedInfo().Cluster.Replicas) != 2 {
			return false
		}
		for _, replica := range stream.CachedInfo().Cluster.Replicas {
			if !replica.Current {
				return false
			}
		}
	}
	return true
}

func (w *world) leader() (leader *natsProcess) {
	cepdtest.Eventually(w.t, "the log has a leader", func() bool {
		if stream, err := w.agents.js.Stream(w.t.Context(), bus.LogStream); err == nil {
			leader = w.servers[stream.CachedInfo().Cluster.Leader]
		}
		return leader != nil
	})
	return leader
}

// compare holds the archive, and what the agents were told, to a replay of the log.
func (w *world) compare() {
	t := w.t
	archive, err := sink.Open(w.clickHouse.DSN())
	must(t, err)
	defer archive.Close()
	query := func(sql string) []string {
		var out bytes.Buffer
		if err := audit.Print(t.Context(), &out, archive, audit.Query{SQL: sql}, audit.Style{Format: table.TSV}); err != nil {
			return []string{err.Error()}
		}
		return strings.Fields(out.String())
	}

	// The wide lane's matches reach a replay through the log, so they are also counted here.
	overBudget := 0
	for _, purchases := range w.agents.purchases {
		overBudget += max(0, purchases-budget)
	}
	want := map[string][]string{
		"SELECT count(), uniqExact(agent, session, id) FROM events WHERE agent != 'probe'": {fmt.Sprint(w.agents.acknowledged), fmt.Sprint(w.agents.acknowledged)},
		"SELECT count() FROM matches WHERE pattern = 'budget'":                             {fmt.Sprint(overBudget)},
		"SELECT uniqExact(pattern) FROM matches":                                           {"4"},
	}
	var commands []string
	differences := "no comparison"
	defer func() {
		if differences != "" {
			t.Log(differences)
		}
	}()
	cepdtest.Eventually(t, "the archive equals a replay of the log", func() bool {
		var matches []string
		matches, commands = w.replay()
		want["SELECT id FROM matches ORDER BY id"], want["SELECT id FROM commands ORDER BY id"] = matches, commands
		differences = ""
		for _, sql := range slices.Sorted(maps.Keys(want)) {
			if diff := cmp.Diff(want[sql], query(sql)); diff != "" {
				differences += sql + "\n" + diff
			}
		}
		return differences == ""
	})
	w.agents.mu.Lock()
	defer w.agents.mu.Unlock()
	for id := range w.agents.commands {
		if _, found := slices.BinarySearch(commands, id); !found {
			t.Errorf("an agent got command %s, which a replay does not give", id)
		}
	}
	for _, d := range w.daemons {
		if strings.Contains(d.Log(), "level=ERROR") {
			t.Error("a daemon reported an error")
		}
	}
	t.Logf("%d events, %d matches and %d commands, as in a replay", w.agents.acknowledged, len(want["SELECT id FROM matches ORDER BY id"]), len(commands))
}

// replay returns the sorted ids of what the exported log leads to.
func (w *world) replay() (matches, commands []string) {
	exported := cepdtest.Run(w.t, cepdtest.Command(w.t, "cepd", "export", "--nats", w.urls))
	if exported.Status != 0 {
		return []string{exported.Stderr}, nil
	}
	set, err := rules.Compile()
	must(w.t, err)
	run := replay.Replay{Patterns: set, Recorded: true, Warn: func(warning string) { w.t.Error(warning) }}
	run.Each = func(_ replay.Entry, effects *engine.Effects) error {
		for _, out := range effects.Outcomes {
			switch out.Type {
			case schemas.TypeMatch:
				matches = append(matches, out.ID)
			case schemas.TypeCommand:
				commands = append(commands, out.ID)
			}
		}
		return nil
	}
	must(w.t, run.Run([]replay.File{{Name: "export", Reader: strings.NewReader(exported.Stdout)}}))
	slices.Sort(matches)
	slices.Sort(commands)
	return matches, commands
}
