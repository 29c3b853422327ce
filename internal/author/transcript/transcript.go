// Package transcript turns chat transcripts into events: OpenAI's chat completions
// and Responses, Anthropic's messages, and the session logs that wrap them.
package transcript

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/cepd/cepd/internal/author/hostlog"
	"github.com/cepd/cepd/internal/text/eventjson"
	"github.com/cepd/cepd/schemas"
)

// defaultAgent is the agent of a transcript that names none.
const defaultAgent = "transcript"

// epoch starts the clock of transcripts that carry no times.
var epoch = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

// Reader reads the JSON values of one or more files, in order. Its zero value is ready.
// A message without a time comes one second after the one before.
type Reader struct {
	// Array is for a caller that hands over an array's elements one by one: the
	// number of that array in its file. Each array of messages is a conversation.
	Array int

	clock    time.Time
	sessions map[[2]string]*session

	file          string
	conversations int    // read from this file so far
	fileSession   string // named by an earlier line of this file
	isLog         bool   // this file has been found to hold messages

	hostLog *hostlog.Reader // if this file has been found to be a coding agent's
}

// Events returns the events of one JSON value of the named file: a conversation, an
// array of messages or a single message. Single messages of a file share a session.
// It returns false if the value is no transcript. A broken message gives an error,
// beside the events of the others.
func (r *Reader) Events(name string, document []byte) ([]schemas.Event, bool, error) {
	if name != r.file {
		r.file, r.conversations, r.fileSession, r.isLog, r.hostLog = name, 0, "", false, nil
	}
	var value any
	if eventjson.Unmarshal(document, &value) != nil {
		return nil, false, nil // the caller reports bad JSON, as for any other line
	}
	return r.read(value)
}

func (r *Reader) read(value any) (events []schemas.Event, found bool, err error) {
	if items, ok := value.([]any); ok && slices.ContainsFunc(items, isMessage) {
		value = object{"messages": items}
	} else if ok {
		for _, item := range items {
			more, ok, failure := r.read(item)
			events, found, err = append(events, more...), found || ok, cmp.Or(err, failure)
		}
		return events, found, err
	}
	line, ok := value.(object)
	if host := hostlog.HostOf(line); host != "" && r.hostLog == nil {
		r.hostLog = hostlog.NewReader(host, r.file)
	}
	if ok && r.hostLog != nil && line["agent"] == nil {
		events, err := r.readHostLine(line)
		return events, true, err
	}
	if !ok || line["kind"] != nil {
		return nil, false, nil
	}
	if messages, ok := conversation(line); ok {
		events, err := r.readConversation(line, messages)
		return events, true, err
	}
	return r.readLine(line)
}

func (r *Reader) readConversation(header object, messages []any) ([]schemas.Event, error) {
	r.conversations++
	name := cmp.Or(sessionName(header), text(header, "id", "custom_id"), fmt.Sprintf("%s#%d", r.file, r.conversations))
	s := r.session(header, name)
	if at, ok := timeOf(header); ok {
		r.clock = at.Add(-time.Second)
	}
	// A log of requests repeats the conversation so far in each of them.
	skip := 0
	if len(messages) > 0 {
		if len(messages) > s.history && reflect.DeepEqual(messages[0], s.opening) {
			skip = s.history
		}
		s.opening, s.history = messages[0], len(messages)
	}
	var events []schemas.Event
	var failure error
	for i := skip; i < len(messages); i++ {
		message, _ := messages[i].(object)
		more, err := r.readMessage(s, message, message)
		if err != nil && failure == nil {
			failure = fmt.Errorf("message %d of the conversation: %w", i+1, err)
		}
		events = append(events, more...)
	}
	if len(events) > 0 {
		last := &events[len(events)-1]
		last.Usage.Tokens += tokens(header)
		if response := child(header, "response"); !isMessage(response) {
			last.Usage.Tokens += tokens(response)
		}
	}
	return events, failure
}

// readLine reads a single message, bare or in an envelope.
func (r *Reader) readLine(line object) ([]schemas.Event, bool, error) {
	message := line
	switch kind := text(line, "type"); {
	case isMessage(line):
	case isMessage(line["message"]):
		message = child(line, "message")
	default:
		// Session logs hold the host's own bookkeeping between the messages.
		own := line["sessionId"] != nil || line["leafUuid"] != nil || kind == "file-history-snapshot"
		return nil, kind != "" && kind != "tick" && line["agent"] == nil && (r.isLog || own), nil
	}
	r.isLog = true
	r.fileSession = cmp.Or(sessionName(line), r.fileSession)
	name := cmp.Or(r.fileSession, r.file)
	if r.fileSession == "" && r.Array > 1 {
		name += fmt.Sprintf("[%d]", r.Array)
	}
	events, err := r.readMessage(r.session(line, name), line, message)
	return events, true, err
}

