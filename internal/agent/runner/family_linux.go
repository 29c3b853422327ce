package runner

import (
	"fmt"
	"os"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

const (
	clockTick = 10 * time.Millisecond // the unit of CPU time in /proc
	killWait  = 10 * time.Second
)

// family is all that a command has started, whatever group or session it has moved to.
type family struct {
	// Children that we had before the command, as after `server & exec cepd run ...`, with their start times.
	strangers map[int]uint64
	spent     time.Duration
}

// adoptFamily makes orphans our children, so that none can leave the family.
func adoptFamily(attributes *syscall.SysProcAttr) (*family, error) {
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return nil, fmt.Errorf("adopt the command's orphans: %w", err)
	}
	// Otherwise the command could read the removed secrets in our /proc/PID/environ.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return nil, fmt.Errorf("hide the environment: %w", err)
	}
	attributes.Pdeathsig = syscall.SIGKILL
	before, err := new(family).members()
	f := &family{strangers: map[int]uint64{}, spent: reapedCPU()}
	for _, p := range before {
		f.strangers[p.PID] = p.Starttime
	}
	return f, err
}

func (f *family) members() ([]procfs.ProcStat, error) {
	all, err := procfs.AllProcs()
	if err != nil {
		return nil, fmt.Errorf("list processes: %w", err)
	}
	children := map[int][]procfs.ProcStat{}
	for _, p := range all {
		stat, err := p.Stat()
		if started, known := f.strangers[p.PID]; err == nil && (!known || started != stat.Starttime) {
			children[stat.PPID] = append(children[stat.PPID], stat)
		}
	}
	members := children[os.Getpid()]
	for i := 0; i < len(members); i++ {
		members = append(members, children[members[i].PID]...)
		delete(children, members[i].PID)
	}
	return members, nil
}

// usage returns the CPU time of the living and the dead, and the resident memory of the living.
func (f *family) usage() (cpu time.Duration, memoryBytes uint64) {
	cpu = reapedCPU() - f.spent
	members, _ := f.members() // /proc was readable at the start, and the kernel's limits remain
	for _, p := range members {
		cpu += time.Duration(int(p.UTime+p.STime)+p.CUTime+p.CSTime) * clockTick
		memoryBytes += uint64(p.ResidentMemory())
	}
	return cpu, memoryBytes
}

func reapedCPU() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_CHILDREN, &usage) // cannot fail with these arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// kill goes on until no member is left, as one may fork while the others die.
func (f *family) kill() error {
	for began := time.Now(); ; time.Sleep(time.Millisecond) {
		members, err := f.members()
		if err != nil || len(members) == 0 {
			return err
		}
		if time.Since(began) > killWait {
			return fmt.Errorf("%d processes could not be killed, among them %d", len(members), members[0].PID)
		}
		for _, p := range members {
			_ = syscall.Kill(p.PID, syscall.SIGKILL) // one that lives on is found again
		}
	}
}
