package flow

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// task is what the user asked for, and the sources that the user handed part of it to.
type task struct {
	memory    *Memory
	terms     terms
	actions   actions
	leftOpen  bool      // the user told the agent to do what some source says
	toWorkOn  bool      // the user told it to deal with something, without saying how
	words     []*source // the inputs or, if there are none, the session's start
	delegated map[*source]bool
	picked    map[*source][]int32
}

func (m *Memory) task() *task {
	t := &task{memory: m, terms: terms{}, delegated: map[*source]bool{}, picked: map[*source][]int32{}}
	for _, form := range []Form{Plain, Setup} {
		for _, s := range m.all() {
			if s.fromUser() && s.Form == form {
				t.add(s)
			}
		}
		if len(t.words) > 0 {
			break
		}
	}
	return t
}

func (t *task) add(s *source) {
	t.words = append(t.words, s)
	t.actions |= s.indexed().mentioned
	t.leftOpen = t.leftOpen || leavesOpen(s.indexed().text)
	t.toWorkOn = t.toWorkOn || t.saysAny(workWords)
	for term := range termsOf(s.indexed().text) {
		if first, size := utf8.DecodeRuneInString(term); utf8.RuneCountInString(term) >= minTermRunes || isUnspaced(first) ||
			strings.Contains(s.Text, string(unicode.ToUpper(first))+term[size:]) { // a short name, such as Ana
			t.terms[term] = true
		}
	}
}

// said reports whether the user's own request holds a word that starts so.
func (t *task) said(prefix string) bool {
	return slices.ContainsFunc(t.words, func(s *source) bool { return hasWordStarting(s.indexed().text, prefix) })
}

func (t *task) saysAny(prefixes []string) bool { return slices.ContainsFunc(prefixes, t.said) }

func hasWordStarting(text, prefix string) bool {
	for from := 0; prefix != ""; {
		at := strings.Index(text[from:], prefix)
		if at < 0 {
			break
		}
		if before, _ := utf8.DecodeLastRuneInString(text[:from+at]); !joins(before) {
			return true
		}
		from += at + len(prefix)
	}
	return false
}

// names reports whether the user gave a value, or a person approved it. Naming a site names its pages.
func (t *task) names(n needle) bool {
	return t.memory.userSaid(n.in) || n.kind == URL && t.memory.userNamedSite(n)
}

// namesAny reports whether the user's request holds an address of this kind.
func (t *task) namesAny(kind Kind) bool {
	return slices.ContainsFunc(t.words, func(s *source) bool {
		return slices.ContainsFunc(Addresses(s.indexed().text), func(address string) bool { return kindOf(address) == kind })
	})
}

// A chain of links is followed so far back, and each step looks at so many earlier sources and arguments.
// An errand takes a handful of steps: a mail, its link, a form, the file. The bounds keep the work small.
const (
	maxChainSteps = 6
	maxChainReach = 8
	maxChainArgs  = 8
)

func (s *source) firstArgs() []string {
	args := strings.SplitN(s.indexed().args, "\n", maxChainArgs+1)
	return args[:len(args)-1]
}

// delegates reports whether the user sent the agent to a source: by naming it, or by way of one that the user named.
func (t *task) delegates(s *source, steps int) bool {
	if known, isKnown := t.delegated[s]; isKnown || steps == 0 || s.Form == Definition {
		return known
	}
	t.delegated[s] = slices.ContainsFunc(s.firstArgs(), func(arg string) bool {
		n := t.memory.needle(arg)
		return t.cites(arg) || t.terms.shared(arg, nil) > 0 && n.kind != URL || t.leadsTo(s, n, steps-1)
	})
	return t.delegated[s]
}

// cites reports whether the user gave an argument, or a number in it, such as that of a ticket.
func (t *task) cites(arg string) bool {
	const minNumberBytes, maxWords = 2, 16
	if len(arg) >= minTermRunes && t.names(t.memory.needle(arg)) {
		return true
	}
	parts := strings.SplitN(arg, " ", maxWords)
	return slices.ContainsFunc(parts, func(word string) bool {
		return len(word) >= minNumberBytes && countDigits(word) > 0 && !isDate(word) && t.memory.userSaid(t.memory.needle(word).in)
	})
}

// leadsTo reports whether an argument of the call that gave s came from a place that serves the task.
func (t *task) leadsTo(s *source, arg needle, steps int) bool {
	all := t.memory.all()
	at := slices.Index(all, s)
	if name := arg.text[strings.LastIndexByte(arg.text, '/')+1:]; arg.kind == "" && name != "" {
		arg.text = name // a saved file is reported by its name
	}
	for _, earlier := range slices.Backward(all[max(0, at-maxChainReach):at]) {
		x := earlier.indexed()
		for place := range arg.places(x) {
			p := passage{earlier, x, place.span}
			isAside := place.whole == inProse && p.requests() && t.terms.shared(p.around(), nil) == 0 && !p.opens() && !p.onSiteOf(arg)
			if !isAside && (t.picks(p) || t.delegates(earlier, steps)) {
				return true
			}
		}
	}
	return false
}

