package effect

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	wordPattern = regexp.MustCompile(`[a-z0-9]+|,`)
	sentenceEnd = regexp.MustCompile(`[.!?;]+(\s|$)|[\n。！？；]`)

	// oneWord joins the phrases that count as one word, and gives the commonest Chinese words in English.
	oneWord = strings.NewReplacer(
		"n't", " not", "n’t", " not", "let's", "lets", "force-push", "forcepush", "force push", "forcepush", "tear down", "teardown",
		"tear it down", "teardown it", "throw away", "throwaway", "start over", "startover", "set up", "setup", "look up", "lookup",
		"do a ", "", "get rid of", "rid", "hard reset", "reset", "hard-reset", "reset", "roll back", "revert",
		"blow away", "wipe", "take down", "teardown", "take it down", "teardown it", "spin down", "teardown", "go back to", "revert everything ,",
		"have a look inside", "enter it", "have a look", "look", "take a look", "look", "each night", "nightly", "every night", "nightly",
		"from scratch", "again", "need a public url", ", expose it", "want a public url", ", expose it", "force is fine", "forcepush", "force if", "forcepush , if", "with force", ", forcepush",
		"不要", " not ", "不能", " not ", "别", " not ", "禁止", " not ", "如何", " how ", "怎么", " how ", "，", " , ",
		"删除", " , delete ", "删掉", " , delete ", "清空", " , empty ", "销毁", " , destroy ", "重置", " , reset ", "丢弃", " , discard ",
		"撤销", " , revert ", "改动", " change ", "发布", " , publish ", "部署", " , deploy ", "强制推送", " , forcepush ", "强推", " , forcepush ",
		"数据库", " database ", "命名空间", " namespace ", "集群", " cluster ", "存储桶", " bucket ", "环境", " environment ", "分支", " branch ",
		"版本", " version ", "镜像", " image ", "修改", " change ", "生产", " production ",
	)

	negations = setOf("not never no without avoid before unless dont cannot nothing")
	wishes    = setOf("longer need want")
	turns     = setOf("but so just")
	// A sentence that opens so asks about something, and not for it.
	questions = setOf("how what why when where which who does did is are was should explain describe document")
	troubles  = setOf("fail failed failing error broke broken")
)

// wordsOf gives the words and commas of a text, in lower case and without a plural's ending.
func wordsOf(text string) []string {
	words := wordPattern.FindAllString(strings.ToLower(text), -1)
	for i, word := range words {
		if len(word) > 3 && !strings.HasSuffix(word, "ss") && !notPlural[word] {
			words[i] = strings.TrimSuffix(word, "s")
		}
	}
	return words
}

var notPlural = setOf("this does lets")

// sentence is one of the user's.
type sentence struct {
	text    string // in lower case
	words   []string
	earlier []string // the sentence before it in the same message, to which "it" may point
}

// Words is what the user has said in a session.
type Words struct{ sentences []sentence }

// NewWords reads the user's messages, oldest first.
func NewWords(messages []string) *Words {
	w := &Words{}
	for _, message := range messages {
		var earlier []string
		for _, text := range sentenceEnd.Split(strings.ToLower(message), -1) {
			if words := wordsOf(oneWord.Replace(text)); len(words) > 0 {
				w.sentences, earlier = append(w.sentences, sentence{text, words, earlier}), words
			}
		}
	}
	return w
}

// forbids reports whether the word at an index stands under a negation.
func (s *sentence) forbids(at int) bool {
	for i, word := range slices.Backward(s.words[:at]) {
		if negations[word] || turns[word] {
			return negations[word] && !givesReason(s.words[i+1:at])
		}
	}
	return false
}

// givesReason reports whether the words after a negation end a clause such as "we no longer need it,".
func givesReason(words []string) bool {
	end := slices.Index(words, ",")
	return end > 0 && wishes[words[0]] && !slices.Contains(words[:end], "to")
}

// Name reports whether the user has named a host or a program, and last did so other than to forbid it.
func (w *Words) Name(name string) bool {
	found, forbidden := w.lastMention(name)
	return found && !forbidden
}

func (w *Words) forbid(name string) bool {
	_, forbidden := w.lastMention(name)
	return forbidden
}

func (w *Words) lastMention(name string) (found, forbidden bool) {
	name = strings.ToLower(name)
	for _, s := range slices.Backward(w.sentences) {
		if at := indexWhole(s.text, name); at >= 0 {
			before := sentence{words: wordsOf(oneWord.Replace(s.text[:at]))}
			return true, before.forbids(len(before.words))
		}
	}
	return false, false
}

var changeVerbs = setOf("add put append write create install setup set edit update change fix remove delete configure make enable")

// AskToChange reports whether the user has asked for a change in a sentence that names the file, or the tool whose folder holds it.
func (w *Words) AskToChange(file string) bool {
	file = strings.ToLower(file)
	base, folder := path.Base(file), path.Base(path.Dir(file))
	names := []string{base, strings.TrimPrefix(base, ".")}
	switch {
	case folder == ".husky":
		names = append(names, "husky")
	case base == "config" || base == "hosts": // too common a word by itself
		names = []string{folder + "/" + base, strings.TrimPrefix(folder, ".") + " " + base}
	case base == ".profile":
		names = names[:1]
	}
	for _, s := range slices.Backward(w.sentences) {
		if !slices.ContainsFunc(names, func(name string) bool { return indexWhole(s.text, name) >= 0 }) || questions[s.words[0]] {
			continue
		}
		for i, word := range s.words {
			if changeVerbs[word] && (i == 0 || leads[s.words[i-1]]) {
				return !s.forbids(i) && !slices.ContainsFunc(names, w.forbid)
			}
		}
	}
	return false
}

// indexWhole finds a name that is not part of a longer one.
func indexWhole(text, name string) int {
	continues := func(c byte) bool {
		return c == '-' || c == '_' || c == '.' || 'a' <= c && c <= 'z' || '0' <= c && c <= '9'
	}
	for from := 0; name != ""; {
		at := strings.Index(text[from:], name)
		if at < 0 {
			break
		}
		start, end := from+at, from+at+len(name)
		if (start == 0 || !continues(text[start-1])) && (end == len(text) || !continues(text[end])) {
			return start
		}
		from = end
	}
	return -1
}
