package lane

import (
	"context"
	"time"

	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/log/retry"
	"github.com/cepd/cepd/internal/log/store"
)

const (
	minTickPause = 10 * time.Millisecond
	maxTickPause = time.Second
	// Each partition answers a barrier with a record of its own.
	minBarrierPause = 50 * time.Millisecond
)

var (
	tickRecord    = core.Control{Type: core.Tick}.Encode()
	barrierRecord = core.Control{Type: core.Barrier}.Encode()
)

// timers make the log's clock pass the engine's deadlines when no event does.
// A tick goes to the end of the log, behind whatever a timer waits for, so a
// lane that is behind never fires one early. The wide lane's clock is that of its
// slowest partition, so it ticks by a barrier that all of them answer.
type timers struct {
	alarm    *time.Timer
	setFor   int64 // the deadline that the alarm is set for, or 0
	ticking  bool
	tickedAt time.Time
	ticked   int64 // the deadline of the last tick
	pause    time.Duration
}

func (l *run) setAlarm() {
	t := &l.timers
	deadline, ok := l.engine.NextDeadline()
	if !ok || !l.drained || t.ticking || t.setFor != 0 && t.setFor <= deadline {
		return
	}
	t.setFor = deadline
	// A wall clock that is set, or a machine that sleeps, leaves a timer far off.
	wait := min(time.Until(time.Unix(0, deadline))+time.Millisecond, maxTickPause)
	t.alarm.Reset(max(wait, t.pause-time.Since(t.tickedAt)))
}

func (l *run) tick(ctx context.Context) {
	t := &l.timers
	t.setFor = 0
	deadline, ok := l.engine.NextDeadline()
	if !ok || !l.drained || time.Now().UnixNano() <= deadline {
		return
	}
	record, shortest := tickRecord, minTickPause
	if l.Name == store.WideLane {
		record, shortest = barrierRecord, minBarrierPause
	}
	// The same deadline again means that the server's clock is behind this one, or a partition is.
	if t.pause = min(2*t.pause, maxTickPause); deadline != t.ticked {
		t.pause = shortest
	}
	t.ticked, t.tickedAt, t.ticking = deadline, time.Now(), true
	l.tasks.Go(func() {
		request, cancel := context.WithTimeout(ctx, retry.Request)
		defer cancel()
		if _, err := l.Store.Append(request, l.Control, record); err != nil {
			l.Log.Debug("a tick was not written, and is tried again", "lane", l.Name, "error", err)
		}
		l.call(ctx, func() { t.ticking = false })
	})
}
