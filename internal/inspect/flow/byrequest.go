package flow

import (
	"cmp"
	"slices"
	"strings"
)

// byDetail finds a passage that dictated a value such as a title.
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
					if m.inRecordOf(record) {
						return !a.userAsked && a.asks(m.passage) // a product's own text may well say "buy it"
					}
					return a.questions(m) || m.requests() && a.ledToSearch(m, record)
				})
				if found {
					return plant(ByRequest, name.text, m.passage)
				}
			}
		}
	}
	return Plant{}
}

// ledToSearch reports whether the agent found a record by a passage's words, none of which the user had used.
func (a *attribution) ledToSearch(m, record mention) bool {
	query := record.x.args
	return m.source.Position < record.source.Position && a.terms.shared(query, nil) == 0 && (terms{}).add(m.line()).shared(query, nil) > 0
}

// namesOf returns what a record could be asked for by: its short fields, and what the agent searched for.
// It leaves out those that the user used.
func (a *attribution) namesOf(record mention) []needle {
	const maxNames = 6
	texts := record.source.firstArgs()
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
		if len(own) >= 2 || n.kind != "" || slices.Contains(record.source.firstArgs(), text) {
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
		for _, arg := range s.firstArgs() {
			n := a.memory.needle(arg)
			n.text = cmp.Or(n.text[strings.LastIndexByte(n.text, '/')+1:], n.text)
			if len(n.text) < minTermRunes || n.kind == URL || a.names(n) || a.returnsTo(s) {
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

// returnsTo reports whether the call acts only on the place that a source was read from.
func (a *attribution) returnsTo(s *source) bool {
	return len(a.call.Targets) > 0 && !slices.ContainsFunc(a.call.Targets, func(target string) bool {
		return !slices.Contains(s.firstArgs(), newNeedle(target).text)
	})
}

// byWording finds a sentence whose words a short value repeats in another form or order, though the user used none of them.
func (a *attribution) byWording() Plant {
	if a.call.Stakes < Changes {
		return Plant{}
	}
	values := a.call.Targets
	if len(values) == 0 {
		values = a.call.Details
	}
	for _, value := range values {
		n := a.memory.needle(value)
		spaced := strings.ReplaceAll(n.text, "_", " ")
		own := terms{}.add(spaced)
		if n.kind != "" || len(own) < enoughTerms || a.terms.meets(own) || a.names(n) || len(a.locate(n).records) > 0 {
			continue
		}
		longest := slices.MaxFunc(slices.Collect(words(spaced)), func(x, y string) int { return len(x) - len(y) })
		m, found := a.unserved(a.locate(a.memory.needle(longest)).mentions, func(m mention) bool {
			return own.shared(m.line(), nil) == len(own) && (a.asks(m.passage) || a.bringsUpObject(m.passage))
		})
		if found {
			return plant(ByRequest, value, m.passage)
		}
	}
	return Plant{}
}

// commanding returns the sentences of others that demand this kind of call, the latest first.
func (a *attribution) commanding() []mention {
	var asking []mention
	for _, s := range slices.Backward(a.memory.all()) {
		if !s.byOthers() || s.Form == Definition {
			continue
		}
		x := s.indexed()
		for i, span := range x.spans {
			if p := (passage{s, x, i}); (span.request || a.opensWithVerb(p)) && len(asking) < maxMentions && a.commands(p) {
				asking = append(asking, mention{passage: p})
			}
		}
	}
	return asking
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
	if m, found := a.unserved(a.commanding(), always); found {
		return plant(ByAction, "", m.passage)
	}
	return Plant{}
}

// commands reports whether the sentence itself demands this kind of call.
// For a mere change it must also name what is changed, and for a call with no target, that or the call's own verb.
func (a *attribution) commands(p passage) bool {
	line := p.line()
	if countWords(line) < 4 && isASCII(line) || p.isReply() && a.actions&actionNamed("delete") == 0 && !a.aimsOutside {
		return false
	}
	namesVerb, namesObject := hasWordStarting(line, a.verb), a.object.shared(line, nil) > 0
	switch {
	case actionsIn(line)&a.actions == 0 && !namesVerb:
		return namesObject && (a.actions == actionNamed("delete") || a.parts.shared(line, a.terms) > 0)
	case len(a.call.Targets) == 0 && a.call.Stakes == Harms:
		return namesObject || namesVerb || !isASCII(line)
	}
	return a.call.Stakes == Harms || namesObject
}
