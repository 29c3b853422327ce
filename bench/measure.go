package main

import (
	"fmt"
	"runtime"
	"syscall"
	"time"

	"github.com/cepd/cepd/bench/workload"
)

// pass is one run of a fresh engine over a workload.
type pass struct {
	CPU       time.Duration    `json:"cpuNs"`
	LiveBytes int64            `json:"liveBytes"` // what the workload's lead left on the heap
	Matches   []workload.Match `json:"matches"`
}

// contender runs so many passes.
type contender struct {
	name string
	run  func(w workload.Workload, passes int) ([]pass, error)
}

// best returns the fastest pass, so that the others are its warm-up.
// It fails unless every pass found the workload's matches.
func (c contender) best(w workload.Workload, passes int) (pass, error) {
	progress("%s: %s", w.Name, c.name)
	all, err := c.run(w, passes)
	if err != nil {
		return pass{}, fmt.Errorf("%s on %s: %w", c.name, w.Name, err)
	}
	best := all[0]
	for _, next := range all {
		if err := w.Verify(next.Matches); err != nil {
			return pass{}, fmt.Errorf("%s on %s: %w", c.name, w.Name, err)
		}
		progress("  %v of CPU, %d matches", next.CPU.Round(time.Millisecond), len(next.Matches))
		if next.CPU < best.CPU {
			best = next
		}
	}
	return best, nil
}

func repeat(passes int, once func() (pass, error)) ([]pass, error) {
	all := make([]pass, passes)
	for i := range all {
		var err error
		if all[i], err = once(); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// cpuOf returns the user and system time of all threads, the collector's included.
func cpuOf(work func()) time.Duration {
	runtime.GC()
	before := cpuTime()
	work()
	return cpuTime() - before
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only on bad arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func liveHeap() int64 {
	runtime.GC()
	runtime.GC() // empties the pools
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func microsEach(cpu time.Duration, events int) float64 { return cpu.Seconds() * 1e6 / float64(events) }
