package draft

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/cepd/cepd/internal/text/table"
)

const maxAnswerBytes = 4 << 20

// Model is behind an OpenAI-compatible chat completions endpoint.
type Model struct {
	URL     string // the base, such as https://api.openai.com/v1
	Name    string
	Key     string
	Timeout time.Duration
}

type message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

// complete sends only what every server takes: some refuse a temperature or a token limit.
func (m Model) complete(ctx context.Context, conversation []message) (string, error) {
	body, err := json.Marshal(map[string]any{"model": m.Name, "messages": conversation})
	if err != nil {
		return "", err
	}
	const route = "/chat/completions"
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimSuffix(strings.TrimRight(m.URL, "/"), route)+route, bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	if request.Header.Set("Content-Type", "application/json"); m.Key != "" {
		request.Header.Set("Authorization", "Bearer "+m.Key)
	}
	response, err := (&http.Client{Timeout: m.Timeout}).Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes))
	if err != nil {
		return "", err
	}
	var answer struct {
		Choices []struct{ Message message }
		Error   struct{ Message string }
	}
	if err := json.Unmarshal(data, &answer); response.StatusCode != http.StatusOK {
		said := cmp.Or(answer.Error.Message, string(data))
		if m.Key != "" {
			said = strings.ReplaceAll(said, m.Key, "(the key)")
		}
		return "", fmt.Errorf("it answered %d: %s", response.StatusCode, table.Safe(table.Clip(said, 300)))
	} else if err != nil || len(answer.Choices) == 0 {
		return "", errors.New("its answer is no chat completion")
	}
	return answer.Choices[0].Message.Content, nil
}
