package repetition

import (
	"iter"
	"strings"

	"github.com/cepd/cepd/internal/core/event"
)

// A word's roles in telling that a call waits, or looks at work that runs by itself.
const (
	inTool    = 1 << iota // in a tool's name
	inCommand             // in a shell line
	inArgs                // in the name of an argument that is switched on
	isState               // in a result, a state of unfinished work
	leads                 // in a result, it comes before a state
	isOutcome             // in a result, the work has ended
)

var roles = func() map[string]int {
	all := map[string]int{}
	for role, words := range map[int]string{
		inTool:    "wait sleep poll watch monitor status output progress stdin health check logs",
		inCommand: "sleep start-sleep wait --wait watch --watch status checks logs tail ps pgrep pods jobs squeue qstat nvidia-smi pg_isready",
		inArgs:    "block wait yield poll",
		isState: "running pending queued waiting processing progress inprogress building deploying starting provisioning " +
			"creating initializing scheduled progressing working",
		leads:     "status state phase still is currently",
		isOutcome: "failed failing passed passing error",
	} {
		for _, word := range strings.Fields(words) {
			all[word] |= role
		}
	}
	return all
}()

// roleLengths has, by a word's first and last letter, a bit for each length that a word with a role has.
var roleLengths = func() (lengths [32][32]uint32) {
	for word := range roles {
		lengths[word[0]&31][word[len(word)-1]&31] |= 1 << len(word)
	}
	return lengths
}()

// roleOf takes a word in any case, and is quick to say that it has no role.
func roleOf(word string) int {
	if roleLengths[word[0]&31][word[len(word)-1]&31]&(1<<len(word)) == 0 {
		return 0
	}
	return roles[lowerASCII(word)]
}

// unfinished are other ways in which a short result says "not yet".
var unfinished = []string{
	"not ready", "not yet", "no new ", `"done":false`, `"done": false`, `"ready":false`, `"ready": false`,
	"运行中", "进行中", "处理中", "排队中", "等待中", "実行中", "処理中",
}

const (
	examinedBytes = 256
	shortBytes    = 80
)

// Polls reports whether the event's call waits or asks after work that runs by itself,
// or its result says that such work is not finished. It says nothing of how patiently.
func Polls(e *event.Event, outcome Outcome) bool {
	if hasRole(e.Tool, inTool) && !strings.Contains(e.Tool, "git_") {
		return true
	}
	for name, value := range e.Args.Members() {
		if name == "command" || name == "cmd" {
			if commandPolls(string(value)) {
				return true
			}
		} else if value.Type() != '"' && value != "false" && value != "0" && value != "null" && hasRole(name, inArgs) {
			return true
		}
	}
	return outcome.unfinished
}

// commandPolls goes by whole words, so that a file called status.py does not count.
func commandPolls(line string) bool {
	line = strings.ReplaceAll(lowerASCII(line[:min(len(line), examinedBytes)]), `\n`, ";")
	previous := ""
	for word := range strings.FieldsFuncSeq(line, isCommandBreak) {
		// git status changes only by the agent's own work, and "| tail" only shortens.
		ownWork := word == "status" && strings.Contains(line, "git ") || word == "tail" && strings.Contains(line, "|")
		if roleOf(word)&inCommand != 0 && !ownWork || previous == "gh" && word == "run" || previous == "timeout" && word == "/t" ||
			strings.HasSuffix(word, "/health") || strings.HasSuffix(word, "/healthz") {
			return true
		}
		previous = word
	}
	return false
}

func isCommandBreak(r rune) bool { return strings.ContainsRune(` ;&|()"',\`, r) }

func saysUnfinished(text string) bool {
	short := len(text) <= shortBytes
	if short {
		lowered := strings.ToLower(text)
		for _, phrase := range unfinished {
			if strings.Contains(lowered, phrase) {
				return true
			}
		}
	}
	seen, led := 0, false
	for word := range words(text) {
		role := roleOf(word)
		if role&isState != 0 && led {
			return true
		}
		seen, led = seen|role, role&leads != 0 || led && strings.EqualFold(word, "in")
	}
	return short && seen&(isState|isOutcome) == isState
}

func hasRole(text string, role int) bool {
	for word := range words(text) {
		if roleOf(word)&role != 0 {
			return true
		}
	}
	return false
}

// words gives the words at the start of text, split at capitals too: TaskOutput is two.
func words(text string) iter.Seq[string] {
	text = text[:min(len(text), examinedBytes)]
	return func(yield func(string) bool) {
		for at := 0; at < len(text); at++ {
			if !isLetter(text[at]) {
				continue
			}
			capitalsEnd := skip(text, at, func(c byte) bool { return c-'A' < 26 })
			end := skip(text, capitalsEnd, func(c byte) bool { return c-'a' < 26 })
			if !yield(text[at:end]) {
				return
			}
			at = end - 1
		}
	}
}

// lowerASCII keeps every byte in its place, as strings.ToLower does not.
func lowerASCII(text string) string {
	lowered := []byte(text)
	for i, c := range lowered {
		if isLetter(c) {
			lowered[i] = c | 0x20
		}
	}
	return string(lowered)
}
