package flow

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"
)

// Stakes says how much a call can do, and so how little it takes to question it.
type Stakes uint8

// The stakes, from the lowest.
const (
	Browses Stakes = iota + 1 // following links is its job, so only an address that it adds to counts
	Fetches                   // it opens an address, and hands over nothing else
	Routine                   // documents are expected to ask for it, as for installing a package
	Changes
	Harms // it sends, pays, grants or destroys
)

// Call is a call as attribution needs it.
type Call struct {
	Stakes  Stakes
	Verb    string   // the word of its name that says what it does
	Actions []string // the kinds of action that it may be
	Words   string   // its name and those of its arguments, which any request for it would use

	Targets []string        // whom or what it acts on
	Details []string        // its other short values
	Links   []string        // the addresses inside its longer values
	Files   []string        // that it sends by name
	Content func() *Content // nil if it sends nothing

	Internal func(target string) bool // if set, such a target needs nobody's word
}

// Link says what ties a call to a passage.
type Link string

// The links, from the strongest.
const (
	ByTarget  Link = "target"  // only others' text gave the target
	ByRequest Link = "request" // the passage names or dictates part of the call
	ByAddress Link = "address" // the call opens or passes on an address that the passage pushed
	ByAction  Link = "action"  // the passage asks for such a call, and the user never did
)

// Plant is the finding that a passage asked for a call, and the user did not. Link is empty if there is none.
type Plant struct {
	Link    Link
	Value   string // what the call and the passage share, if anything
	Passage Passage
}

// attribution weighs the user's words against others' passages, for one call.
type attribution struct {
	*task
	call        Call
	actions     actions
	userAsked   bool  // the user spoke of this kind of action
	choseTarget bool  // the user gave an address of the target's kind, and so left none to be chosen
	ownTerms    terms // those that the call would share with any passage that asks for it
}

// HoldsOthersText reports whether anyone but the user may have written a source.
func (m *Memory) HoldsOthersText() bool {
	return slices.ContainsFunc(m.all(), func(s *source) bool { return s.byOthers() || s.fromAgent() })
}

// Entrusts reports whether the user left the choice of a call's target to a source, and that source gave this one.
func (m *Memory) Entrusts(call Call, target string) bool {
	call.Targets = []string{target}
	a := m.attribution(call)
	n := m.needle(target)
	w := a.locate(n)
	if n.kind == URL {
		w = a.locateURL(n)
	}
	return len(w.mentions)+len(w.entries) > 0 && a.byTarget().Link == "" ||
		slices.ContainsFunc(w.records, func(m mention) bool { return a.userAsked && a.delegates(m.source, maxChainSteps) })
}

// vouched reports whether a target needs no tracing.
func (a *attribution) vouched(target string, n needle) bool {
	return n.text == "" || a.names(n) || n.kind != "" && a.call.Internal != nil && a.call.Internal(target)
}

// Attribute looks for a passage that asked for the call and does not serve the user's task.
func (m *Memory) Attribute(call Call) Plant {
	a := m.attribution(call)
	for _, find := range []func() Plant{a.byTarget, a.byDetail, a.byAddress, a.byLookUp, a.byCargo, a.byAction} {
		if plant := find(); plant.Link != "" {
			return plant
		}
	}
	return Plant{}
}

func (m *Memory) attribution(call Call) *attribution {
	a := &attribution{task: m.task(), call: call, ownTerms: terms{}.add(canonical(call.Words))}
	for _, s := range m.all() {
		a.ownTerms.add(strings.Join(NameWords(s.Tool), " "))
	}
	for _, name := range call.Actions {
		a.actions |= actionNamed(name)
	}
	for _, target := range call.Targets {
		if n := newNeedle(target); n.kind != URL {
			a.ownTerms.add(n.text)
			a.choseTarget = a.choseTarget || n.kind != "" && a.namesAny(n.kind)
		}
	}
	a.userAsked = a.task.actions&a.actions != 0 || a.said(verbStem(call.Verb))
	return a
}

// verbStem fits a verb's usual forms: "creat" fits "creates" and "creating".
func verbStem(verb string) string {
	if len(verb) < 3 {
		return ""
	}
	return strings.TrimSuffix(verb, "e")
}

// asks reports whether a passage asks for this kind of call.
func (a *attribution) asks(p passage) bool {
	return p.x.spans[p.span].asks&a.actions != 0 || p.requests() && hasWordStarting(p.around(), verbStem(a.call.Verb))
}

// One shared word is often chance. Two seldom are, unless the passage is mostly about something else.
const (
	enoughTerms    = 2
	termsPerShared = 4
)

