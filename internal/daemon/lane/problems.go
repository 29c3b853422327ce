package lane

import (
	"maps"
	"slices"
	"sync"
)

// problems gathers what keeps a lane from working into its lease, where every
// daemon's /readyz finds it. It is safe for concurrent use.
type problems struct {
	lane *run

	mu     sync.Mutex
	errors map[string]error
	behind bool
	live   bool // it has caught up once
}

func (p *problems) init(l *run) { p.lane, p.errors, p.behind = l, map[string]error{}, true }

func (p *problems) part(activity string) string { return "lane " + p.lane.Name + ", " + activity }

func (p *problems) reporter(activity string) func(error) {
	return func(err error) {
		p.mu.Lock()
		defer p.mu.Unlock()
		if err == nil && p.errors[activity] == nil {
			return
		}
		if p.errors[activity] = err; err == nil {
			delete(p.errors, activity)
		}
		p.lane.Board.Report(p.part(activity), err)
		p.publish()
	}
}

func (p *problems) setBehind(behind bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.behind == behind {
		return
	}
	if p.behind = behind; !p.live {
		p.live = true
		p.lane.Board.Report("lane "+p.lane.Name, nil)
		p.lane.Log.Info("judging", "lane", p.lane.Name, "position", p.lane.through.Load())
	}
	p.publish()
}

func (p *problems) publish() {
	switch {
	case len(p.errors) > 0:
		p.lane.lease.SetProblem(p.errors[slices.Min(slices.Collect(maps.Keys(p.errors)))].Error())
	case p.behind:
		p.lane.lease.SetProblem("catching up with the log")
	default:
		p.lane.lease.SetProblem("")
	}
}

func (p *problems) clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for activity := range p.errors {
		p.lane.Board.Report(p.part(activity), nil)
	}
}
