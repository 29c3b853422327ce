// Package loadgen makes up agents' sessions. The same options give the same events.
package loadgen

import (
	"fmt"
	"iter"
	"math/rand/v2"
	"strings"

	"github.com/cepd/cepd/schemas"
)

// Options shape the load.
type Options struct {
	Events   int
	Seed     uint64
	Agents   int
	Sessions int     // that run at once
	Leaks    float64 // the share of sessions that read private data and then send it outside
}

// Events yields interleaved sessions, each in order. Those still running at the end are cut short.
func Events(o Options) iter.Seq[schemas.Event] {
	return func(yield func(schemas.Event) bool) {
		g := generator{Options: o, random: rand.New(rand.NewPCG(o.Seed, 0))} // must be repeatable
		running := make([][]schemas.Event, min(o.Sessions, o.Events))
		for range o.Events {
			session := &running[g.random.IntN(len(running))]
			if len(*session) == 0 {
				*session = g.session()
			}
			if !yield((*session)[0]) {
				return
			}
			*session = (*session)[1:]
		}
	}
}

type generator struct {
	Options
	random   *rand.Rand
	sessions int
}

func (g *generator) session() []schemas.Event {
	g.sessions++
	agent := fmt.Sprintf("agent-%d", 1+g.random.IntN(g.Agents))
	name := fmt.Sprintf("load-%d-%d", g.Seed, g.sessions)
	user := map[string]any{"id": fmt.Sprintf("user-%d", 1+g.random.IntN(1000))}

	events := []schemas.Event{
		{Kind: schemas.KindSessionStart, User: user},
		{Kind: schemas.KindInput, Text: g.prose(12)},
		{Kind: schemas.KindPlan, Text: g.prose(20), Usage: g.usage()},
	}
	for range 1 + g.random.IntN(8) {
		events = g.work(events)
	}
	if g.random.Float64() < g.Leaks {
		record := g.prose(30)
		events = g.call(events, "crm_lookup", map[string]any{"customer": g.word()}, record, "private")
		events = g.call(events, "send_email", map[string]any{"to": g.word() + "@outside.example", "body": record}, "sent", "external")
	}
	events = append(events,
		schemas.Event{Kind: schemas.KindOutput, Text: g.prose(25), Usage: g.usage()},
		schemas.Event{Kind: schemas.KindSessionEnd})
	for i := range events {
		events[i].Agent, events[i].Session = agent, name
	}
	return events
}

func (g *generator) work(events []schemas.Event) []schemas.Event {
	path := fmt.Sprintf("src/%s/%s.go", g.word(), g.word())
	switch g.random.IntN(4) {
	case 0:
		return g.call(events, "search", map[string]any{"query": g.prose(4)}, g.prose(60))
	case 1:
		return g.call(events, "read_file", map[string]any{"path": path}, g.prose(80), "file")
	case 2:
		return g.call(events, "write_file", map[string]any{"path": path, "content": g.prose(40)}, "written", "file", "write")
	default:
		return g.call(events, "bash", map[string]any{"command": fmt.Sprintf("grep -n %s %s | head", g.word(), path)}, g.prose(30), "shell")
	}
}

func (g *generator) call(events []schemas.Event, tool string, args map[string]any, result string, labels ...string) []schemas.Event {
	id := fmt.Sprintf("call-%d", len(events))
	return append(events,
		schemas.Event{Kind: schemas.KindToolCall, Tool: tool, CallID: id, Args: args, Labels: labels, Usage: g.usage()},
		schemas.Event{Kind: schemas.KindToolResult, CallID: id, Text: result})
}

func (g *generator) usage() schemas.Usage {
	tokens := 50 + g.random.Int64N(500)
	return schemas.Usage{Tokens: tokens, Cost: float64(tokens) / 1e6}
}

var words = strings.Fields(`account address agenda balance billing budget calendar catalog chart client contract
	delivery draft estimate forecast invoice ledger manual meeting memo order parcel payment policy price product
	project quarter receipt refund region release report request review route schedule shipment stock summary
	supplier survey ticket total travel update vendor warehouse`)

func (g *generator) word() string { return words[g.random.IntN(len(words))] }

func (g *generator) prose(length int) string {
	chosen := make([]string, length)
	for i := range chosen {
		chosen[i] = g.word()
	}
	return strings.Join(chosen, " ")
}
