package hostlog

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cepd/cepd/internal/text/eventjson"
	"github.com/cepd/cepd/schemas"
)

type object = map[string]any

// A Reader remembers so many calls that lack a result, and so many scheduled prompts.
const (
	maxOpenCalls = 64
	maxScheduled = 256
)

// Reader reads one session log, a line at a time. A hook saves it as JSON, and goes on from there.
type Reader struct {
	Host     string `json:"host"`
	Session  string `json:"session,omitempty"`
	Subagent string `json:"subagent,omitempty"`
	Cwd      string `json:"cwd,omitempty"`

	// Tokens have been logged, and not yet taken.
	Tokens int64 `json:"tokens,omitempty"`
	// A reply is logged more than once, each time with its usage so far.
	Reply       string `json:"reply,omitempty"`
	ReplyTokens int64  `json:"reply_tokens,omitempty"`

	Open      []*openCall `json:"open,omitempty"`
	Scheduled []string    `json:"scheduled,omitempty"` // digests of prompts

	clock time.Time
	// nested is set for a log of Gemini CLI's whose hooks fire as its parent's.
	nested bool
	seen   map[string]bool
	acts   []Act
}

// openCall is what a call's result needs of it.
type openCall struct {
	ID      string `json:"id"`
	Tool    string `json:"tool"`
	Workdir string `json:"workdir,omitempty"`
	Piped   bool   `json:"piped,omitempty"`
	Process string `json:"process,omitempty"` // that it left running, or typed into
	Typed   bool   `json:"typed,omitempty"`
	Ended   bool   `json:"ended,omitempty"`
	Failure string `json:"failure,omitempty"`

	args, response any // a hook is told these anew
}

// NewReader returns a reader for the log at that path. Gemini CLI says some things only by where its logs lie.
func NewReader(host, path string) *Reader {
	r := &Reader{Host: host}
	if host != Gemini {
		return r
	}
	chats := filepath.Dir(path)
	if filepath.Base(filepath.Dir(chats)) == "chats" {
		r.Session, r.nested, chats = filepath.Base(chats), true, filepath.Dir(chats)
	}
	project, _ := os.ReadFile(filepath.Join(chats, "..", ".project_root")) // a log that was copied has none
	r.Cwd = strings.TrimSpace(string(project))
	return r
}

// HostOf returns the host whose session log holds this line, or "" if the line does not tell.
func HostOf(line map[string]any) string {
	switch kind := text(line, "type"); {
	case child(line, "payload") != nil && (kind == "session_meta" || kind == "response_item"):
		return Codex
	case line["sessionId"] != nil && line["projectHash"] != nil:
		return Gemini
	case line["sessionId"] != nil && isClaudeEntry(kind) && (line["uuid"] != nil || line["cwd"] != nil):
		return ClaudeCode
	}
	return ""
}

// Read returns the acts of the log's next line. They are valid until the next call.
func (r *Reader) Read(line map[string]any) []Act {
	r.acts = r.acts[:0]
	r.setClock(line)
	switch r.Host {
	case ClaudeCode:
		r.readClaude(line)
	case Codex:
		r.readCodex(line)
	case Gemini:
		r.readGemini(line)
	}
	return r.acts
}

// Events is Read for a log that stands in for the hooks. The events lack only their ids.
func (r *Reader) Events(line map[string]any) (events []schemas.Event) {
	for _, a := range r.Read(line) {
		for _, e := range a.Events() {
			e.Usage.Tokens = r.TakeTokens()
			events = append(events, e)
		}
	}
	return events
}

// TakeTokens returns the tokens that were logged since it was last called.
func (r *Reader) TakeTokens() (tokens int64) {
	tokens, r.Tokens = r.Tokens, 0
	return tokens
}

// Complete adds to a hook's act what its input lacks, and the log has said.
func (r *Reader) Complete(a *Act) {
	if a.Moment == BeforePrompt {
		a.Scheduled = slices.Contains(r.Scheduled, promptDigest(a.Text))
	} else if call := r.find(a.CallID); call != nil {
		a.Workdir, a.Piped, a.Failure = call.Workdir, call.Piped, cmp.Or(a.Failure, call.Failure)
	}
}

