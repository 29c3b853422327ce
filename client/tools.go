package client

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/cepd/cepd/internal/text/eventjson"
	"github.com/cepd/cepd/schemas"
)

// describeAgain is how long a definition counts as known. The daemon forgets a session that is idle.
const describeAgain = time.Hour

// described is what a session has reported of its tools.
type described struct {
	mu      sync.Mutex
	since   time.Time
	digests map[[sha256.Size]byte]bool
}

// Describe reports the agent's tools, so that patterns know what an unlabelled one does.
// Like Emit it does not wait, and no later check overtakes it. It leaves out what it
// reported within the hour, so it may be called before each turn. Its error names, once,
// each definition that no event can hold; the others are sent.
func (s *Session) Describe(tools ...schemas.ToolDefinition) error {
	known := &s.described
	known.mu.Lock()
	defer known.mu.Unlock()
	if time.Since(known.since) > describeAgain {
		known.since, known.digests = time.Now(), map[[sha256.Size]byte]bool{}
	}
	room, err := s.roomForTools()
	if err != nil {
		return err
	}

	var problems []error
	var batch []schemas.ToolDefinition
	used := 0
	send := func() {
		if len(batch) == 0 {
			return
		}
		if err := s.Emit(definitionsEvent(batch)); err != nil {
			problems = append(problems, err)
			clear(known.digests) // so that the next call tries again
		}
		batch, used = nil, 0
	}
	for _, tool := range tools {
		data, err := eventjson.Marshal(tool)
		digest := sha256.Sum256(append([]byte(tool.Name), data...))
		if known.digests[digest] {
			continue
		}
		if err == nil {
			err = checkDefinition(tool.Name, data, room)
		}
		if err != nil {
			known.digests[digest] = true
			problems = append(problems, fmt.Errorf("cepd: the definition of the tool %.80q was not sent: %w", tool.Name, err))
			continue
		}
		if used+len(data) > room || len(batch) == schemas.MaxTools {
			send()
		}
		known.digests[digest] = true
		batch, used = append(batch, tool), used+len(data)+len(",")
	}
	send()
	return errors.Join(problems...)
}

// definitionsEvent is marked, so that a pattern does not take it for a heartbeat.
func definitionsEvent(tools []schemas.ToolDefinition) schemas.Event {
	return schemas.Event{Kind: schemas.KindState, Tools: tools, Attrs: map[string]any{"definitions": true}}
}

// roomForTools returns the bytes that an event of this session has left for definitions.
func (s *Session) roomForTools() (int, error) {
	const slack = 64 // for the field's name, and a time with more digits
	e := definitionsEvent(nil)
	if err := s.complete(&e); err != nil {
		return 0, err
	}
	data, err := eventjson.Marshal(e)
	return schemas.MaxEventBytes - len(data) - slack, err
}

func checkDefinition(name string, data []byte, room int) error {
	const around = 2 // the event and its list
	switch {
	case name == "" || len(name) > schemas.MaxNameBytes:
		return fmt.Errorf("its name must have 1 to %d bytes", schemas.MaxNameBytes)
	case len(data) > room:
		return ErrTooLarge
	case around+depth(data) > schemas.MaxEventDepth:
		return fmt.Errorf("an event may be nested %d deep", schemas.MaxEventDepth)
	}
	return nil
}

func depth(data []byte) (deepest int) {
	tokens := json.NewDecoder(bytes.NewReader(data))
	tokens.UseNumber()
	for level := 0; ; deepest = max(deepest, level) {
		token, err := tokens.Token()
		if err != nil {
			return deepest
		}
		switch token {
		case json.Delim('{'), json.Delim('['):
			level++
		case json.Delim('}'), json.Delim(']'):
			level--
		}
	}
}
