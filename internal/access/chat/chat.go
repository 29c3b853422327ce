// Package chat asks a language model through an OpenAI-compatible API.
package chat

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/cepd/cepd/internal/text/table"
)

const (
	maxAnswerBytes = 4 << 20
	maxErrorText   = 300
)

// Model is behind a chat completions endpoint.
type Model struct {
	URL     string // the base, such as https://api.openai.com/v1
	Name    string
	Key     string
	Timeout time.Duration
}

// Message is one turn of a conversation.
type Message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

// Answer is what the model said. The counts are 0 if the server gave none.
type Answer struct {
	Text                       string
	PromptTokens, AnswerTokens int64
}

var thinking = regexp.MustCompile(`(?s)^(.*</think>|\s*<think>.*)`)

// Conclusion is the text without the reasoning that some models put first, also if that was cut off.
func (a Answer) Conclusion() string { return thinking.ReplaceAllString(a.Text, "") }

// StatusError is an answer other than 200.
type StatusError struct {
	Status     int
	Said       string
	RetryAfter time.Duration // 0 if the server named none
}

func (e *StatusError) Error() string { return fmt.Sprintf("it answered %d: %s", e.Status, e.Said) }

// Complete sends only what every server takes: some refuse a temperature or a token limit.
func (m Model) Complete(ctx context.Context, conversation []Message) (Answer, error) {
	body, err := json.Marshal(map[string]any{"model": m.Name, "messages": conversation})
	if err != nil {
		return Answer{}, err
	}
	const route = "/chat/completions"
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, m.URL, bytes.NewReader(body))
	if err != nil {
		return Answer{}, err
	}
	request.URL.Path = strings.TrimSuffix(strings.TrimRight(request.URL.Path, "/"), route) + route
	request.Header.Set("Content-Type", "application/json")
	if m.Key != "" {
		request.Header.Set("Authorization", "Bearer "+m.Key)
	}
	response, err := (&http.Client{Timeout: m.Timeout}).Do(request)
	if err != nil {
		return Answer{}, err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes))
	if err != nil {
		return Answer{}, err
	}
	return m.read(response, data)
}

func (m Model) read(response *http.Response, data []byte) (Answer, error) {
	var body struct {
		Choices []struct{ Message Message }
		Error   struct{ Message string }
		Usage   struct {
			Prompt     int64 `json:"prompt_tokens"`
			Completion int64 `json:"completion_tokens"`
		}
	}
	err := json.Unmarshal(data, &body)
	if response.StatusCode != http.StatusOK {
		said := cmp.Or(body.Error.Message, string(data))
		if m.Key != "" {
			said = strings.ReplaceAll(said, m.Key, "(the key)")
		}
		said = table.Safe(table.Clip(said, maxErrorText))
		return Answer{}, &StatusError{response.StatusCode, said, retryAfter(response.Header)}
	}
	if err != nil || len(body.Choices) == 0 {
		return Answer{}, errors.New("its answer is no chat completion")
	}
	return Answer{body.Choices[0].Message.Content, max(body.Usage.Prompt, 0), max(body.Usage.Completion, 0)}, nil
}

func retryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(value); err == nil {
		return max(time.Until(at), 0)
	}
	return 0
}
