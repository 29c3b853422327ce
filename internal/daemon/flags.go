package daemon

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/daemon/reviewer"
	"github.com/cepd/cepd/internal/log/bus"
	"github.com/cepd/cepd/patterns"
)

// Flags are the options of `cepd serve`, for kong.
type Flags struct {
	Patterns []string `sep:"none" default:"builtin" placeholder:"SRC" help:"A pattern file, a folder, or builtin. Repeat it for more; a later one overrides (default: builtin)."`
	Data     string   `default:"./cepd-data" placeholder:"DIR" help:"The data folder (default: ${default})."`
	HTTP     string   `name:"http" default:"127.0.0.1:8470" placeholder:"ADDR" help:"Where HTTP listens; port 0 picks a free one (default: ${default})."`

	Observe         bool          `group:"Judging" help:"Run every pattern in shadow: matches, but no commands or refusals."`
	ApprovalTimeout time.Duration `group:"Judging" default:"15m" help:"Deny an ask that nobody has answered in this time; 0 waits as long as the session lives."`
	CommandTTL      time.Duration `group:"Judging" name:"command-ttl" default:"10m" help:"How long a command other than terminate stays valid."`
	CheckTimeout    time.Duration `group:"Judging" default:"10s" help:"How long POST /v1/check waits for a verdict."`
	OTLPHold        time.Duration `group:"Judging" name:"otlp-hold" default:"6s" help:"How long what comes by OTLP waits for earlier spans."`
	SharePolicy     bool          `group:"Judging" help:"Let agents fetch the patterns, so that hooks can judge by them while the daemon is away."`
	IgnoreClaims    bool          `group:"Judging" help:"Ignore the role, user and environment that events claim: only tokens and roles' agents give them."`
	WarmRecords     uint64        `group:"Judging" default:"10000" help:"The most past records that a new pattern reads, without acting on them. Checks wait meanwhile; 0 is none."`

	Memory Bytes  `group:"Limits" placeholder:"SIZE" help:"What the daemon may use; the limits on state are fitted to it (default: half of the machine's or the container's)."`
	Limits Limits `embed:"" group:"Limits"`

	Review       reviewer.Flags  `embed:"" group:"Reviewer"`
	ReviewLimits reviewer.Limits `embed:"" group:"Reviewer"`

	ClickHouse              string `group:"Archive" name:"clickhouse" default:"local" placeholder:"DSN|local|none" help:"The archive (default: local, once installed)."`
	NoMask                  bool   `group:"Archive" help:"Archive secrets as they were sent."`
	RetentionDays           uint16 `group:"Archive" default:"90" help:"Days that the archive keeps a row; 0 is for ever."`
	QuarantineRetentionDays uint16 `group:"Archive" default:"400" help:"Days that it keeps the rows of a session that was quarantined."`

	LogMaxBytes   Bytes         `group:"Log" placeholder:"SIZE" help:"The size at which the log refuses events (default: as stored, or 4GiB)."`
	LogRetention  time.Duration `group:"Log" default:"24h" help:"How long archived records stay in the log while it is under half full."`
	SnapshotEvery time.Duration `group:"Log" default:"30s" help:"The longest time between snapshots of a changing state."`
	Partitions    int           `group:"Log" placeholder:"N" help:"Engines that share the log. Fixed when it is made (default: as stored, or 1)."`
	PartitionBy   string        `group:"Log" enum:",session,agent" default:"" placeholder:"session|agent" help:"What stays in one partition. Fixed likewise (default: as stored, or session)."`
	Buckets       int           `group:"Log" placeholder:"N" help:"Buckets that the partitions share. Fixed likewise (default: as stored, or 16)."`
	Replicas      int           `group:"Log" placeholder:"R" help:"Copies of each stream in a NATS cluster (default: as stored, or 1)."`
	ColdStandby   bool          `group:"Log" help:"Keep no copy of other daemons' lanes: less memory and CPU, but a takeover loads a snapshot."`

	Bus bus.Flags `embed:"" group:"NATS and credentials"`
}

