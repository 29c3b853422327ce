package chaos

import (
	"syscall"

	"github.com/cepd/cepd/internal/testkit/cepdtest"
)

// A cause breaks something, and returns how to mend it.
type cause func(w *world, victim *cepdtest.Daemon) (mend func())

type fault struct {
	name  string
	cause cause
}

var singleFaults = []fault{
	// Judging does not wait for the archive, so its faults need no round of their own.
	{"a daemon killed, ClickHouse paused", both(pauseClickHouse, killDaemon)},
	{"a daemon paused, ClickHouse killed", both(killClickHouse, pauseDaemon)},
	{"the log's leader killed", killLeader},
	{"the log's leader paused", pauseLeader},
}

var compoundFaults = []fault{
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

func restartCluster(w *world, _ *cepdtest.Daemon) func() {
	for _, server := range w.servers {
		server.kill()
	}
	for _, server := range w.servers {
		server.start(w.t)
	}
	return func() {}
}
