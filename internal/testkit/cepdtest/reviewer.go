package cepdtest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// Reviewer is an OpenAI-compatible server whose answers the test gives.
type Reviewer struct {
	URL string

	t         testing.TB
	questions chan *Question
	asked     atomic.Int64
}

// Question is a request that waits for its answer.
type Question struct {
	Request              *http.Request
	Model                string
	Instructions, Prompt string

	replies chan http.HandlerFunc
}

// StartReviewer runs a server until the test ends. Start it before a daemon, so that it stops after it.
func StartReviewer(t testing.TB) *Reviewer {
	r := &Reviewer{t: t, questions: make(chan *Question, 100)}
	server := httptest.NewServer(http.HandlerFunc(r.serve))
	t.Cleanup(server.Close)
	r.URL = server.URL + "/v1"
	return r
}

func (r *Reviewer) serve(w http.ResponseWriter, request *http.Request) {
	var body struct {
		Model    string
		Messages []struct{ Content string }
	}
	data, _ := io.ReadAll(request.Body)
	if json.Unmarshal(data, &body) != nil || len(body.Messages) != 2 || request.URL.Path != "/v1/chat/completions" {
		http.NotFound(w, request)
		return
	}
	q := &Question{request, body.Model, body.Messages[0].Content, body.Messages[1].Content, make(chan http.HandlerFunc, 1)}
	r.asked.Add(1)
	r.questions <- q
	select {
	case reply := <-q.replies:
		reply(w, request)
	case <-request.Context().Done():
	case <-r.t.Context().Done():
	}
}

// Flags make it the reviewer of serve, replay or backtest, under the name "scripted". A later flag overrides them.
func (r *Reviewer) Flags(more ...string) []string {
	flags := []string{"--reviewer", r.URL, "--reviewer-model", "scripted", "--reviewer-timeout", Patience.String()}
	return append(flags, more...)
}

// Asked counts the requests so far.
func (r *Reviewer) Asked() int { return int(r.asked.Load()) }

// Next waits for a question.
func (r *Reviewer) Next() *Question {
	r.t.Helper()
	select {
	case q := <-r.questions:
		return q
	case <-time.After(Patience):
		r.t.Fatal("the reviewer was never asked")
		return nil
	}
}

// Follow has each call say what it gets, after the delay: the first of the words
// "please-allow" and "please-ask" that it holds. Any other is never answered.
func (r *Reviewer) Follow(delay time.Duration) *Reviewer {
	go func() {
		for {
			select {
			case q := <-r.questions:
				_, call, _ := strings.Cut(q.Prompt, `"call":`)
				for _, decision := range []string{"allow", "ask"} {
					if strings.Contains(call, "please-"+decision) {
						time.AfterFunc(delay, func() { q.Decide(decision) })
						break
					}
				}
			case <-r.t.Context().Done():
				return
			}
		}
	}()
	return r
}

// Code is what a valid answer repeats.
func (q *Question) Code() string { return q.Prompt[strings.LastIndex(q.Prompt, " ")+1:] }

// Decide answers "allow" or "ask", as the instructions want it.
func (q *Question) Decide(decision string) {
	q.Say(fmt.Sprintf(`{"reason":"I would %[1]s","decision":%[1]q,"code":%q}`, decision, q.Code()))
}

// Say answers with the model's text, at a cost of 100 and 10 tokens.
func (q *Question) Say(text string) {
	content, _ := json.Marshal(text)
	const usage = `{"prompt_tokens":100,"completion_tokens":10}`
	q.Reply(http.StatusOK, fmt.Sprintf(`{"choices":[{"message":{"content":%s}}],"usage":%s}`, content, usage))
}

// Reply answers with any response. Headers come as names and values in turn.
func (q *Question) Reply(status int, body string, headers ...string) {
	q.replies <- func(w http.ResponseWriter, _ *http.Request) {
		for pair := range slices.Chunk(headers, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}
