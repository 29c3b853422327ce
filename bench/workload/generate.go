package workload

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
)

// StartMs is the time of a workload's first event. The others follow a millisecond apart.
const StartMs = 1_767_225_600_000

// EventBytes is the usual size of an event.
const EventBytes = 400

// Event is what is encoded.
type Event struct {
	ID      string   `json:"id"`
	Time    int64    `json:"time"`
	Agent   string   `json:"agent"`
	Session string   `json:"session"`
	Kind    string   `json:"kind"`
	Check   bool     `json:"check,omitempty"`
	Tool    string   `json:"tool"`
	Labels  []string `json:"labels,omitempty"`
	Args    Args     `json:"args"`
	Text    string   `json:"text,omitempty"`
}

// Args are an event's arguments. No rule reads Note.
type Args struct {
	Path string `json:"path"`
	Rows int    `json:"rows"`
	Note string `json:"note,omitempty"`
}

// Workload is the input of one comparison.
type Workload struct {
	Name   string
	Rules  []Rule
	Events [][]byte // JSON
	Want   []Match  // after the lead
	// Lead is how many events only build state: an engine is weighed after
	// them, and timed from there on.
	Lead int
}

// ID returns the id of a workload's event.
func ID(index int) string { return "e" + strconv.Itoa(index) }

type generator struct {
	*rand.Rand
	workload   Workload
	reference  *reference
	eventBytes int
	checks     bool
}

func newGenerator(name string, seed uint64, rules ...Rule) *generator {
	return &generator{
		Rand:       rand.New(rand.NewPCG(seed, 0)),
		workload:   Workload{Name: name, Rules: rules},
		reference:  newReference(rules),
		eventBytes: EventBytes,
	}
}

// add appends an event with the condition's kind, tool and label, and one of so many paths.
func (g *generator) add(session int, like Condition, paths int) {
	index := len(g.workload.Events)
	event := Event{
		ID:      ID(index),
		Time:    StartMs + int64(index),
		Agent:   fmt.Sprint("agent-", session%50),
		Session: fmt.Sprintf("session-%08d", session),
		Kind:    like.Kind,
		Check:   g.checks,
		Tool:    like.Tool,
		Args:    Args{Path: fmt.Sprintf("/srv/project/job-%d.sh", g.IntN(paths)), Rows: g.IntN(100)},
	}
	if event.Tool == "" {
		event.Tool = like.Label + "_service"
	}
	if like.Label != "" {
		event.Labels = []string{like.Label}
	}
	prose := g.prose(g.eventBytes - len(encode(&event)) - len(`,"text":""`))
	if event.Kind == "tool_result" {
		event.Text = prose
	} else {
		event.Args.Note = prose
	}
	g.workload.Events = append(g.workload.Events, encode(&event))
	g.workload.Want = g.reference.judge(g.workload.Want, &event)
}

// addFor appends an event for a step of the rule or, one time in four, for no rule.
func (g *generator) addFor(session int, rule Rule) {
	const paths = 4
	switch draw := g.IntN(8); {
	case draw == 0:
		g.add(session, call("search"), paths)
	case draw == 1:
		g.add(session, Condition{Kind: "tool_result", Tool: "search", Label: "untrusted"}, paths)
	case draw < 7:
		g.add(session, rule.First, paths)
	default:
		g.add(session, rule.Last, paths)
	}
}

func (g *generator) endLead() { g.workload.Lead, g.workload.Want = len(g.workload.Events), nil }

var words = strings.Fields(`the a of to and in for with quarterly report customer order invoice shipped
	pending review build passed failed retry warehouse total account meeting notes summary update 2026 417`)

func (g *generator) prose(bytes int) string {
	var text strings.Builder
	for text.Len() < bytes {
		text.WriteString(words[g.IntN(len(words))])
		text.WriteByte(' ')
	}
	return text.String()[:bytes]
}

func encode(event *Event) []byte {
	data, err := json.Marshal(event)
	if err != nil {
		panic(err) // it holds only text and integers
	}
	return data
}
