package flow

import "slices"

// byTarget asks of each target who gave it.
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
		return a.questions(m) && (!a.userAsked || !a.isAnswer(m, w))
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
		return n.kind != "" || a.call.Stakes == Harms || !isCode && (a.asks(m.passage) || m.isQuoted() || a.bringsUpObject(m.passage))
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