// Limits override those of core.DefaultLimits where they are set.
type Limits struct {
	RateLimit       int           `placeholder:"N" help:"Events a second, and in a burst, from one agent to one partition; more are refused (default: no limit)."`
	MaxEventsPerKey int           `placeholder:"N" help:"Events that one step of a pattern remembers for one key."`
	MaxKeysPerAgent int           `placeholder:"N" help:"Sessions and other keys of one agent."`
	MaxAgentBytes   Bytes         `placeholder:"SIZE" help:"State of one agent."`
	MaxTotalBytes   Bytes         `placeholder:"SIZE" help:"State of one partition."`
	SessionIdle     time.Duration `placeholder:"DURATION" help:"Silence after which a session is forgotten, unless a window or a quarantine holds it."`
}

// Check refuses limits that make no sense.
func (l Limits) Check() error {
	if min(l.RateLimit, l.MaxEventsPerKey, l.MaxKeysPerAgent) < 0 || l.SessionIdle < 0 {
		return errors.New("a limit cannot be negative")
	}
	return nil
}

// OrDefault returns the engine's limits: those that were given, and the defaults for the rest.
func (l Limits) OrDefault() core.Limits {
	return core.Limits{
		EventsPerSecond: l.RateLimit, EventsPerKey: l.MaxEventsPerKey, KeysPerAgent: l.MaxKeysPerAgent,
		AgentBytes: int64(l.MaxAgentBytes), TotalBytes: int64(l.MaxTotalBytes), SessionIdle: l.SessionIdle,
	}.OrDefault()
}

// Bytes is a size written like 512MiB or 4GB.
type Bytes int64

// UnmarshalText implements encoding.TextUnmarshaler.
func (b *Bytes) UnmarshalText(text []byte) error {
	size, err := humanize.ParseBytes(string(text))
	if err != nil || size > math.MaxInt64 {
		return fmt.Errorf("%q is no size such as 512MiB or 4GB", text)
	}
	*b = Bytes(size)
	return nil
}

// The log must hold a configuration and a few of the largest events.
const minLogBytes = 4 << 20

func (f *Flags) check() error {
	switch {
	case f.LogMaxBytes != 0 && f.LogMaxBytes < minLogBytes:
		return errors.New("--log-max-bytes must be at least 4MiB")
	case f.SnapshotEvery < 10*time.Millisecond || f.CheckTimeout <= 0:
		return errors.New("--snapshot-every must be at least 10ms, and --check-timeout more than 0")
	case min(f.ApprovalTimeout, f.CommandTTL, f.LogRetention, f.OTLPHold) < 0:
		return errors.New("a duration cannot be negative")
	case f.Partitions < 0:
		return errors.New("a number of partitions cannot be negative")
	}
	return cmp.Or(f.settleMemory(), f.Limits.Check(), f.ReviewLimits.Check(f.Review))
}

func (f *Flags) layout() bus.Layout {
	return bus.Layout{Buckets: f.Buckets, Key: core.PartitionKey(f.PartitionBy), Replicas: f.Replicas, LogBytes: int64(f.LogMaxBytes)}
}

// config is what the engines should run, in a log of that shape.
func (f *Flags) config(set *patterns.Set, layout bus.Layout, partitions int) core.Config {
	c := core.NewConfig(set)
	c.Observe, c.ApprovalTimeout, c.ReviewTimeout = f.Observe, f.ApprovalTimeout, f.Review.Timeout()
	c.Buckets, c.PartitionKey, c.Partitions = layout.Buckets, layout.Key, partitions
	c.CommandTTL = cmp.Or(f.CommandTTL, c.CommandTTL)
	c.IgnoreClaims = f.IgnoreClaims
	c.Limits = f.limits(partitions)
	return c
}
