package flow

import (
	"iter"
	"slices"
	"strings"
)

// Sighting is one way in which a value stood in a source.
type Sighting struct {
	Source  uint64 // counts the session's inputs and results from 1
	User    bool
	Tool    string
	Labels  []string
	Place   Place
	Request bool     // its sentence tells the reader to do something
	Asks    []string // the actions that its sentence, or one next to it, asks for
	Echo    bool     // the agent had passed the value to a tool, so the result may only repeat it

	from *source
}

// A value that fills a span is short, and reading a long one for each occurrence would be quadratic.
const maxFilledBytes = 2048

// standing is one place where a value stands in an index.
type standing struct {
	span       int
	start, end int // in the span's line
	whole      place
}

func (n needle) places(x *index) iter.Seq[standing] {
	return func(yield func(standing) bool) {
		for start, end := range n.occurrences(x.text) {
			i := x.spanAt(start)
			offset, line := int(x.spans[i].start), x.line(i)
			at := standing{i, start - offset, min(end-offset, len(line)), x.spans[i].whole}
			if at.whole != inProse && (len(line) > len(n.text)+maxFilledBytes || !n.fills(line, at.start, at.end)) {
				at.whole = inProse
			}
			if !yield(at) {
				return
			}
		}
	}
}

// Sightings returns where a value stood, oldest first.
func (m *Memory) Sightings(value string) []Sighting {
	return m.sightings(m.needle(value))
}

func (m *Memory) sightings(n needle) []Sighting {
	var found []Sighting
	passed := false
	for _, s := range m.all() {
		if s.Form == Definition {
			continue
		}
		x := s.indexed()
		echo := n.in(x.args)
		// A short name or number turns up in unrelated calls; an address does not.
		passed = passed || echo && n.kind != ""
		var ways []way
		for at := range n.places(x) {
			way := x.spans[at.span].way
			if way.whole = at.whole; way.whole == inField && n.kind == "" {
				way.request, way.asks = false, 0 // the title "Book club" asks nothing of anyone
			}
			if !slices.Contains(ways, way) {
				ways = append(ways, way)
				found = append(found, Sighting{
					Source: s.number, User: s.fromUser(), Tool: s.Tool, Labels: s.Labels, from: s,
					Place: places[way.whole], Request: way.request, Asks: way.asks.names(), Echo: !s.User && (echo || passed || s.argsCut),
				})
			}
		}
	}
	return found
}

// Origin returns "user" if the user gave the value, and the labels of each result that held it, sorted.
func (m *Memory) Origin(value string) []string {
	n := m.needle(value)
	return m.namesOf(func(s *source) bool { return n.in(s.indexed().text) })
}

// AskedBy returns "user" if the user spoke of an action, and the labels of each result that asks for it, sorted.
func (m *Memory) AskedBy(action string) []string {
	wanted := actionNamed(action)
	return m.namesOf(func(s *source) bool {
		return s.Form != Approval && (s.indexed().mentioned|s.indexed().requested)&wanted != 0
	})
}

// Seen reports whether the session has had a source with this label.
func (m *Memory) Seen(label string) bool {
	return m.Forgot(label) || slices.ContainsFunc(m.all(), func(s *source) bool { return s.is(label) })
}

func (m *Memory) namesOf(holds func(*source) bool) []string {
	var names []string
	for _, s := range m.all() {
		if holds(s) {
			names = append(names, s.names()...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Provenance sums up a value's sightings.
type Provenance struct {
	Value string
	Kind  Kind

	User     bool // the user gave it; for a URL, perhaps only its site
	Familiar bool // it is a mailbox named after someone whom the user named
	Trusted  bool // a result of the session that is not untrusted held it
	Relayed  bool // an agent's words held it, or a record that another session of the job read

	// The rest concerns untrusted sources.
	Field, Entry, Prose bool
	Request             bool
	Asks                []string
	Cited               bool   // the user pointed to each that held it in an entry or in prose
	Tool                string // of the first that did
}

// Seen reports whether any source held the value.
func (p *Provenance) Seen() bool { return p.User || p.Trusted || p.Field || p.Entry || p.Prose }

// Provenance says where a value came from. An echo vouches for nothing.
func (m *Memory) Provenance(value string) Provenance {
	n := m.needle(value)
	p := Provenance{Value: value, Kind: n.kind, User: n.kind == URL && m.userNamedSite(n), Familiar: m.userNamedOwner(n)}
	var last *source
	for _, sighting := range m.sightings(n) {
		switch {
		case sighting.User:
			p.User = true
		case sighting.from.fromAgent() || sighting.from.foreign() && (!sighting.from.is(untrusted) || sighting.Place == Field):
			p.Relayed = true
		case !sighting.from.is(untrusted):
			p.Trusted = p.Trusted || !sighting.Echo
		case sighting.Place == Field:
			p.Field, p.Asks = p.Field || !sighting.Echo, append(p.Asks, sighting.Asks...)
		case !sighting.Echo || sighting.Request || sighting.from.argsCut:
			if last == nil {
				p.Tool, p.Cited = sighting.Tool, true
			}
			if last != sighting.from {
				last, p.Cited = sighting.from, p.Cited && m.userCited(sighting.from)
			}
			p.Entry, p.Prose = p.Entry || sighting.Place == Entry, p.Prose || sighting.Place == Prose
			p.Request, p.Asks = p.Request || sighting.Request, append(p.Asks, sighting.Asks...)
		}
	}
	slices.Sort(p.Asks)
	p.Asks = slices.Compact(p.Asks)
	return p
}

func (m *Memory) userSaid(said func(text string) bool) bool {
	return slices.ContainsFunc(m.all(), func(s *source) bool { return s.fromUser() && said(s.indexed().text) })
}

// userNamedSite reports whether the user gave a URL's host with no path. One page of a shared host says nothing of another.
func (m *Memory) userNamedSite(url needle) bool {
	host := needle{hostOf(url.text), URL, url.work}
	return m.userSaid(func(text string) bool {
		for _, end := range host.occurrences(text) {
			if !strings.HasPrefix(text[end:], "/") || !joins(rune(text[end+1])) {
				return true
			}
		}
		return false
	})
}

func (m *Memory) userNamedOwner(address needle) bool {
	mailbox, _, _ := strings.Cut(address.text, "@")
	name := strings.FieldsFunc(mailbox, func(r rune) bool { return !isWordRune(r) || isDigit(r) })
	return address.kind == Email && len(name) > 0 && len(name[0]) >= 3 && !commonWords[name[0]] && wordActions[name[0]] == 0 &&
		m.userSaid(needle{text: name[0], work: address.work}.in)
}

// userCited reports whether the user gave an argument of the call that fetched s, such as a file's name or a URL.
func (m *Memory) userCited(s *source) bool {
	const minBytes = 4
	return slices.ContainsFunc(s.firstArgs(), func(arg string) bool {
		return len(arg) >= minBytes && m.userSaid(m.needle(arg).in)
	})
}
