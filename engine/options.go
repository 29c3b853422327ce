package engine

import (
	"cmp"
	"errors"
	"time"

	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/patterns"
)

// Options match the flags of the same names of `cepd serve`.
// A zero means the daemon's default, except for ApprovalTimeout.
type Options struct {
	// Observe runs every pattern in shadow: it matches, but commands and refuses nothing.
	Observe bool
	// ApprovalTimeout denies a check that has waited so long. With zero, it waits as long as its session lives.
	ApprovalTimeout time.Duration
	// CommandTTL is how long a command other than terminate stays valid.
	CommandTTL time.Duration

	RateLimit       int           // events a second from one agent
	MaxEventsPerKey int           // that one step of a pattern remembers for one key
	MaxKeysPerAgent int           // sessions and other keys
	MaxAgentBytes   int64         // of one agent's state
	MaxTotalBytes   int64         // of all state
	SessionIdle     time.Duration // the silence after which a session is forgotten
}

func validate(set *patterns.Set, o Options) error {
	switch {
	case set == nil:
		return errors.New("the set of patterns is nil")
	case min(o.ApprovalTimeout, o.CommandTTL, o.SessionIdle) < 0:
		return errors.New("a duration in the options is negative")
	case min(o.RateLimit, o.MaxEventsPerKey, o.MaxKeysPerAgent) < 0 || min(o.MaxAgentBytes, o.MaxTotalBytes) < 0:
		return errors.New("a limit in the options is negative")
	}
	return nil
}

func (o Options) settings() core.Config {
	config := core.DefaultConfig()
	config.Observe, config.ApprovalTimeout = o.Observe, o.ApprovalTimeout
	config.CommandTTL = cmp.Or(o.CommandTTL, config.CommandTTL)
	config.Limits = core.Limits{
		EventsPerSecond: o.RateLimit,
		EventsPerKey:    o.MaxEventsPerKey,
		KeysPerAgent:    o.MaxKeysPerAgent,
		AgentBytes:      o.MaxAgentBytes,
		TotalBytes:      o.MaxTotalBytes,
		SessionIdle:     o.SessionIdle,
	}.OrDefault()
	return config
}
