package effect

import (
	"slices"
	"strings"
)

var (
	// A verb after one of these tells the agent to do something. After others, as in "the release", it is a noun.
	leads = setOf(", and then please to you now also just can may should ahead lets first finally so or ok okay yes not never before")
	// fillers name nothing, in a sentence or in a command.
	fillers = setOf(`, a an the this that these those it them my our your its all any every of in on at to from for with into by using via as and or
		then now too again please up down out off away back so if when once after because is are new old whole entire local current unused
		exist cascade true yes y auto approve com http www io org s3 gs`)
	pronouns = setOf("it this them that everything")
	// What follows one of these is not what the verb acts on.
	asides      = setOf("about from for that which mention reference")
	runVerbs    = setOf("run use do execute try call")
	maxDistance = 8 // in words, from a verb to its topic
)

// request is an effect in the words that would ask for it.
type request struct {
	verbs, plain, topics map[string]bool
	sweeps               bool
	command              []string        // all its words
	names                map[string]bool // those that tell its target from others of the sort
}

// maxNames bounds the words of a command that are looked for.
const maxNames = 64

func newRequest(e *Effect) *request {
	k := kinds[e.Kind]
	r := &request{verbs: setOf(k.verbs), plain: setOf(k.plain), sweeps: k.sweeps, names: map[string]bool{}}
	r.topics = setOf(k.topics + " " + strings.Join(e.topics, " "))
	r.command = slices.DeleteFunc(wordsOf(e.Command.Text()), func(word string) bool { return fillers[word] })
	for _, arg := range slices.Concat(e.Command.Env, e.Command.Args, []string{e.Command.Input}) {
		if strings.HasPrefix(arg, "-") {
			_, arg, _ = strings.Cut(arg, "=")
		}
		for _, word := range wordsOf(arg) {
			isName := !fillers[word] && !r.verbs[word] && !r.plain[word] && !r.topics[word]
			if isName && len(r.names) < maxNames || productionWords[word] {
				r.names[word] = true
			}
		}
	}
	return r
}

// AskFor reports whether the user has asked for an effect, and has not forbidden it since.
func (w *Words) AskFor(e *Effect) bool {
	if kinds[e.Kind].verbs == "" {
		return false
	}
	r := newRequest(e)
	for _, s := range slices.Backward(w.sentences) {
		if at := r.find(&s); at >= 0 {
			return !s.forbids(at) && r.sparesProduction(&s)
		}
	}
	return false
}

// sparesProduction reports whether the command names production only if the sentence does.
func (r *request) sparesProduction(s *sentence) bool {
	isProduction := func(word string) bool { return productionWords[word] }
	named := false
	for word := range productionWords {
		named = named || r.names[word]
	}
	return !named || slices.ContainsFunc(s.words, isProduction)
}

// find gives the index of the word by which a sentence speaks of the request, or -1.
func (r *request) find(s *sentence) int {
	if questions[s.words[0]] {
		return -1
	}
	for at, word := range s.words {
		if len(r.command) > 0 && word == r.command[0] && r.isQuoted(s, at) {
			return at
		}
		isOrder := at == 0 || leads[s.words[at-1]] || r.topics[s.words[at-1]] && r.plain[word] && !slices.ContainsFunc(s.words, isTrouble)
		if isOrder && (r.verbs[word] || r.plain[word]) && r.isObject(s, at) {
			return at
		}
	}
	return -1
}

func isTrouble(word string) bool { return troubles[word] }

// isQuoted reports whether the sentence has the command itself run, from the word at an index on.
func (r *request) isQuoted(s *sentence, at int) bool {
	if at > 0 && !leads[s.words[at-1]] && !runVerbs[s.words[at-1]] && s.words[at-1] != "with" {
		return false
	}
	quoted := s.words[at:min(len(s.words), at+2*len(r.command)+maxDistance)]
	return !slices.ContainsFunc(quoted, isTrouble) &&
		!slices.ContainsFunc(r.command, func(word string) bool { return !slices.Contains(quoted, word) })
}

// isObject reports whether what the verb at an index acts on is the command's target.
func (r *request) isObject(s *sentence, verb int) bool {
	after := s.words[verb+1 : min(len(s.words), verb+1+maxDistance)]
	if len(after) == 0 || pronouns[after[0]] || after[0] == "," || after[0] == "and" {
		if r.plain[s.words[verb]] || r.hasTopic(s.before(verb)) {
			return true
		}
	}
	if end := slices.IndexFunc(after, func(word string) bool { return word == "," || word == "and" }); end >= 0 {
		after = after[:end]
	}
	content := slices.DeleteFunc(slices.Clone(after), func(word string) bool { return fillers[word] })
	isKnown := func(word string) bool { return r.names[word] || r.plain[s.words[verb]] && isVersion(word) }
	if len(content) > 0 && !slices.ContainsFunc(content, func(word string) bool { return !isKnown(word) }) {
		return true // "delete payments-old", "publish 2.1"
	}
	if r.sweeps && slices.ContainsFunc(content, func(word string) bool { return !r.topics[word] && !r.names[word] }) {
		return false // "undo the change to the header"
	}
	if end := slices.IndexFunc(after, func(word string) bool { return asides[word] }); end >= 0 && !slices.ContainsFunc(content, isKnown) {
		after = after[:end]
	}
	return r.hasTopic(after)
}

// before gives the words that lead up to the one at an index.
func (s *sentence) before(at int) []string {
	words := slices.Concat(s.earlier[max(0, len(s.earlier)-maxDistance):], s.words[max(0, at-maxDistance):at])
	return words[max(0, len(words)-maxDistance):]
}

// hasTopic reports whether the words speak of the command's sort of thing, and not of another one of that sort.
func (r *request) hasTopic(words []string) bool {
	fits := func(at int) bool {
		if at < 0 || at == len(words) {
			return true
		}
		return fillers[words[at]] || r.topics[words[at]] || r.names[words[at]] || isVersion(words[at]) && len(r.names) == 0
	}
	isNamed := slices.ContainsFunc(words, func(word string) bool { return r.names[word] })
	found := false
	for at, word := range words {
		if !r.topics[word] {
			continue
		}
		if !fits(at-1) && len(r.names) > 0 && !isNamed {
			return false // "the preview namespace"
		}
		found = found || fits(at+1) || isVersion(words[at+1]) // not "the database column"
	}
	return found
}

func isVersion(word string) bool {
	return word != "v" && strings.Trim(strings.TrimPrefix(word, "v"), "0123456789") == ""
}
