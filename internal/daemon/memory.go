package daemon

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime/debug"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"

	"github.com/cepd/cepd/internal/core"
)

const (
	// baseBytes is for the embedded server's caches, and for the queues of a lane and an archiver that are behind.
	baseBytes = 512 << 20
	// A byte of state, as the limits count it, needs so many of memory: its own, a snapshot's, and room for garbage.
	memoryPerStateByte = 4
	// By default, so many agents fit in a partition at their limit.
	agentsPerPartition = 4
	minMemory          = baseBytes + 128<<20
)

// settleMemory gives --memory its default. The other half is for ClickHouse and the file cache.
func (f *Flags) settleMemory() error {
	if f.Memory != 0 && f.Memory < minMemory {
		return errors.New("--memory must be at least " + humanize.IBytes(minMemory))
	}
	if f.Memory == 0 {
		machine, err := memlimit.ApplyFallback(memlimit.FromCgroup, memlimit.FromSystem)()
		if err != nil {
			return fmt.Errorf("cannot tell the machine's memory, so give --memory: %w", err)
		}
		f.Memory = Bytes(max(machine/2, minMemory))
	}
	return nil
}

// stateBytes is the state of each lane that fits in --memory. A daemon may have to run them all, the wide one too.
func (f *Flags) stateBytes(partitions int) int64 {
	lanes := int64(1)
	if partitions > 1 {
		lanes += int64(partitions)
	}
	return (int64(f.Memory) - baseBytes) / memoryPerStateByte / lanes
}

// limits lowers the default limits on state to what fits.
func (f *Flags) limits(partitions int) core.Limits {
	given, defaults := f.Limits, core.DefaultLimits()
	if given.MaxTotalBytes == 0 {
		given.MaxTotalBytes = Bytes(min(defaults.TotalBytes, f.stateBytes(partitions)))
		given.MaxAgentBytes = cmp.Or(given.MaxAgentBytes, min(Bytes(defaults.AgentBytes), given.MaxTotalBytes/agentsPerPartition))
	}
	return given.OrDefault()
}

// HoldMemory has Go collect garbage sooner as the process nears --memory. It is for a process that is one daemon.
func (d *Daemon) HoldMemory() {
	limits := d.Flags.limits(d.Store.Partitions)
	size := func(bytes int64) string { return humanize.IBytes(uint64(bytes)) }
	d.Log.Info("memory", "limit", size(int64(d.Flags.Memory)), "partition_state", size(limits.TotalBytes), "agent_state", size(limits.AgentBytes))
	if fits := d.Flags.stateBytes(d.Store.Partitions); limits.TotalBytes > fits {
		// A limit below what is in use would only keep the collector busy.
		d.Log.Warn("--max-total-bytes does not fit in --memory, so the daemon may use more than that", "fits", size(fits))
	} else if os.Getenv("GOMEMLIMIT") == "" {
		const unseenShare = 10 // Go does not count the program's code, or pages that it has yet to give back
		debug.SetMemoryLimit(int64(d.Flags.Memory - d.Flags.Memory/unseenShare))
	}
}
