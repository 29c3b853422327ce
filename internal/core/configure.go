package core

import (
	"bytes"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/cepd/cepd/correct"
	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/expr"
	"github.com/cepd/cepd/internal/core/rule"
	"github.com/cepd/cepd/patterns"
	"github.com/cepd/cepd/schemas"
)

var errNotConfigured = errors.New("no patterns were in force yet")

func defaultConfig() Config { return Config{Limits: DefaultLimits(), CommandTTL: 10 * time.Minute} }

// NewConfig returns the configuration that runs a set within the default limits.
func NewConfig(set *patterns.Set) Config {
	config := defaultConfig()
	config.Patterns = set.Bundle()
	return config
}

// lastCompiled spares a lane, and the checks behind it, from compiling what
// Validate or another lane just has.
var lastCompiled struct {
	sync.Mutex
	bundle []byte
	set    *patterns.Set
}

// Set compiles the patterns.
func (c Config) Set() (*patterns.Set, error) {
	lastCompiled.Lock()
	defer lastCompiled.Unlock()
	if lastCompiled.set == nil || !bytes.Equal(c.Patterns, lastCompiled.bundle) {
		set, err := patterns.Unbundle(c.Patterns)
		if err != nil {
			return nil, err
		}
		lastCompiled.bundle, lastCompiled.set = c.Patterns, set
	}
	return lastCompiled.set, nil
}

// Validate reports why an engine would refuse the configuration.
func (c Config) Validate() error {
	set, err := c.Set()
	if err != nil {
		return err
	}
	return c.check(set.Rules())
}

func (c Config) check(rules *rule.Set) error {
	if l := c.Limits; l.EventsPerKey <= 0 || l.KeysPerAgent <= 0 || l.AgentBytes <= 0 || l.TotalBytes <= 0 || l.SessionIdle <= 0 {
		return errors.New("each limit on state must be above 0")
	}
	var problems []error
	for _, p := range rules.Patterns {
		if !c.isWide(p) {
			continue
		}
		const ways = "key it by session, run one partition, or partition by agent if it is keyed by agent"
		if p.Then.Action.AtLeast(schemas.Modify) && !p.Then.Action.AtLeast(schemas.Redirect) {
			problems = append(problems, fmt.Errorf("the pattern %q is keyed wider than the log's partitions, so it cannot answer %s in time: "+
				"make its action warn, redirect or terminate, %s", p.ID, p.Then.Action, ways))
		} else if p.ReadsFlow {
			problems = append(problems, fmt.Errorf("the pattern %q is keyed wider than the log's partitions, so it cannot follow a session's data flow: %s", p.ID, ways))
		}
	}
	return errors.Join(problems...)
}

// isWide reports whether a pattern's state would be split among partitions.
func (c Config) isWide(p *rule.Pattern) bool {
	hasState := p.When == nil || p.Cooldown > 0
	local := p.By == rule.BySession || p.By == rule.ByAgent && c.PartitionKey == ByAgent
	return c.Partitions > 1 && hasState && !local && p.Mode != schemas.Disabled
}

// configure switches to a configuration whose record has that order.
func (e *Engine) configure(config Config, order uint64) error {
	set, err := config.Set()
	if err != nil {
		return err
	}
	if err := config.check(set.Rules()); err != nil {
		return err
	}
	before := e.partIDs
	e.set = set
	e.use(config, set.Rules())
	if config.WarmFrom > 0 && before != nil && e.options.History != nil {
		e.warm(before, order)
	}
	return nil
}

// use switches patterns. Those whose matching is unchanged find their state where they left it.
func (e *Engine) use(config Config, rules *rule.Set) {
	var own, others []*rule.Pattern
	e.partIDs, e.readsFlow, e.seesMatches = map[uint64]bool{}, false, false
	for _, p := range rules.Patterns {
		e.seesMatches = e.seesMatches || expr.KindsOf(p.Triggers)&event.Match != 0
		switch {
		case p.Mode == schemas.Disabled:
		case config.isWide(p) != e.options.Wide:
			others = append(others, p)
		default:
			own, e.readsFlow = append(own, p), e.readsFlow || p.ReadsFlow
			e.partIDs[p.StateID], e.partIDs[p.CooldownID()] = true, true
		}
	}
	if e.wide = nil; !e.options.Wide && len(others) > 0 {
		e.wide = newWideInterest(others)
	}
	e.config, e.rules, e.frame = config, rules, rules.Compiler.NewFrame()
	e.corrector = correct.Corrector{Frame: e.frame, Labeller: rule.NewLabeller(rules.Catalogue), Observe: config.Observe}
	e.matcher.Use(own, e.frame, config.Limits.EventsPerKey, config.Limits.SessionIdle)
	for _, key := range e.space.Keys() {
		e.space.Clear(key, e.partIDs)
	}
}
