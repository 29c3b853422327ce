// Package inventory lists the tools that recorded events show, with the labels that each was given or seems to deserve.
package inventory

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/rule"
	"github.com/cepd/cepd/internal/inspect/infer"
)

// Basis says where a tool's labels come from.
type Basis string

// The bases.
const (
	Given    Basis = "given"    // the user's catalogue, or the events themselves
	Builtin  Basis = "builtin"  // the pack's catalogue
	Inferred Basis = "inferred" // the tool's name, arguments and definition
	Unknown  Basis = "none"     // nobody labelled it, and inference is off
)

// Tool is what is known of one tool.
type Tool struct {
	Name    string   `json:"tool"`
	Calls   int      `json:"calls"`
	Basis   Basis    `json:"basis"`
	Labels  []string `json:"labels"`
	Targets []string `json:"targets"`
	Why     []string `json:"why"` // for inferred labels, the reason for each
}

// Inventory collects tools from events. The zero value is empty.
type Inventory struct {
	tools map[string]*sighting
}

type sighting struct {
	calls       int
	ownLabels   []string
	definitions []infer.Definition
	declared    event.Object   // made-up arguments that fit its input schema
	samples     []event.Object // the arguments of its first calls
}

// An optional argument can change the reading, so several calls are read.
const maxSamples = 64

// Add notes an event's call and its tool definitions.
func (inv *Inventory) Add(e *event.Event) {
	for item := range e.Tools.Items() {
		if name, definition := infer.ReadDefinition(event.Value(strings.Clone(string(item)))); name != "" {
			seen := inv.sightingOf(name)
			seen.declared = declaredArgs(item)
			if !slices.ContainsFunc(seen.definitions, definition.Same) {
				seen.definitions = append(seen.definitions, definition)
			}
		}
	}
	if e.Tool == "" || e.Kind&(event.ToolCall|event.ToolResult) == 0 {
		return
	}
	seen := inv.sightingOf(e.Tool)
	for _, label := range e.OwnLabels {
		seen.ownLabels = rule.Union(seen.ownLabels, []string{strings.Clone(label)})
	}
	if e.Kind != event.ToolCall {
		return
	}
	if seen.calls++; len(seen.samples) < maxSamples {
		seen.samples = append(seen.samples, event.Object(strings.Clone(string(e.Args))))
	}
}

func (inv *Inventory) sightingOf(name string) *sighting {
	if inv.tools == nil {
		inv.tools = map[string]*sighting{}
	}
	if inv.tools[name] == nil {
		inv.tools[strings.Clone(name)] = new(sighting)
	}
	return inv.tools[name]
}

// declaredArgs gives each property of a definition's input schema a value, for a tool that was never called.
func declaredArgs(definition event.Value) event.Object {
	var tool struct {
		InputSchema struct {
			Properties map[string]struct{ Type any }
		}
	}
	_ = json.Unmarshal([]byte(definition), &tool) // a schema that is malformed declares nothing
	args := map[string]any{}
	for name, property := range tool.InputSchema.Properties {
		switch {
		case property.Type == "boolean":
			args[name] = true
		case strings.HasSuffix(strings.ToLower(name), "url"):
			args[name] = "https://example.com/"
		default:
			args[name] = "value"
		}
	}
	data, _ := json.Marshal(args) // it holds only text and booleans
	return event.Object(data)
}

// Tools describes each tool under a catalogue, by name.
func (inv *Inventory) Tools(catalogue *rule.Catalogue) []Tool {
	var tools []Tool
	for _, name := range slices.Sorted(maps.Keys(inv.tools)) {
		seen, entry := inv.tools[name], catalogue.Describe(name)
		tool := Tool{Name: name, Calls: seen.calls, Labels: rule.Union(entry.Labels, seen.ownLabels), Targets: entry.Targets}
		switch {
		case entry.Own || len(seen.ownLabels) > 0:
			tool.Basis = Given
		case len(entry.Labels) > 0:
			tool.Basis = Builtin
		case !catalogue.Infers:
			tool.Basis = Unknown
		default:
			tool.infer(seen)
		}
		tools = append(tools, tool)
	}
	return tools
}

func (t *Tool) infer(seen *sighting) {
	t.Basis = Inferred
	samples := seen.samples
	if len(samples) == 0 {
		samples = []event.Object{seen.declared}
	}
	for _, args := range samples {
		reading := infer.OfTool(t.Name, args, seen.definitions...)
		t.Targets = rule.Union(t.Targets, reading.TargetArgs)
		for i, label := range reading.Labels {
			if !slices.Contains(t.Labels, label) {
				t.Labels, t.Why = append(t.Labels, label), append(t.Why, label+": "+reading.Why[i])
			}
		}
	}
}