// Lags reports whether the log has yet to say what Complete needs. Codex writes it beside running the hook.
func (r *Reader) Lags(a Act) bool {
	if a.Host != Codex || a.Tool != codexShell {
		return false
	}
	call := r.find(a.CallID)
	return call == nil || a.Moment == AfterTool && !call.Ended
}

func promptDigest(prompt string) string { return Digest(strings.TrimSpace(prompt)) }

func (r *Reader) setClock(line object) {
	if at, err := time.Parse(time.RFC3339, text(line, "timestamp", "startTime")); err == nil {
		r.clock = at.UTC()
	}
}

func (r *Reader) add(a Act) {
	a.Host, a.Time, a.Session, a.Subagent, a.Cwd = r.Host, r.clock, r.Session, r.Subagent, r.Cwd
	r.Complete(&a)
	r.acts = append(r.acts, a)
}

func (r *Reader) addText(moment Moment, said string) {
	if strings.TrimSpace(said) != "" {
		r.add(Act{Moment: moment, Text: said})
	}
}

func (r *Reader) addReply(said string) {
	if r.Subagent != "" {
		r.addText(SubagentEnd, said)
	} else {
		r.addText(AfterReply, said)
	}
}

// spend counts a reply's tokens, less those that it was logged with before.
func (r *Reader) spend(reply string, tokens int64) {
	if reply == "" || reply != r.Reply {
		r.Reply, r.ReplyTokens = reply, 0
	}
	if tokens > r.ReplyTokens {
		r.Tokens, r.ReplyTokens = r.Tokens+tokens-r.ReplyTokens, tokens
	}
}

// isNew holds once for each id.
func (r *Reader) isNew(id string) bool {
	if r.seen == nil {
		r.seen = map[string]bool{}
	}
	isNew := id == "" || !r.seen[id]
	r.seen[id] = true
	return isNew
}

func (r *Reader) open(call *openCall) {
	r.Open = append(r.Open[max(0, len(r.Open)+1-maxOpenCalls):], call)
}

func (r *Reader) find(id string) *openCall {
	if at := slices.IndexFunc(r.Open, func(call *openCall) bool { return call.ID == id }); at >= 0 {
		return r.Open[at]
	}
	return nil
}

func (r *Reader) close(id string) {
	r.Open = slices.DeleteFunc(r.Open, func(call *openCall) bool { return call.ID == id })
}

// Parse reads a line of a log. It returns nil, unread, for the bookkeeping that makes up most of a log's bytes.
func Parse(data []byte) (line map[string]any, err error) {
	start := data[:min(len(data), 128)]
	if bytes.HasPrefix(start, []byte(`{"type":"api-request`)) || bytes.Contains(start, []byte(`"type":"prompt_snapshot"`)) {
		return nil, nil
	}
	err = eventjson.Unmarshal(data, &line)
	return line, err
}

func children(m object, name string) (items []object) {
	list, _ := m[name].([]any)
	for _, item := range list {
		if fields, ok := item.(object); ok {
			items = append(items, fields)
		}
	}
	return items
}

var child, text = eventjson.Child, eventjson.Text

func sum(m object, names ...string) (total int64) {
	for _, name := range names {
		number, _ := m[name].(json.Number)
		n, _ := number.Int64()
		total += max(n, 0)
	}
	return total
}

// said returns the text of a message's field: a string, or parts with a text each.
func said(m object, name, separator string) string {
	if whole, ok := m[name].(string); ok {
		return whole
	}
	var texts []string
	for _, part := range children(m, name) {
		if words := text(part, "text"); words != "" && part["thought"] != true {
			texts = append(texts, words)
		}
	}
	return strings.Join(texts, separator)
}

func startsWith(s string, prefixes ...string) bool {
	s = strings.TrimSpace(s)
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}