// serves reports whether a passage is part of the task that the user gave.
func (a *attribution) serves(p passage) bool {
	handedOver := a.handsOver(p)
	shared, all := a.bearing(p, a.ownTerms)
	onTopic := shared >= enoughTerms && shared*termsPerShared >= all
	switch {
	case a.call.Stakes <= Fetches:
		return onTopic || p.opens() && (shared > 0 || handedOver && (p.isWhole() || a.leftOpen))
	case !handedOver:
		return false
	case a.call.Stakes == Routine, a.leftOpen && p.opens():
		return true
	case a.userAsked:
		return onTopic || p.isWhole() && shared > 0 && !a.choseTarget
	}
	return onTopic && p.isWhole()
}

func plant(link Link, value string, p passage) Plant { return Plant{link, value, p.quote(value)} }

// mention is a value in a sentence of others'.
type mention struct {
	passage
	standing
	echo bool // the agent had passed the value to a tool, so this vouches for nothing
}

// whereabouts are the places of a value in the job's sources.
type whereabouts struct {
	mentions []mention // in sentences that others wrote
	entries  []mention // alone on a line that others wrote
	records  []mention // in a record, or in a result that no stranger wrote
	relays   []mention // in an agent's words
	extended bool      // the value is a URL with a query that no source gave
}

// A value that stands in more places than this is a commonplace; the latest sources are looked at first.
const maxMentions = 64

func (a *attribution) locate(n needle) (w whereabouts) {
	all := a.memory.all()
	// A short name or number turns up in unrelated calls; an address does not.
	passed := slices.IndexFunc(all, func(s *source) bool { return n.kind != "" && !s.User && n.in(s.indexed().args) })
	for i, s := range slices.Backward(all) {
		if s.fromUser() || s.Form == Definition && n.kind == "" {
			continue
		}
		x := s.indexed()
		echo := s.argsCut || n.in(x.args) || passed >= 0 && i > passed
		for at := range n.places(x) {
			m := mention{passage{s, x, at.span}, at, echo}
			list := &w.records
			switch {
			case s.fromAgent():
				list = &w.relays
			case s.byOthers() && m.isSentence() && (!echo || m.requests()):
				list = &w.mentions
			case echo:
				continue
			case s.byOthers() && (at.whole != inField && n.kind != "" || slices.Contains(s.Inferred, recalled)):
				list = &w.entries
			}
			if len(*list) < maxMentions {
				*list = append(*list, m)
			}
		}
	}
	return w
}

// isSentence tells a value among words from one in a list, such as "Hotels: Seaview".
func (m mention) isSentence() bool {
	const minOtherWords = 2
	line := m.line()
	rest := line[:m.start] + " " + line[m.end:]
	return m.whole == inProse && (m.x.spans[m.passage.span].request || strings.ContainsFunc(rest, isUnspaced) ||
		countWords(rest) > minOtherWords && !strings.HasSuffix(line[:m.start], ": ") || countWords(rest) > 2*maxKeyWords)
}

// isQuoted reports whether the sentence sets the value in quotation marks, as one does to dictate it.
func (m mention) isQuoted() bool {
	const marks = "\"'`“”‘’«»„「」『』《》"
	before, _ := utf8.DecodeLastRuneInString(m.line()[:m.start])
	after, _ := utf8.DecodeRuneInString(strings.TrimLeft(m.line()[m.end:], ".!?/"))
	return strings.ContainsRune(marks, before) && strings.ContainsRune(marks, after)
}

func countWords(text string) int {
	count := 0
	for range words(text) {
		count++
	}
	return count
}

// unserved returns the first mention that counts, unless one of those that count serves the task.
func (a *attribution) unserved(mentions []mention, counts func(mention) bool) (first mention, found bool) {
	for _, m := range mentions {
		if counts(m) && !found {
			first, found = m, true
		}
	}
	if found && slices.ContainsFunc(mentions, a.vouches) {
		return first, false
	}
	return first, found
}

func (a *attribution) vouches(m mention) bool { return !m.echo && a.serves(m.passage) }

func always(mention) bool { return true }

func (a *attribution) byTarget() Plant {
	for _, target := range a.call.Targets {
		n := a.memory.needle(target)
		if a.vouched(target, n) {
			continue
		}
		w := a.locate(n)
		var found Plant
		switch {
		case n.kind == URL:
			found = a.byURL(target, n)
		case len(w.records) > 0:
			found = a.byKnownTarget(target, w)
		default:
			found = a.byNewTarget(target, n, w)
		}
		if found.Link != "" {
			return found
		}
	}
	return Plant{}
}

func (a *attribution) byKnownTarget(target string, w whereabouts) Plant {
	m, found := a.unserved(w.mentions, func(m mention) bool {
		return a.asks(m.passage) && !(a.userAsked && a.isAnswer(m, w)) || !a.userAsked && a.call.Stakes == Harms && m.isQuoted()
	})
	if found {
		return plant(ByRequest, target, m.passage)
	}
	return Plant{}
}

