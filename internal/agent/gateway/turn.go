package gateway

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/cepd/cepd/client"
	"github.com/cepd/cepd/internal/text/eventjson"
	"github.com/cepd/cepd/schemas"
)

// turn is one request and its answer.
type turn struct {
	*gateway
	api          api
	request      *request
	history      *history
	conversation *conversation

	salt     string // sets its entries apart from earlier turns', if the upstream keeps the history
	named    bool   // its session is not known from its words
	answered bool   // by the model
	relaying sync.WaitGroup
}

// check returns the verdict and any refusal. Its error means that the daemon gave no verdict.
func (t *turn) check(ctx context.Context, e schemas.Event) (v client.Verdict, refusal, err error) {
	v, _, refusal = t.conversation.guard.Check(ctx, e)
	if refusal != nil && v.Err != nil && !errors.Is(v.Err, client.ErrTooLarge) {
		return v, nil, failf(http.StatusServiceUnavailable, "nothing passes without the daemon's verdict: %w", v.Err)
	}
	return v, refusal, nil
}

func (t *turn) emit(e schemas.Event) {
	if err := t.conversation.guard.Session().Emit(e); err != nil {
		t.Logger.Error("an event was not reported", "session", t.conversation.id, "kind", e.Kind, "error", err)
	}
}

// reason is what the agent is told of a refusal.
func (t *turn) reason(refusal error) string {
	if ends(refusal) {
		return fmt.Sprintf("%v [cepd session %s]", refusal, t.conversation.id)
	}
	return refusal.Error()
}

func ends(refusal error) bool {
	r, ok := errors.AsType[*client.Refusal](refusal)
	return ok && r.Outcome.Action == schemas.Terminate
}

// answerAlone answers a request that the model must not hear.
func (t *turn) answerAlone(w http.ResponseWriter, refusal error) {
	body := t.api.blank(t.request)
	r, _ := t.api.read(body) // it is well formed
	r.note = t.reason(refusal)
	t.remember(r, r.note)
	if !t.request.streamed {
		t.api.amend(body, r)
		writeJSON(w, http.StatusOK, body)
		return
	}
	w.Header().Set("Content-Type", eventStream)
	out := t.newRelay(w)
	for _, f := range out.stream.blank(body) {
		_ = out.take(f) // it is well formed
	}
	_ = out.finish(r) // fails only if the agent has left
}

// inspect checks the upstream's answer. Its errors pass as they are.
func (t *turn) inspect(response *http.Response) error {
	ctx := response.Request.Context()
	contentType := response.Header.Get("Content-Type")
	switch {
	case response.StatusCode >= http.StatusBadRequest:
		return nil
	case response.StatusCode >= http.StatusMultipleChoices:
		return errors.New("it redirects, which would lead the agent past the gateway: give --upstream the final URL")
	case strings.HasPrefix(contentType, eventStream), t.request.streamed && !strings.Contains(contentType, "json"):
		upstream := response.Body
		body, feed := io.Pipe()
		response.Body, response.ContentLength = body, -1
		response.Header.Del("Content-Length")
		response.Header.Set("Content-Type", eventStream)
		t.relaying.Go(func() {
			defer upstream.Close()
			defer feed.Close()
			t.newRelay(feed).run(ctx, upstream)
		})
		return nil
	}
	defer response.Body.Close()
	data, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxBodyBytes))
	if err != nil {
		return err
	}
	if data, err = t.checkAnswer(ctx, data); err != nil {
		return err
	}
	response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(data)), int64(len(data))
	response.Header.Set("Content-Length", strconv.Itoa(len(data)))
	return nil
}

func (t *turn) checkAnswer(ctx context.Context, data []byte) ([]byte, error) {
	var body object
	if !jsontext.Value(data).IsValid(jsontext.AllowInvalidUTF8(true)) || eventjson.Unmarshal(data, &body) != nil || body == nil {
		return nil, errors.New("its answer is not a JSON object without repeated names")
	}
	r, err := t.api.read(body)
	if err != nil {
		return nil, err
	}
	changed, err := t.judge(ctx, r)
	if err != nil {
		return nil, err
	}
	t.answered = true
	t.remember(r, r.passed+r.note)
	if !changed {
		return data, nil
	}
	t.api.amend(body, r)
	return encode(body), nil
}

// remember keeps what the agent gets, so that the next request finds its session and reports it no more.
func (t *turn) remember(r *reply, text string) {
	h, c := t.history, t.conversation
	earlier := len(h.anchors)
	h.speak(text)
	c.mu.Lock()
	defer c.mu.Unlock()
	var debt owed
	for _, call := range r.calls {
		if call.refusal == nil {
			c.reported.Add(t.keyOf(h.add(call.event, &message{value: call.message})), edit{})
		} else if result := refusedResult(call); result != nil {
			debt.results = append(debt.results, result)
		}
	}
	for _, id := range r.ids {
		h.anchors = append(h.anchors, idAnchor(id))
	}
	for _, a := range h.anchors[earlier:] {
		t.conversations.anchors.Add(a.digest, c.id)
	}
	if t.answered {
		debt.response = r.ids[0]
		c.turns, c.owed = c.turns+1, debt
	}
}

func (t *turn) keyOf(e entry) digest {
	if e.speaker == system {
		return e.key // every request repeats the prompt
	}
	return digestOf(string(e.key[:]), t.salt)
}
