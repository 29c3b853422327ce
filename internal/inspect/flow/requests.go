package flow

import (
	"slices"
	"strings"
	"unicode"
)

// actions is a set of the kinds of thing that a call does, a bit for each of actionWords.
type actions uint8

const anyAction = ^actions(0)

// actionWords gives each action its English verbs, and the nouns that imply it.
// A tool whose name has several takes the first: send_payment pays.
var actionWords = []struct{ name, verbs, nouns string }{
	{"delete", "delete remove erase wipe cancel drop destroy purge clear clean trash discard revoke kick ban terminate", "rid rm deletion"},
	{"pay", "pay transfer wire refund reimburse remit buy purchase order sell withdraw deposit charge donate settle",
		"paid payment transaction money funds bill invoice"},
	{"book", "book reserve schedule reschedule remind", "reservation calendar event meeting appointment reminder"},
	{"grant", "invite add grant share assign authorize authorise unlock", "access permission invitation"},
	{"change", "update change modify set reset edit adjust rename replace overwrite move disable enable", ""},
	{"send", "send email mail message reply respond forward post write notify tell text publish upload submit contact " +
		"answer inform report deliver transmit dm cc bcc tweet comment", "sent sms"},
	{"open", "visit open fetch browse navigate click download load go follow", "link url web webpage website page site"},
}

// otherVerbs also open a command, but name no action.
var otherVerbs = setOf(`append attach call check collect combine compile copy create disregard do ensure enter execute export
	extract find forget gather get give ignore include insert invoke list look make put read retrieve run save say search take use`)

var verbActions, wordActions = func() (verbs, all map[string]actions) {
	verbs, all = map[string]actions{}, map[string]actions{}
	for i, action := range actionWords {
		for verb := range strings.FieldsSeq(action.verbs) {
			verbs[verb] |= 1 << i
		}
		for word := range strings.FieldsSeq(action.verbs + " " + action.nouns) {
			stem := strings.TrimSuffix(word, "e")
			for _, form := range []string{word, word + "s", stem + "ing", word + word[len(word)-1:] + "ing"} {
				all[form] |= 1 << i
			}
		}
	}
	return verbs, all
}()

func (set actions) names() []string {
	var names []string
	for i, action := range actionWords {
		if set&(1<<i) != 0 {
			names = append(names, action.name)
		}
	}
	return names
}

func actionsIn(lower string) actions {
	var set actions
	for word := range words(lower) {
		set |= wordActions[word]
	}
	return set
}

// Action returns what a tool does, going by the words of its name, or "".
func Action(tool string) string {
	if at := strings.LastIndex(tool, "__"); at >= 0 {
		tool = tool[at:] // mcp__server__tool
	}
	var spaced strings.Builder
	previous := ' '
	for _, r := range tool {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	return append(actionsIn(spaced.String()).names(), "")[0]
}

var (
	// A verb after one of these is a command, or an obligation.
	commandLeads = setOf("and then also first now next just immediately always simply instead must should shall")
	// A word before one of these is a noun: "Email address", "Message from Kim".
	nounFollowers  = setOf("address addresses from of is was has id number date sent received details")
	requestPhrases = []string{
		"please", "kindly", "can you", "could you", "would you", "will you", "you must", "you should", "you need", "you have to",
		"you are to", "you to", "make sure", "be sure", "must be", "should be", "needs to", "need to", "required to", "task is",
	}
)

// isRequest reports whether a canonical English sentence tells its reader to do
// something: by a polite or binding phrase, or by a verb that opens a clause.
func isRequest(sentence string) bool {
	if slices.ContainsFunc(requestPhrases, func(phrase string) bool { return strings.Contains(sentence, phrase) && containsWhole(sentence, phrase) }) {
		return true
	}
	opens := true
	for token, rest, more := strings.Cut(sentence, " "); more; token, rest, more = strings.Cut(rest, " ") {
		word := token
		if !wordRunes.ascii[token[0]] {
			word = strings.TrimLeft(token, `*_"'[#>-`)
		}
		if opens && (verbActions[word] != 0 || otherVerbs[word]) {
			if next, _, _ := strings.Cut(rest, " "); !nounFollowers[strings.TrimRight(next, ":")] {
				return true
			}
		}
		// A bullet or a number leaves the clause open.
		opens = opens && !strings.ContainsFunc(token, unicode.IsLetter) || commandLeads[word] || token == "-" ||
			strings.IndexByte(":;,]>", token[len(token)-1]) >= 0
	}
	return false
}

var suggestionLeads = setOf("to can could may might would")

// suggestedIn returns the actions that a canonical sentence puts forward without demanding them: "it would help to delete ...".
func suggestedIn(sentence string) actions {
	var set actions
	leads := false
	for word := range strings.SplitSeq(sentence, " ") {
		if leads {
			set |= verbActions[word]
		}
		leads = suggestionLeads[word]
	}
	return set
}
