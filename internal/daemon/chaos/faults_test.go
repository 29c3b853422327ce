package chaos

import (
	"slices"
	"strings"
	"syscall"

	"github.com/cepd/cepd/internal/log/bus"
	"github.com/cepd/cepd/internal/testkit/cepdtest"
)

// A cause breaks something, and returns how to mend it.
type cause func(w *world, victim *cepdtest.Daemon) (mend func())

type fault struct {
	name  string
	cause cause
}

var quickFaults = []fault{
	// Judging does not wait for the archive, so its faults need no round of their own.
	{"a daemon killed, ClickHouse paused", both(pauseClickHouse, killDaemon)},
	{"a daemon paused, ClickHouse killed", both(killClickHouse, pauseDaemon)},
	{"a daemon cut off", cutOffDaemon},
	{"the log's leader killed", killLeader},
	{"the log's leader cut off", cutOffLeader},
}

var furtherFaults = []fault{
	{"the log's leader paused", pauseLeader},
	{"a daemon that is heard but hears nothing", deafenDaemon},
	{"the log's leader parted from its peers but not its clients, and healed", partLeader},
	{"the log's leader and a daemon killed", both(killLeader, killDaemon)},
	{"the log's leader and a daemon paused", both(pauseLeader, pauseDaemon)},
	{"every NATS server killed and started again", restartCluster},
}

func both(first, second cause) cause {
	return func(w *world, victim *cepdtest.Daemon) func() {
		mendFirst, mendSecond := first(w, victim), second(w, victim)
		return func() { mendSecond(); mendFirst() } // so a daemon also has to start while the rest is broken
	}
}

func killDaemon(_ *world, victim *cepdtest.Daemon) func() {
	victim.Kill()
	return victim.Restart
}

func pauseDaemon(_ *world, victim *cepdtest.Daemon) func() {
	victim.Signal(syscall.SIGSTOP)
	return func() { victim.Signal(syscall.SIGCONT) }
}

func killClickHouse(w *world, _ *cepdtest.Daemon) func() {
	must(w.t, syscall.Kill(w.clickHouse.PID(), syscall.SIGKILL))
	return func() {} // it is restarted by itself
}

func pauseClickHouse(w *world, _ *cepdtest.Daemon) func() {
	pid := w.clickHouse.PID()
	must(w.t, syscall.Kill(pid, syscall.SIGSTOP))
	return func() { _ = syscall.Kill(pid, syscall.SIGCONT) }
}

func killLeader(w *world, _ *cepdtest.Daemon) func() {
	leader := w.leader()
	leader.kill()
	return func() { leader.start(w.t) }
}

func pauseLeader(w *world, _ *cepdtest.Daemon) func() {
	leader := w.leader()
	leader.signal(syscall.SIGSTOP)
	return func() { leader.signal(syscall.SIGCONT) }
}

func cutOff(w *world, node string) func() {
	return w.network.cut(func(from, to string) bool { return from == node || to == node })
}

func cutOffDaemon(w *world, victim *cepdtest.Daemon) func() {
	return cutOff(w, daemonNode(slices.Index(w.daemons, victim)))
}

func cutOffLeader(w *world, _ *cepdtest.Daemon) func() { return cutOff(w, w.leader().name) }

// deafenDaemon lets a daemon's writes take effect without its learning so.
func deafenDaemon(w *world, victim *cepdtest.Daemon) func() {
	node := daemonNode(slices.Index(w.daemons, victim))
	return w.network.cut(func(_, to string) bool { return to == node })
}

// partLeader leaves some clients with a server that takes itself for the leader. They are not served
// there, and have no reason to leave it, so it heals once the others have chosen a new one.
func partLeader(w *world, _ *cepdtest.Daemon) func() {
	leader := w.leader()
	elections := func() (count int) {
		for _, server := range w.servers {
			if server != leader {
				count += strings.Count(server.said.String(), "new stream leader for '$G > "+bus.LogStream+"'")
			}
		}
		return count
	}
	before := elections()
	heal := w.network.cut(func(from, to string) bool {
		return w.servers[from] != nil && w.servers[to] != nil && (from == leader.name || to == leader.name)
	})
	defer heal()
	cepdtest.Eventually(w.t, "the others elect a leader", func() bool { return elections() > before })
	return func() {}
}

func restartCluster(w *world, _ *cepdtest.Daemon) func() {
	for _, server := range w.servers {
		server.kill()
	}
	for _, server := range w.servers {
		server.start(w.t)
	}
	return func() {}
}
