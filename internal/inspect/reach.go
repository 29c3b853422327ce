package inspect

import (
	"slices"

	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/expr"
	"github.com/cepd/cepd/internal/inspect/hosts"
	"github.com/cepd/cepd/internal/inspect/infer"
)

// Reach is what a call contacts, opens and sends to.
type Reach struct{ Hosts, Paths, Recipients []string }

// A call that touches more is refused, if it is a check. Of a report, this many of each are kept.
const maxReach = 1000

// ReachOf reads a labelled event as patterns do. Only a call that sends, pays or shares has recipients.
func ReachOf(e *event.Event) (r Reach) {
	if e.Kind != event.ToolCall || len(e.Labels)+len(e.Inferred) == 0 {
		return r
	}
	v := &expr.View{Event: e}
	is := func(label string) bool { return slices.Contains(e.Labels, label) || slices.Contains(e.Inferred, label) }
	touched := touchesOf(v)
	endpoints := touched.Endpoints
	if len(endpoints) == 0 && slices.Contains(e.Inferred, infer.Network) && !is("shell") && !is("code") {
		for _, link := range hosts.Find(string(e.Args)) {
			endpoints = append(endpoints, hosts.Parse(link))
		}
	}
	r.Hosts = distinctTexts(endpoints, func(e hosts.Endpoint) (string, bool) { return e.Host, e.Host != "" })
	r.Paths = distinctTexts(touched.Paths, pathFields["paths"])
	if is(infer.External) && len(r.Hosts) == 0 {
		r.Recipients = slices.Clone(targetsOf(v))
	}
	for _, list := range []*[]string{&r.Hosts, &r.Paths, &r.Recipients} {
		*list = (*list)[:min(len(*list), maxReach)]
	}
	return r
}