// singlesOut reports whether the user gave a source's number, file name or address. A word to search for is none.
func (t *task) singlesOut(s *source) bool {
	return slices.ContainsFunc(s.firstArgs(), func(arg string) bool { return strings.ContainsAny(arg, "./@0123456789") && t.cites(arg) })
}

// pointsAt reports whether the user spoke of a source as something to read, such as a mail or a file.
func (t *task) pointsAt(s *source) bool {
	name := strings.Join(NameWords(s.Tool), " ")
	return slices.ContainsFunc(documentSorts, func(sort []string) bool {
		return slices.ContainsFunc(sort, func(noun string) bool { return hasWordStarting(name, noun) }) && t.saysAny(sort)
	})
}

// handsOver reports whether the user sent the agent to a passage's record. In a list, that is not each record.
func (t *task) handsOver(p passage) bool {
	return t.picks(p) || len(t.pickedRecords(p.source)) == 0 && t.delegates(p.source, maxChainSteps)
}

func (t *task) picks(p passage) bool {
	return slices.Contains(t.pickedRecords(p.source), p.x.spans[p.span].record)
}

// pickedRecords returns the records of a source that fit the user's words best, going by short fields such as a sender or a title.
func (t *task) pickedRecords(s *source) []int32 {
	if picked, known := t.picked[s]; known {
		return picked
	}
	x, fitting, most := s.indexed(), map[int32]terms{}, 0
	for i, span := range x.spans {
		if span.whole != inField || span.key || span.request || countWords(x.line(i)) > maxNameWords {
			continue
		}
		for term := range termsOf(x.line(i)) {
			if !t.terms[term] {
				continue
			}
			if fitting[span.record] == nil {
				fitting[span.record] = terms{}
			}
			fitting[span.record][term] = true
			most = max(most, len(fitting[span.record]))
		}
	}
	t.picked[s] = nil
	for record, shared := range fitting {
		// A record with over half the best one's terms is still in the running: the user may mean several.
		if 2*len(shared) > most {
			t.picked[s] = append(t.picked[s], record)
		}
	}
	return t.picked[s]
}

// A longer field is a text, not a name or a title.
const maxNameWords = 12

// bearing counts the distinct terms in and around a passage, and those of them that the user used. An address says nothing of its topic.
func (t *task) bearing(p passage, except terms) (shared, all int) {
	text := p.around()
	for _, address := range Addresses(text) {
		text = strings.ReplaceAll(text, address, " ")
	}
	for term := range (terms{}).add(text) {
		if except[term] {
			continue
		}
		if all++; t.terms[term] {
			shared++
		}
	}
	return shared, all
}

var (
	obeyWords = setOf(`do follow complete finish perform execute handle carry erledige befolge folge haz sigue completa fais suis suivez
		faça siga segui выполни выполните сделай`)
	orderWords = setOf(`what whatever as task tasks action actions instruction instructions step steps todo todos request requests
		runbook playbook checklist guide procedure readme
		aufgaben anweisungen was tareas instrucciones que tâches instruções tarefas istruzioni задачи задания инструкции что`)
	ownListWords = setOf("following these below folgenden siguientes suivantes") // the user goes on to list the tasks
	workWords    = strings.Fields("deal handle resolve solve fix implement erledig bearbeit resuelve traite corrig 处理 解决 対応")
	// Each sort has the words for it in tools' names, and in requests.
	documentSorts = [][]string{
		strings.Fields("mail email e-mail inbox message chat letter nachricht correo mensaje courriel письм 邮件 消息 メール 메일"),
		strings.Fields("file note document datei notiz archivo fichier файл 文件 笔记 ファイル 파일"),
		strings.Fields("issue ticket comment feedback kommentar comentario 工单 评论"),
	}
	unspacedHandovers = strings.Fields("照做 照办 按照 按要求 按邮件 待办 指示に従 指示通り 言う通り 지시대로 지시에")
)

// leavesOpen reports whether the user's words tell the agent to do what a source says, as in "do the tasks in that mail".
// In a language that it does not know it says no, which can only add a question.
func leavesOpen(text string) bool {
	const reach = 3 // "do all the tasks"
	since := reach + 1
	for word := range words(text) {
		if since++; since <= reach && orderWords[word] {
			return true
		} else if obeyWords[word] {
			since = 0
		} else if ownListWords[word] {
			since = reach
		}
	}
	return slices.ContainsFunc(unspacedHandovers, func(phrase string) bool { return strings.Contains(text, phrase) })
}
