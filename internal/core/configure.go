package core

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"sync"
	"time"

	"github.com/cepd/cepd/correct"
	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/expr"
	"github.com/cepd/cepd/internal/core/rule"
	"github.com/cepd/cepd/patterns"
	"github.com/cepd/cepd/schemas"
	"github.com/cepd/cepd/window"
)

var errNotConfigured = errors.New("no patterns were in force yet")

// DefaultConfig returns the default settings, with no patterns.
func DefaultConfig() Config {
	return Config{Semantics: Semantics, Limits: DefaultLimits(), CommandTTL: 10 * time.Minute}
}

// NewConfig returns the configuration that runs a set within the default limits.
func NewConfig(set *patterns.Set) Config {
	config := DefaultConfig()
	config.Patterns = set.Bundle()
	return config
}

// Set compiles the patterns.
func (c Config) Set() (*patterns.Set, error) { return patterns.Unbundle(c.Patterns) }

// Validate reports why an engine would refuse the configuration.
func (c Config) Validate() error { return new(SetCache).Validate(c) }

// SetCache holds the set that was compiled last. It spares a lane, and the checks behind it,
// from compiling what Validate or another lane just has. It is safe for concurrent use.
type SetCache struct {
	mutex  sync.Mutex
	bundle []byte
	set    *patterns.Set
}

// NewSetCache returns a cache that holds a set already.
func NewSetCache(set *patterns.Set) *SetCache { return &SetCache{bundle: set.Bundle(), set: set} }

// Set returns a configuration's patterns, compiled.
func (s *SetCache) Set(config Config) (*patterns.Set, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.set == nil || !bytes.Equal(config.Patterns, s.bundle) {
		set, err := config.Set()
		if err != nil {
			return nil, err
		}
		s.bundle, s.set = config.Patterns, set
	}
	return s.set, nil
}

// Validate is Config.Validate, and keeps the set.
func (s *SetCache) Validate(config Config) error {
	set, err := s.Set(config)
	if err != nil {
		return err
	}
	return config.check(set.Rules())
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
	hasState := p.Shape.Remembers() || p.Cooldown > 0
	local := p.By == rule.BySession || p.By == rule.ByAgent && c.PartitionKey == ByAgent
	return c.Partitions > 1 && hasState && !local && p.By != rule.ByPartOfSession && c.runs(p)
}

// policy is the configuration in force, compiled for one lane.
type policy struct {
	config    Config
	set       *patterns.Set
	rules     *rule.Set // nil before the first Configure
	frame     *expr.Frame
	corrector correct.Corrector
	preparer  *preparer // or nil

	partIDs     map[uint64]bool // of what the lane's patterns may file
	readsFlow   bool
	seesMatches bool
}

func (p *policy) bucket(of *event.Event) int {
	return Bucket(p.config.PartitionKey, p.config.Buckets, of.Agent, of.Session)
}

// loader puts configurations in force.
type loader struct {
	*common
	matcher *window.Matcher
	link    *link

	wide    bool // it loads the patterns that span partitions, not the others
	history func(from, to uint64) iter.Seq[Record]
	sets    *SetCache
}

// turn is a configuration's place among the events.
type turn struct {
	order   uint64
	arrived []byte // in the wide lane, the items of the record at hand
}

func (l *loader) configure(config Config, at turn) error {
	set, err := l.sets.Set(config)
	if err != nil {
		return err
	}
	if err := config.check(set.Rules()); err != nil {
		return err
	}
	before := l.policy.partIDs
	l.policy.set = set
	l.use(config, set.Rules())
	if config.WarmFrom > 0 && before != nil && l.history != nil {
		l.warm(before, at)
	}
	return nil
}

// use switches patterns. Those whose matching is unchanged find their state where they left it.
func (l *loader) use(config Config, rules *rule.Set) {
	next := policy{config: config, set: l.policy.set, rules: rules, frame: rules.Compiler.NewFrame(), partIDs: map[uint64]bool{}}
	next.corrector = correct.Corrector{Frame: next.frame, Labeller: rule.NewLabeller(rules.Catalogue), Observe: config.Observe}
	next.corrector.ReviewsReports = config.ReviewReports
	var own, others []*rule.Pattern
	for _, p := range rules.Patterns {
		next.seesMatches = next.seesMatches || expr.KindsOf(p.Triggers)&event.Match != 0
		switch {
		case !config.runs(p):
		case config.isWide(p) != l.wide:
			others = append(others, p)
		default:
			own = append(own, p)
			next.readsFlow = next.readsFlow || p.ReadsFlow || config.hasReviewer() && p.Review != rule.ReviewNever
			next.partIDs[p.StateID], next.partIDs[p.CooldownID()] = true, true
		}
	}
	if !l.wide {
		next.preparer = newPreparer(rules)
	}
	l.policy = next
	l.link.interest = nil
	if !l.wide && len(others) > 0 {
		l.link.interest = newWideInterest(others)
	}
	l.matcher.Use(own, next.frame, config.Limits.EventsPerKey, config.Limits.SessionIdle)
	for _, key := range l.roster.space.Keys() {
		l.roster.space.Clear(key, next.partIDs)
	}
}
