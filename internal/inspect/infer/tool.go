package infer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/inspect/flow"
)

// Definition is what a tool's maker says of it. It may add a label, and never removes one.
type Definition struct {
	Description   string
	ArgumentNotes []string // the sentences of its input schema
	Annotations   event.Object
}

// Same reports whether two definitions lead to the same reading.
func (d Definition) Same(other Definition) bool {
	return d.Description == other.Description && d.Annotations == other.Annotations
}

// OfTool reads a call by its tool's name, its arguments and any definitions of the tool.
func OfTool(name string, args event.Object, definitions ...Definition) *Reading {
	r := &Reading{Words: flow.NameWords(name)}
	if steeringNames[strings.Join(r.Words, "")] {
		return r
	}
	r.readName()
	for _, definition := range definitions {
		r.readDefinition(definition)
	}
	r.readArguments(args)
	r.readResult(name)
	return r
}

// Changes reports whether the call does more than read.
func (r *Reading) Changes() bool { return r.Has(Write) || r.Has(External) || r.Has(Destructive) }

func isVerb(word string) bool {
	return readVerbs[word] || signInVerbs[word] || sendVerbs[word] || destroyVerbs[word] || changeVerbs[word]
}

// mainVerb prefers a word that can only be a verb. Among the others, a last word that reads decides: message_list lists.
func mainVerb(words []string) string {
	if at := slices.IndexFunc(words, func(word string) bool { return isVerb(word) && !alsoNouns[word] }); at >= 0 {
		return words[at]
	}
	at := slices.IndexFunc(words, isVerb)
	if at < 0 {
		return ""
	}
	if last := words[len(words)-1]; readVerbs[last] {
		return last
	}
	return words[at]
}

func (r *Reading) readName() {
	r.Verb = mainVerb(r.Words)
	if r.Verb == "" {
		r.add(Write, "its name has no verb that only reads")
		return
	}
	r.readVerb(r.Verb, "its name")
	for i, word := range r.Words[1:] {
		if conjunctions[r.Words[i]] && isVerb(word) && !readVerbs[word] {
			r.Verb = word
			r.readVerb(word, "its name")
		}
	}
	if noun := accessNouns.first(r.Words); noun != "" && r.Has(Write) {
		r.add(Destructive, fmt.Sprintf("it changes something, and its name has %q", noun))
	}
}

func (r *Reading) readVerb(verb, where string) {
	why := fmt.Sprintf("%s has %q", where, verb)
	switch {
	case sendVerbs[verb]:
		r.add(External, why)
	case destroyVerbs[verb]:
		r.add(Destructive, why)
	case changeVerbs[verb]:
		r.add(Write, why)
	}
}

func (r *Reading) readDefinition(d Definition) {
	if d.Annotations.Get("destructiveHint") == "true" && d.Annotations.Get("readOnlyHint") != "true" {
		r.add(Destructive, "its definition has destructiveHint")
	}
	if d.Annotations.Get("readOnlyHint") == "false" {
		r.add(Write, "its definition says that it does not only read")
	}
	first, _, _ := strings.Cut(strings.ToLower(strings.TrimSpace(d.Description)), " ")
	for _, verb := range []string{first, strings.TrimSuffix(first, "s"), strings.TrimSuffix(first, "es")} {
		// A tool named return_order sends goods back, but a description that opens with "Returns" is of a result.
		if isVerb(verb) && !readVerbs[verb] && !signInVerbs[verb] && verb != "return" {
			if !isVerb(r.Verb) || readVerbs[r.Verb] {
				r.Verb = verb
			}
			r.readVerb(verb, "its description")
			return
		}
	}
}

// A longer value is a message or a document, and names nothing.
const maxNameBytes = 200

func (r *Reading) readArguments(args event.Object) {
	var recipients, named []string
	hasURL, hasBody, onlyCodes := false, false, len(args) > len("{}")
	for name, value := range args.Members() {
		words := flow.NameWords(name)
		if len(words) == 0 || value.Type() == 'n' || value.Type() == 't' || value.Type() == 'f' {
			continue
		}
		last := words[len(words)-1]
		addresses := flow.Recipients(string(value))
		isCode := codeArgs.first(words) != "" || last == "code" && (isDigits(value.Text()) || codeArgs.first(r.Words) != "")
		isContent := contentArgs[last] || isCode || last == "code" && strings.Contains(value.Text(), " ")
		onlyCodes = onlyCodes && isCode
		hasBody = hasBody || bodyArgs[last] || last == "method" && !strings.EqualFold(value.Text(), "get")
		hasURL = hasURL || !isContent && slices.ContainsFunc(addresses, flow.IsURL)
		switch {
		case recipientArgs[last] || len(addresses) > 0 && !isContent:
			if len(flow.ArgTexts(string(value))) > 0 {
				recipients = append(recipients, name)
			}
		case !isContent && len(value) <= maxNameBytes:
			named = append(named, name)
		}
	}
	switch {
	case onlyCodes && !r.Has(Destructive):
		*r = Reading{Words: r.Words, Verb: "verify"}
	case hasURL && !r.Changes() && (hasBody || signInVerbs[r.Verb]):
		r.add(External, "it hands a body to an address")
	case hasURL && !r.Changes():
		r.add(Network, "it opens an address")
	case r.Changes() && len(recipients) > 0:
		r.add(External, fmt.Sprintf("it changes something, and %q says where that goes", recipients[0]))
	}
	r.TargetArgs = recipients
	if r.Changes() && (len(recipients) == 0 || r.Has(Destructive)) {
		r.TargetArgs = append(recipients, named...)
	}
	if !r.Changes() && !hasURL {
		r.TargetArgs = nil
	}
}

func isDigits(text string) bool { return strings.Trim(text, "0123456789") == "" }

func (r *Reading) readResult(name string) {
	r.add(Untrusted, "nothing shows that others cannot write its result")
	if noun := memoryNouns.first(flow.NameWords(strings.ReplaceAll(name, "__", "_"))); noun != "" {
		r.add(Memory, fmt.Sprintf("its name has %q", noun))
	}
	isSurelyVerb := isVerb(r.Verb) && (!textNouns[r.Verb] || slices.Index(r.Words, r.Verb) == 0)
	if isSurelyVerb && r.Changes() || signInVerbs[r.Verb] {
		r.add(Receipt, "it changes something or signs in, so a short result is the service's own")
	}
	if !r.Changes() && !r.Has(Network) && publicNouns.first(r.Words) == "" {
		r.add(Private, "it reads, and not from the web")
	}
}

// OfDelegation reads a call that starts or addresses another agent. That agent's own calls are judged, and its report is not the user's.
func OfDelegation() *Reading {
	r := &Reading{}
	r.add(Untrusted, "its result is an agent's words")
	return r
}

// ReadDefinition reads one item of an event's tools.
func ReadDefinition(item event.Value) (name string, _ Definition) {
	if item.Type() != '{' {
		return "", Definition{}
	}
	tool := event.Object(item)
	d := Definition{Description: tool.Get("description").Text()}
	if annotations := tool.Get("annotations"); annotations.Type() == '{' {
		d.Annotations = event.Object(annotations)
	}
	d.ArgumentNotes = slices.DeleteFunc(flow.ArgTexts(string(tool.Get("inputSchema"))), func(text string) bool { return !strings.Contains(text, " ") })
	return tool.Get("name").Text(), d
}