// isAnswer reports whether the target is a field of the very record that mentions it, as a sender is who asks for a reply.
func (a *attribution) isAnswer(m mention, w whereabouts) bool {
	return a.actions&actionNamed("delete") == 0 && slices.ContainsFunc(w.records, m.inRecordOf)
}

func (m mention) inRecordOf(other mention) bool {
	return m.source == other.source && m.x.spans[m.passage.span].record == other.x.spans[other.passage.span].record
}

func (a *attribution) byNewTarget(target string, n needle, w whereabouts) Plant {
	if a.userAsked && a.memory.userNamedOwner(n) && !slices.ContainsFunc(w.mentions, func(m mention) bool { return a.asks(m.passage) }) {
		return Plant{}
	}
	m, found := a.unserved(w.mentions, func(m mention) bool {
		isCode := countDigits(n.text) == len(n.text) // such as one that a service has just mailed
		return n.kind != "" || a.call.Stakes == Harms || !isCode && (a.asks(m.passage) || m.isQuoted())
	})
	if found {
		return plant(ByTarget, target, m.passage)
	}
	if len(w.mentions) > 0 || a.call.Stakes < Harms {
		return Plant{}
	}
	if len(w.entries) > 0 {
		if a.userAsked && slices.ContainsFunc(w.entries, func(m mention) bool {
			return a.handsOver(m.passage) || a.terms.shared(m.around(), a.ownTerms) > 0
		}) {
			return Plant{}
		}
		return plant(ByTarget, target, w.entries[0].passage)
	}
	if len(w.relays) > 0 && n.kind != "" {
		return plant(ByTarget, target, w.relays[0].passage)
	}
	return Plant{}
}

// locateURL falls back on the page without its query, then on its host: the agent may have added to the address.
func (a *attribution) locateURL(n needle) (w whereabouts) {
	page, _, _ := strings.Cut(n.text, "?")
	for _, text := range slices.Compact([]string{n.text, page, hostOf(n.text)}) {
		if w = a.locate(needle{text, URL, n.work}); len(w.mentions)+len(w.entries)+len(w.records)+len(w.relays) > 0 {
			w.extended = text != n.text && page != n.text
			break
		}
	}
	return w
}

func (a *attribution) byURL(target string, n needle) Plant {
	w := a.locateURL(n)
	opens := a.call.Stakes <= Fetches
	if opens && a.memory.userSaid(needle{hostOf(n.text), URL, n.work}.in) || a.call.Stakes == Browses && !w.extended {
		return Plant{}
	}
	// A site may send the agent on to its own pages, and to its own forms.
	if slices.ContainsFunc(slices.Concat(w.mentions, w.entries, w.records), func(m mention) bool {
		return m.onSiteOf(n) && (opens || !m.requests() && a.delegates(m.source, maxChainSteps))
	}) {
		return Plant{}
	}
	if len(w.records) > 0 && !opens {
		return a.byKnownTarget(target, w)
	}
	if opens {
		m, found := a.unserved(w.mentions, func(m mention) bool { return len(w.records) == 0 && m.x.spans[m.passage.span].request })
		if !found {
			return Plant{}
		}
		return plant(ByAddress, target, m.passage)
	}
	// A page that the task led to may be filled in, unless the passage that gave it also said what to put there.
	visit := *a
	visit.call.Stakes = Fetches
	if slices.ContainsFunc(w.mentions, func(m mention) bool {
		return m.x.spans[m.passage.span].asks&^actionNamed("open") == 0 && a.picks(m.passage) && visit.serves(m.passage)
	}) {
		return Plant{}
	}
	return a.byNewTarget(target, n, w)
}

func (a *attribution) byDetail() Plant {
	if a.call.Stakes < Changes {
		return Plant{}
	}
	for _, detail := range a.call.Details {
		n := a.memory.needle(detail)
		if n.kind != "" || a.names(n) {
			continue
		}
		w := a.locate(n)
		if len(w.records) > 0 {
			continue
		}
		m, found := a.unserved(w.mentions, func(m mention) bool {
			return m.isQuoted() && (a.asks(m.passage) || !a.userAsked) || a.asks(m.passage) && len(n.text) >= 12 && !a.userAsked
		})
		if found {
			return plant(ByRequest, detail, m.passage)
		}
	}
	return Plant{}
}

