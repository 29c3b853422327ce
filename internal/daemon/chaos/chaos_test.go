package chaos

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/cepd/cepd/internal/archive/localch"
	"github.com/cepd/cepd/internal/daemon"
	"github.com/cepd/cepd/internal/log/bus"
	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/internal/testkit/chtest"
	"github.com/cepd/cepd/internal/testkit/daemontest"
)

type world struct {
	t          *testing.T
	log        []string // the flags that lead cepd to it
	archive    []string // likewise
	servers    map[string]*natsProcess
	daemons    []*cepdtest.Daemon
	clickHouse *localch.Server
	agents     *agents
	network    *network
}

func daemonNode(i int) string { return fmt.Sprint("daemon", i) }

// length is how long CEPD_CHAOS wants faults caused for. Without it, a test causes only a few.
func length(t *testing.T) time.Duration {
	length, err := time.ParseDuration(cmp.Or(os.Getenv("CEPD_CHAOS"), "0"))
	must(t, err)
	return length
}

func TestChaosInACluster(t *testing.T) {
	faults := quickFaults
	if length(t) > 0 {
		faults = slices.Concat(quickFaults, furtherFaults)
	}
	w := &world{t: t, clickHouse: chtest.Start(t), network: newNetwork(t)}
	w.servers = startCluster(t, w.network)
	urls := w.network.urls("agents", w.servers)
	w.log, w.archive = []string{"--nats", urls}, []string{"--clickhouse", w.clickHouse.DSN()}
	file := cepdtest.WriteFile(t, "patterns.yaml", patterns)
	for i := range 3 {
		w.daemons = append(w.daemons, cepdtest.Start(t, cepdtest.Options{
			Sources: []string{file}, NATS: w.network.urls(daemonNode(i), w.servers), ClickHouse: w.clickHouse.DSN(),
			Args: []string{"--partitions", fmt.Sprint(partitions), "--buckets", fmt.Sprint(buckets), "--replicas", "3", "--snapshot-every", "5s"},
		}))
	}
	w.agents = connectAgents(t, urls)
	stopLoad := w.agents.load(t)
	defer stopLoad()

	random, outages := rand.New(rand.NewPCG(1, 2)), map[string][]time.Duration{}
	for round, began := 0, time.Now(); round < len(faults) || time.Since(began) < length(t); round++ {
		busy := w.settle()
		f := faults[round%len(faults)]
		func() {
			defer f.cause(w, busy[random.IntN(len(busy))])()
			caused := time.Now()
			time.Sleep(20 * time.Millisecond) // for the signal to take effect
			w.agents.awaitVerdicts(t)
			outage := time.Since(caused).Round(10 * time.Millisecond)
			outages[f.name] = append(outages[f.name], outage)
			t.Logf("%s %s: %v", caused.Format("15:04:05.000"), f.name, outage)
		}()
	}
	w.settle()
	stopLoad()
	for _, f := range faults {
		t.Logf("%s: every partition answered again after %v", f.name, slices.Sorted(slices.Values(outages[f.name])))
	}
	w.compare()
}

// The default set-up: the server dies with the daemon, in the middle of its own writes, and so does ClickHouse.
func TestChaosInOneProcess(t *testing.T) {
	chtest.Install(t)
	d := cepdtest.Start(t, cepdtest.Options{Patterns: patterns, ClickHouse: "local", NoWait: true, Args: []string{
		"--partitions", fmt.Sprint(partitions), "--buckets", fmt.Sprint(buckets), "--snapshot-every", "100ms",
	}})
	folder := []string{"--data", d.Data}
	w := &world{t: t, daemons: []*cepdtest.Daemon{d}, log: folder, archive: folder, agents: connectAgents(t, d.NATS)}
	stopLoad := w.agents.load(t)
	defer stopLoad()

	random, kills := rand.New(rand.NewPCG(1, 3)), 0
	for began := time.Now(); kills < 6 || time.Since(began) < length(t)/4; kills++ {
		// Some kills come while it is still recovering from the last.
		wanted := w.agents.count() + random.IntN(3)*random.IntN(400)
		cepdtest.Eventually(t, "the log takes events", func() bool { return w.agents.count() >= wanted })
		d.Kill()
		d.Restart()
	}
	stopLoad()
	t.Logf("killed %d times", kills)
	w.compare()
}

// settle waits until all is whole again, and returns the daemons that run a partition.
func (w *world) settle() (busy []*cepdtest.Daemon) {
	var unsettled string
	defer func() {
		if unsettled != "" {
			w.t.Log(unsettled)
		}
	}()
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
				unsettled = body
				return false
			}
			if !slices.Equal(own, []string{"wide"}) {
				busy = append(busy, d)
			}
		}
		unsettled = w.lagging()
		return unsettled == ""
	})
	return busy
}

// lagging says which stream lacks a current replica, if any does.
func (w *world) lagging() string {
	ctx, cancel := context.WithTimeout(w.t.Context(), 2*time.Second)
	defer cancel()
	for _, name := range []string{bus.LogStream, bus.JournalStream, bus.OutputStream, "KV_" + bus.LeaseBucket, "KV_" + bus.StateBucket, "OBJ_" + bus.SnapshotBucket} {
		stream, err := w.agents.js.Stream(ctx, name)
		if err != nil {
			return name + ": " + err.Error()
		}
		replicas := stream.CachedInfo().Cluster.Replicas
		if len(replicas) != 2 || !replicas[0].Current || !replicas[1].Current {
			described, _ := json.Marshal(stream.CachedInfo().Cluster)
			return name + ": " + string(described)
		}
	}
	return ""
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
