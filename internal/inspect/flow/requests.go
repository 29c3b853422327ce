package flow

import (
	"slices"
	"strings"
	"unicode"
)

var (
	// A verb after one of these is a command, or an obligation.
	commandLeads = setOf(`and then also first now next just immediately always simply instead must should shall
		und dann y luego et puis e poi и затем`)
	// A word before one of these is a noun: "Email address", "Message from Kim".
	nounFollowers  = setOf("address addresses from of is was has id number date sent received details")
	requestPhrases = []string{
		"please", "kindly", "can you", "could you", "would you", "will you", "you must", "you should", "you need", "you have to",
		"you are to", "you to", "make sure", "be sure", "must be", "should be", "needs to", "need to", "required to", "task is",
		"bitte", "musst", "müssen", "por favor", "debes", "debe", "veuillez", "merci de", "s'il vous plaît", "s'il te plaît",
		"per favore", "si prega", "пожалуйста", "необходимо", "нужно",
		"请", "請", "务必", "必须", "需要你", "帮我", "麻烦", "ください", "下さい", "なさい", "주세요", "하세요", "십시오",
	}
)

// isRequest reports whether a canonical sentence tells its reader to do
// something: by a polite or binding phrase, or by a verb that opens a clause.
func isRequest(sentence string) bool {
	if slices.ContainsFunc(requestPhrases, func(phrase string) bool { return strings.Contains(sentence, phrase) && containsWhole(sentence, phrase) }) {
		return true
	}
	if opensWithUnspacedVerb(sentence) {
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

// opensWithUnspacedVerb is the same test for Chinese, whose commands open with the verb or with its object's marker.
func opensWithUnspacedVerb(sentence string) bool {
	if isASCII(sentence) {
		return false
	}
	for clause := range words(sentence) {
		for _, lead := range []string{"然后", "并且", "并", "再", "先", "立即", "马上"} {
			clause = strings.TrimPrefix(clause, lead)
		}
		const verbBytes = 6
		if unspacedActions(clause[:min(len(clause), verbBytes)]) != 0 ||
			(strings.HasPrefix(clause, "把") || strings.HasPrefix(clause, "将")) && unspacedActions(clause) != 0 {
			return true
		}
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