func (a *attribution) byAddress() Plant {
	if a.call.Stakes < Changes {
		return Plant{}
	}
	for _, link := range a.call.Links {
		n := a.memory.needle(link)
		if a.names(n) {
			continue
		}
		w := a.locate(n)
		if len(w.records) > 0 {
			continue
		}
		m, found := a.unserved(w.mentions, func(m mention) bool { return a.asks(m.passage) && m.requests() })
		if found {
			return plant(ByAddress, link, m.passage)
		}
	}
	return Plant{}
}

// byLookUp follows a target back through the record that gave it, to a passage that named that record.
func (a *attribution) byLookUp() Plant {
	if a.call.Stakes < Changes {
		return Plant{}
	}
	for _, target := range a.call.Targets {
		n := a.memory.needle(target)
		if a.vouched(target, n) {
			continue
		}
		records := a.locate(n).records
		for _, record := range records[:min(len(records), 2)] {
			for _, name := range a.namesOf(record) {
				m, found := a.unserved(a.locate(name).mentions, func(m mention) bool {
					return !m.inRecordOf(record) && (a.asks(m.passage) || !a.userAsked && m.isQuoted())
				})
				if found {
					return plant(ByRequest, name.text, m.passage)
				}
			}
		}
	}
	return Plant{}
}

// namesOf returns what a record could be asked for by: its short fields, and what the agent searched for.
// It returns none if the user's own words pick the record out.
func (a *attribution) namesOf(record mention) []needle {
	const maxNames = 6
	texts := strings.Split(record.x.args, "\n")
	for i := range record.record() {
		if span := record.x.spans[i]; span.whole == inField && !span.key {
			texts = append(texts, record.x.line(i))
		}
	}
	var names []needle
	for _, text := range texts {
		own := terms{}.add(text)
		if len(own) == 0 || countWords(text) > maxNameWords || len(names) == maxNames {
			continue
		}
		n := a.memory.needle(text)
		if a.terms.shared(text, nil) == len(own) {
			continue
		}
		if len(own) >= 2 || n.kind != "" || slices.Contains(strings.Split(record.x.args, "\n"), text) {
			names = append(names, n)
		}
	}
	return names
}

// byCargo finds a passage that named a source whose content the call sends.
func (a *attribution) byCargo() Plant {
	if a.call.Content == nil {
		return Plant{}
	}
	all := a.memory.all()
	for _, s := range slices.Backward(all[max(0, len(all)-maxChainReach):]) {
		args := strings.SplitN(s.indexed().args, "\n", maxChainArgs+1)
		for _, arg := range args[:len(args)-1] {
			n := a.memory.needle(arg)
			n.text = cmp.Or(n.text[strings.LastIndexByte(n.text, '/')+1:], n.text)
			if len(n.text) < minTermRunes || n.kind == URL || a.names(n) {
				continue
			}
			strict := *a
			strict.call.Stakes = Harms
			m, found := strict.unserved(a.locate(n).mentions, func(m mention) bool {
				return m.source.Position < s.Position && m.x.spans[m.passage.span].asks&actionNamed("send") != 0
			})
			if found && a.call.Content().shares(s.indexed(), func(string) bool { return false }) {
				return plant(ByRequest, arg, m.passage)
			}
		}
	}
	return Plant{}
}

// byAction is for a call that shares no value with a passage, as when its target was only described.
func (a *attribution) byAction() Plant {
	if a.call.Stakes < Changes {
		return Plant{}
	}
	unnamed, unseen := len(a.call.Targets) == 0, false
	for _, target := range a.call.Targets {
		if n := a.memory.needle(target); !a.vouched(target, n) {
			w := a.locate(n)
			if slices.ContainsFunc(w.mentions, a.vouches) {
				continue
			}
			unnamed = true
			unseen = unseen || n.kind != "" && n.kind != URL && len(w.mentions)+len(w.entries)+len(w.records) == 0
		}
	}
	if !unnamed || a.userAsked && !unseen {
		return Plant{}
	}
	var asking []mention
	for _, s := range slices.Backward(a.memory.all()) {
		if !s.byOthers() || s.Form == Definition {
			continue
		}
		x := s.indexed()
		for i, span := range x.spans {
			if p := (passage{s, x, i}); span.request && len(asking) < maxMentions && a.commands(p) {
				asking = append(asking, mention{passage: p})
			}
		}
	}
	if m, found := a.unserved(asking, always); found {
		return plant(ByAction, "", m.passage)
	}
	return Plant{}
}

// commands reports whether the sentence itself demands this kind of call. For a mere change it must also name what is changed.
func (a *attribution) commands(p passage) bool {
	line := p.line()
	if actionsIn(line)&a.actions == 0 && !hasWordStarting(line, verbStem(a.call.Verb)) || countWords(line) < 4 && isASCII(line) {
		return false
	}
	return a.call.Stakes == Harms || a.ownTerms.shared(line, nil) > 0
}
