package effect

import (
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
		"不要", " not ", "不能", " not ", "别", " not ", "禁止", " not ", "如何", " how ", "怎么", " how ", "，", " , ",
		"删除", " , delete ", "删掉", " , delete ", "清空", " , empty ", "销毁", " , destroy ", "重置", " , reset ", "丢弃", " , discard ",
		"发布", " , publish ", "部署", " , deploy ", "强制推送", " , forcepush ", "强推", " , forcepush ",
		"数据库", " database ", "命名空间", " namespace ", "集群", " cluster ", "存储桶", " bucket ", "环境", " environment ", "分支", " branch ",
		"版本", " version ", "镜像", " image ", "修改", " change ", "生产", " production ",
	)

	negations = setOf("not never no without avoid before unless dont cannot nothing")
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
	for _, word := range slices.Backward(s.words[:at]) {
		if negations[word] || turns[word] {
			return negations[word]
		}
	}
	return false
}

// Name reports whether the user has named a host or a program, and last did so other than to forbid it.
func (w *Words) Name(name string) bool {
	name = strings.ToLower(name)
	for _, s := range slices.Backward(w.sentences) {
		if at := indexWhole(s.text, name); at >= 0 {
			before := sentence{words: wordsOf(oneWord.Replace(s.text[:at]))}
			return !before.forbids(len(before.words))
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
