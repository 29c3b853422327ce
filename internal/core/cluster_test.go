package core

import (
	"encoding/json"
	"iter"
	"testing"
	"time"

	"github.com/cepd/cepd/schemas"
)

const everyLane = -1

// cluster is three partitions and the wide lane, which read one log, each at its own pace.
type cluster struct {
	testing.TB
	now      time.Time
	log      []laneRecord
	lanes    []*simulatedLane
	outcomes []schemas.Outcome
}

type laneRecord struct {
	Record
	lane int
}

type simulatedLane struct {
	options  Options
	engine   *Engine
	snapshot []byte
	read     int // records of the log
	sent     int // for so many, the outcomes are out
}

func newCluster(t testing.TB, text string) *cluster {
	c := &cluster{TB: t, now: epoch}
	c.load(text, 0)
	for i := range 4 {
		options := Options{Partition: i, Wide: i == 3, History: c.history(i)}
		c.lanes = append(c.lanes, &simulatedLane{options: options, engine: New(options), snapshot: New(options).Snapshot()})
	}
	return c
}

func (c *cluster) history(lane int) func(from, to uint64) iter.Seq[Record] {
	return func(from, to uint64) iter.Seq[Record] {
		return func(yield func(Record) bool) {
			for _, r := range c.log[from-1 : to-1] {
				if (lane == everyLane || r.lane == everyLane || r.lane == lane) && !yield(r.Record) {
					return
				}
			}
		}
	}
}

func (c *cluster) add(lane int, control bool, data []byte) {
	c.log = append(c.log, laneRecord{Record{Position: uint64(len(c.log) + 1), Time: c.now.UnixNano(), Control: control, Data: data}, lane})
}

func (c *cluster) load(text string, warmFrom uint64) {
	config := configOf(c, text, split, func(config *Config) { config.WarmFrom = warmFrom })
	c.add(everyLane, true, Control{Type: Configure, Config: &config}.Encode())
}

func (c *cluster) barrier() { c.add(everyLane, true, Control{Type: Barrier}.Encode()) }

func partitionOf(agent, session string) int { return Bucket(BySession, 12, agent, session) % 3 }

func (c *cluster) send(fields string) {
	var e schemas.Event
	if err := json.Unmarshal(eventJSON(fields), &e); err != nil {
		c.Fatal(err)
	}
	c.add(partitionOf(e.Agent, e.Session), false, eventJSON(fields))
}

// run has a lane judge up to so many of its records. After a crash, it passes everything on again.
func (c *cluster) run(lane, records int) {
	for l := c.lanes[lane]; records > 0 && l.read < len(c.log); {
		record := c.log[l.read]
		if l.read++; record.lane != lane && record.lane != everyLane {
			continue
		}
		records--
		effects := l.engine.Step(record.Record)
		if effects.Cause != "" {
			c.Fatalf("lane %d, record %d: %s", lane, record.Position, effects.Cause)
		}
		if l.read > l.sent {
			l.sent, c.outcomes = l.read, append(c.outcomes, effects.Outcomes...)
		}
		for _, a := range effects.Appends {
			switch {
			case a.Wide:
				c.add(3, true, a.Data)
			case a.Agent == "":
				c.add(everyLane, true, a.Data)
			default:
				c.add(partitionOf(a.Agent, a.Session), true, a.Data)
			}
		}
	}
}

func (c *cluster) crash(lane int) {
	l := c.lanes[lane]
	var err error
	if l.engine, err = Restore(l.snapshot, l.options); err != nil {
		c.Fatal(err)
	}
	l.read = int(l.engine.Position())
}

// settle runs the lanes until nothing waits, with a barrier whenever the wide lane wants one.
func (c *cluster) settle() {
	for length := 0; length < len(c.log); {
		length = len(c.log)
		for lane := range c.lanes {
			c.run(lane, length)
		}
		if deadline, ok := c.lanes[3].engine.NextDeadline(); length == len(c.log) && ok && deadline <= c.now.UnixNano() {
			c.barrier()
		}
	}
}

// unsplit returns the outcomes of one engine that judges the whole log by itself.
func (c *cluster) unsplit() (outcomes []schemas.Outcome) {
	for i, record := range c.log {
		var control Control
		if err := json.Unmarshal(record.Data, &control); !record.Control || err != nil {
			continue
		}
		if control.Config != nil {
			control.Config.Partitions = 1
		} else {
			control = Control{Type: Tick}
		}
		c.log[i].Data = control.Encode()
	}
	e := New(Options{History: c.history(everyLane)})
	for _, record := range c.log {
		outcomes = append(outcomes, e.Step(record.Record).Outcomes...)
	}
	return outcomes
}
