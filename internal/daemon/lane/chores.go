package lane

import (
	"context"
	"time"

	"github.com/cepd/cepd/internal/core"
)

// With so many records' chores waiting, the lane does the next itself.
const maxChores = 16

func (m *Memory) takeChores() (chores []func()) {
	chores, m.chores = m.chores, nil
	return chores
}

func doAll(chores []func()) {
	for _, chore := range chores {
		chore()
	}
}

// settle ends an event's turn once its chores are done too, so that its agent waits for those and nobody else does.
func (l *run) settle(record *core.Record, took time.Duration) {
	if record.Control {
		return
	}
	agent, size, chores := record.Agent, len(record.Data), l.takeChores()
	if len(chores) == 0 {
		l.Turns.Judged(agent, size, took)
		return
	}
	finish := func() {
		began := time.Now()
		doAll(chores)
		l.Turns.Judged(agent, size, took+time.Since(began))
	}
	select {
	case l.aside <- finish:
	default:
		finish()
	}
}

func (l *run) doChores(ctx context.Context) {
	for {
		select {
		case finish := <-l.aside:
			finish()
		case <-ctx.Done():
			return
		}
	}
}
