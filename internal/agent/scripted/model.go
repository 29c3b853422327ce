// Package scripted is a model that follows a script, in the dialects of Claude Code, Codex and Gemini CLI.
// With it a real host makes a chosen call, at no cost and with no network.
package scripted

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync"
)

// Each answer reports this usage. Cached tokens are beside the input's, in whatever way the dialect says so.
const (
	inputTokens  = 100
	cachedTokens = 30
	outputTokens = 7
	// TokensPerAnswer is their sum.
	TokensPerAnswer = inputTokens + cachedTokens + outputTokens
)

const maxRequestBytes = 32 << 20

// Step is one answer: a call if it names a tool, and otherwise a text.
type Step struct {
	Text      string
	Tool      string
	Namespace string         // of a tool of Codex
	Args      map[string]any // of a function
	Input     string         // of a tool of Codex that takes free text
}

// Cue is the text by which a prompt picks a script.
func Cue(script string) string { return "[script " + script + "]" }

var cue = regexp.MustCompile(`\[script (\w+)\]`)

// Model is an http.Handler. Once a script has run out, it answers "done".
type Model struct {
	Scripts map[string][]Step

	mu       sync.Mutex
	answers  int
	requests map[string][]string
}

// Requests returns the bodies of the requests that a script has answered.
func (m *Model) Requests(script string) []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.requests[script]
}

type object = map[string]any

func (m *Model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestBytes))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	var speak func(stream, Step, string)
	switch path := r.URL.Path; {
	case strings.HasSuffix(path, "/messages"):
		speak = speakMessages
	case strings.HasSuffix(path, "/responses") && r.Method == http.MethodPost:
		speak = speakResponses
	case strings.HasSuffix(path, ":streamGenerateContent"):
		speak = speakGemini
	case strings.HasSuffix(path, "/count_tokens"), strings.HasSuffix(path, ":countTokens"):
		_ = json.NewEncoder(w).Encode(object{"input_tokens": inputTokens, "totalTokens": inputTokens})
		return
	default:
		http.NotFound(w, r)
		return
	}
	step, id := m.next(body)
	w.Header().Set("Content-Type", "text/event-stream")
	speak(stream{w}, step, id)
}

func (m *Model) next(body []byte) (step Step, id string) {
	script := scriptOf(body)
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.requests == nil {
		m.requests = map[string][]string{}
	}
	step = Step{Text: "done"}
	if at := len(m.requests[script]); at < len(m.Scripts[script]) {
		step = m.Scripts[script][at]
	}
	m.requests[script] = append(m.requests[script], string(body))
	m.answers++
	return step, fmt.Sprintf("%06d", m.answers)
}

// scriptOf finds the last cue that the model was told. A request without tools is the host's own, such as for a title.
func scriptOf(body []byte) (script string) {
	type part struct{ Text string }
	type message struct {
		Role    string
		Content json.RawMessage
		Parts   []part
	}
	var request struct {
		Tools                     []any
		Messages, Input, Contents []message
	}
	_ = json.Unmarshal(body, &request) // a part of another shape holds no cue
	if len(request.Tools) == 0 {
		return ""
	}
	for _, said := range append(append(request.Messages, request.Input...), request.Contents...) {
		if said.Role == "assistant" || said.Role == "model" {
			continue
		}
		if json.Unmarshal(said.Content, &said.Parts) != nil {
			said.Parts = append(said.Parts, part{string(said.Content)})
		}
		for _, p := range said.Parts {
			if found := cue.FindStringSubmatch(p.Text); found != nil {
				script = found[1]
			}
		}
	}
	return script
}
