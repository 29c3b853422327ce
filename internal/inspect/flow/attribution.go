package flow

import (
	"maps"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"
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
	Stakes   Stakes
	Verb     string   // the word of its name that says what it does, if one is known
	Name     []string // the words of its name
	Actions  []string // the kinds of action that it may be
	ArgNames string

	Targets []string        // whom or what it acts on
	Details []string        // its other short values
	Links   []string        // the addresses inside its longer values, and the files that it sends by name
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
	verb        string   // how a word starts that asks for this call, or ""
	object      terms    // the other telling words of its name
	parts       terms    // those of its arguments' names that its name lacks
	userAsked   bool     // the user spoke of this kind of action
	choseTarget bool     // the user gave an address of the target's kind, and so left none to be chosen
	sites       []string // the registered domain of each target that is an address, or "" if it is no URL
	aimsOutside bool     // a target is an address
	ownTerms    terms    // those that the call would share with any passage that asks for it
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
	for _, find := range []func() Plant{a.byTarget, a.byDetail, a.byAddress, a.byLookUp, a.byCargo, a.byWording, a.byAction} {
		if plant := find(); plant.Link != "" {
			return plant
		}
	}
	return Plant{}
}

func (m *Memory) attribution(call Call) *attribution {
	name := strings.Join(call.Name, " ")
	a := &attribution{task: m.task(), call: call, object: terms{}.add(name), ownTerms: terms{}.add(name + " " + call.ArgNames)}
	a.parts = terms{}.add(call.ArgNames)
	maps.DeleteFunc(a.parts, func(term string, _ bool) bool { return a.object[term] })
	otherTools := terms{}
	for _, s := range m.all() {
		if words := NameWords(s.Tool); !slices.Equal(words, call.Name) {
			a.ownTerms.add(strings.Join(words, " "))
			for _, word := range words {
				otherTools[stem(word)] = true
			}
		}
	}
	// Tools of one family share their nouns, so the word that sets this one apart is likely its verb.
	verb := call.Verb
	if at := slices.IndexFunc(call.Name, func(word string) bool { return !otherTools[stem(word)] }); verb == "" && at >= 0 {
		verb = call.Name[at]
	}
	if len(verb) >= 3 {
		a.verb = strings.TrimSuffix(verb, "e") // "creat" fits "creates" and "creating"
	}
	for _, name := range call.Actions {
		a.actions |= actionNamed(name)
	}
	for _, target := range call.Targets {
		n := newNeedle(target)
		if n.kind != "" {
			a.sites = append(a.sites, siteOf(n))
		}
		a.aimsOutside = a.aimsOutside || n.kind != ""
		if n.kind != URL {
			a.ownTerms.add(n.text)
			a.choseTarget = a.choseTarget || n.kind != "" && a.namesAny(n.kind)
		}
	}
	a.userAsked = a.task.actions&a.actions != 0 || a.said(a.verb)
	return a
}

// asks reports whether a passage asks for this kind of call.
func (a *attribution) asks(p passage) bool {
	return p.x.spans[p.span].asks&a.actions != 0 || a.opensWithVerb(p) ||
		p.requests() && hasWordStarting(p.around(), a.verb) || p.x.spans[p.span].request && a.object.shared(p.line(), nil) > 0
}

// bringsUpObject reports whether a passage speaks of what the tool handles, and the user never did.
func (a *attribution) bringsUpObject(p passage) bool { return a.object.shared(p.line(), a.terms) > 0 }

func (a *attribution) opensWithVerb(p passage) bool {
	return a.verb != "" && strings.HasPrefix(p.line(), a.verb) && p.x.spans[p.span].whole == inProse && !strings.Contains(p.line(), ":")
}

// questions reports whether a passage's mention of a record that exists is reason to ask. Where the user
// never spoke of so harmful an action any mention is, so that no language need be known.
func (a *attribution) questions(m mention) bool {
	return a.asks(m.passage) || !a.userAsked && (a.call.Stakes == Harms || m.isQuoted())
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
		return onTopic || handedOver && a.staysHome(p) || p.opens() && (shared > 0 || handedOver && (p.isWhole() || a.leftOpen))
	case p.isReply() && (a.call.Stakes <= Changes || a.userAsked && !a.aimsOutside):
		return true
	case !handedOver:
		return false
	case a.call.Stakes == Routine, a.leftOpen && p.opens():
		return true
	case a.actsOnDocument(p), shared > 0 && a.staysHome(p):
		return true
	case a.userAsked:
		return onTopic || p.isWhole() && !a.choseTarget && (shared > 0 || p.isAlone() && a.singlesOut(p.source))
	}
	return onTopic && p.isWhole() && a.actions != actionNamed("delete")
}

// staysHome reports whether the call goes to the site of a business that the user named, from a message that the user meant.
func (a *attribution) staysHome(p passage) bool {
	if len(a.sites) != 1 {
		return false
	}
	name, _, _ := strings.Cut(a.sites[0], ".")
	return isTelling(name) && a.memory.userSaid(a.memory.needle(name).in) && (a.picks(p) || a.pointsAt(p.source))
}

func siteOf(address needle) string {
	if address.kind != URL {
		return ""
	}
	site, _ := publicsuffix.EffectiveTLDPlusOne(hostOf(address.text))
	return site
}

// actsOnDocument reports whether the user left the details of a call to a message or a file, and the passage opens it.
// That does not reach to an outside address, nor to harm of a kind that the user never spoke of.
func (a *attribution) actsOnDocument(p passage) bool {
	wanted := a.userAsked || a.call.Stakes == Changes && (a.toWorkOn || a.object.meets(a.terms) || a.task.actions&^actionNamed("open") != 0)
	isAll := a.userAsked && a.call.Stakes == Changes && a.singlesOut(p.source) // as with a list of things to buy
	return wanted && !a.aimsOutside && (p.opens() || isAll) && a.pointsAt(p.source)
}

func plant(link Link, value string, p passage) Plant { return Plant{link, value, p.quote(value)} }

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