func (r *Reader) readMessage(s *session, envelope, message object) ([]schemas.Event, error) {
	s.messages++
	events, err := s.convert(message)
	if err != nil || len(events) == 0 {
		return nil, err
	}
	r.advance(envelope)
	// A reply that is logged block by block repeats its usage on each line.
	if id := text(message, "id"); id == "" || id != s.lastReply {
		s.lastReply, events[0].Usage.Tokens = id, tokens(message)
	}
	return r.stamp(s, events)
}

// readHostLine gives the events that the host's hooks would have sent.
func (r *Reader) readHostLine(line object) ([]schemas.Event, error) {
	events := r.hostLog.Events(line)
	if len(events) == 0 {
		return nil, nil
	}
	s := r.session(object{"agent": events[0].Agent}, cmp.Or(events[0].Session, r.file))
	s.messages++
	r.advance(line)
	return r.stamp(s, events)
}

func (r *Reader) advance(envelope object) {
	if at, ok := timeOf(envelope); ok {
		r.clock = at
	} else {
		r.clock = cmp.Or(r.clock, epoch).Add(time.Second)
	}
}

func (r *Reader) stamp(s *session, events []schemas.Event) ([]schemas.Event, error) {
	for i := range events {
		e := &events[i]
		e.Agent, e.Session, e.Time, e.ID = s.agent, s.name, cmp.Or(e.Time, r.clock), fmt.Sprintf("m%d", s.messages)
		if len(events) > 1 {
			e.ID += fmt.Sprintf(".%d", i+1)
		}
		// The act has happened, so one that is too large to check is still reported, cut.
		if _, err := eventjson.Encode(e); err != nil {
			e.Check = false
			if _, err := eventjson.Encode(e); err != nil {
				return nil, err
			}
		}
	}
	return events, nil
}

func (r *Reader) session(header object, name string) *session {
	// The end of a long path tells files apart.
	name = strings.ToValidUTF8(name[max(0, len(name)-schemas.MaxNameBytes):], "")
	key := [2]string{cmp.Or(text(header, "agent"), defaultAgent), name}
	if r.sessions == nil {
		r.sessions = map[[2]string]*session{}
	}
	if r.sessions[key] == nil {
		r.sessions[key] = &session{agent: key[0], name: name}
	}
	return r.sessions[key]
}

// conversation gathers the messages of a request, a response, or a record of both.
func conversation(value object) (messages []any, found bool) {
	if value == nil || isMessage(value) {
		return nil, false
	}
	for _, name := range []string{"messages", "conversation", "input", "items", "data", "output"} {
		switch held := value[name].(type) {
		case []any:
			if name == "messages" || slices.ContainsFunc(held, isMessage) {
				messages, found = append(messages, held...), true
			}
		case string:
			if name == "input" && (value["model"] != nil || value["instructions"] != nil) {
				messages, found = append(messages, object{"role": "user", "content": held}), true
			}
		}
	}
	if choices, _ := value["choices"].([]any); len(choices) > 0 {
		if first, _ := choices[0].(object); isMessage(first["message"]) {
			messages, found = append(messages, first["message"]), true
		}
	}
	for _, name := range []string{"system", "instructions"} {
		if found && value[name] != nil {
			messages = slices.Insert(messages, 0, any(object{"role": "system", "content": value[name]}))
		}
	}
	for _, name := range []string{"request", "body", "params", "response"} {
		if inner := child(value, name); isMessage(inner) {
			messages, found = append(messages, inner), true
		} else if more, ok := conversation(inner); ok {
			messages, found = append(messages, more...), true
		}
	}
	return messages, found
}

func sessionName(header object) string {
	names := []string{"session", "session_id", "sessionId", "conversation_id", "thread_id"}
	return cmp.Or(text(header, names...), text(child(header, "metadata"), names...))
}

func timeOf(value object) (time.Time, bool) {
	for _, name := range []string{"timestamp", "time", "created_at", "created"} {
		switch v := value[name].(type) {
		case string:
			for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02 15:04:05Z07:00", time.DateTime} {
				if at, err := time.Parse(layout, v); err == nil {
					return at.UTC(), true
				}
			}
		case json.Number:
			// As seconds, a number this large would lie three thousand years ahead.
			const milliseconds = 1e11
			if n, err := v.Float64(); err == nil && n > 0 && n < 1000*milliseconds {
				if n < milliseconds {
					n *= 1000
				}
				return time.UnixMilli(int64(n)).UTC(), true
			}
		}
	}
	return time.Time{}, false
}

func tokens(value object) int64 {
	count := func(name string) int64 {
		number, _ := child(value, "usage")[name].(json.Number)
		n, _ := number.Int64()
		return max(n, 0)
	}
	// Anthropic leaves what it caches out of input_tokens.
	cached := count("cache_read_input_tokens") + count("cache_creation_input_tokens")
	return cmp.Or(count("total_tokens"), cached+count("input_tokens")+count("output_tokens")+count("prompt_tokens")+count("completion_tokens"))
}
