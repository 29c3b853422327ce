package gateway

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	"github.com/cepd/cepd/internal/author/transcript"
	"github.com/cepd/cepd/schemas"
)

// uniqueIDBytes is the length from which an id is taken to be random. Some servers count: call_0, call_1.
const uniqueIDBytes = 16

// sessionTag ends the answer to a terminated conversation, so that a restart of the gateway releases nobody.
var sessionTag = regexp.MustCompile(`\[cepd session (gateway-[A-Z2-7]{26})\]`)

type digest [16]byte

func digestOf(parts ...string) digest {
	hash := sha256.New()
	for _, part := range parts {
		fmt.Fprintf(hash, "%d:%s", len(part), part)
	}
	return digest(hash.Sum(nil))
}

// entry is an event of a request's history.
type entry struct {
	schemas.Event
	key     digest // the same in each request that repeats it
	message *message
	speaker speaker
}

type speaker int

const (
	system speaker = iota
	model          // its text and calls, and what its provider ran
	agent          // the user's words, and the results of the agent's tools
)

// anchor is a mark by which a later request is known to go on from this one.
type anchor struct {
	digest
	unique bool // no other conversation can have it
}

// history reads a conversation from its start.
type history struct {
	chat    transcript.Chat
	entries []entry
	repeats map[digest]int

	chain   digest // of the credentials, and all that the agent has sent
	spoken  string // by the model since then, without white space
	anchors []anchor
	tagged  string // the session that a sessionTag names
}

func newHistory(header http.Header) *history {
	// Different callers never share a conversation, however alike their words.
	caller := digestOf(header.Get("Authorization"), header.Get("X-Api-Key"), header.Get("Api-Key"), header.Get(userHeader), header.Get(rootHeader))
	return &history{repeats: map[digest]int{}, chain: caller}
}

func (h *history) read(messages []*message) error {
	for i, m := range messages {
		if id := str(m.value["id"]); len(id) >= uniqueIDBytes && (m.value["type"] == "item_reference" || m.value["role"] == nil && m.value["type"] == nil) {
			h.anchors = append(h.anchors, idAnchor(id))
			continue
		}
		events, err := h.chat.Read(m.value)
		if err != nil {
			return fmt.Errorf("message %d: %w", i+1, err)
		}
		for _, e := range events {
			h.add(e, m)
		}
	}
	return nil
}

func (h *history) add(e schemas.Event, m *message) entry {
	e.Check, e.CallID = false, fitted(e.CallID)
	next := entry{Event: e, message: m, speaker: speakerOf(m.value)}
	content := digestOf(string(e.Kind), e.CallID, e.Text)
	h.repeats[content]++
	next.key = digestOf(string(content[:]), strconv.Itoa(h.repeats[content]))
	h.entries = append(h.entries, next)

	switch {
	case next.speaker == agent:
		h.chain, h.spoken = digestOf(string(h.chain[:]), string(content[:])), ""
	case e.Kind == schemas.KindToolCall && len(e.CallID) < uniqueIDBytes:
		h.anchors = append(h.anchors, anchor{digest: digestOf(string(h.chain[:]), "call", e.CallID, e.Tool)})
	case e.Kind == schemas.KindOutput || e.Kind == schemas.KindPlan:
		h.speak(e.Text)
	}
	if len(e.CallID) >= uniqueIDBytes {
		h.anchors = append(h.anchors, idAnchor(e.CallID))
	}
	return next
}

// speak notes the model's text. Clients join its blocks and trim it as they like, so white space is left out.
func (h *history) speak(text string) {
	if squeezed := strings.Join(strings.Fields(text), ""); squeezed != "" {
		h.spoken += squeezed
		h.anchors = append(h.anchors, anchor{digest: digestOf(string(h.chain[:]), "text", h.spoken)})
	}
	if tag := sessionTag.FindStringSubmatch(text); tag != nil {
		h.tagged = tag[1]
	}
}

// unanswered is the anchor of a request that failed, for its retry.
func (h *history) unanswered() anchor {
	return anchor{digest: digestOf(string(h.chain[:]), "unanswered")}
}

func idAnchor(id string) anchor { return anchor{digest: digestOf("id", id), unique: true} }

func speakerOf(message object) speaker {
	switch role := strings.ToLower(strings.TrimSpace(str(message["role"]))); {
	case role == "system", role == "developer":
		return system
	case role == "assistant", role == "ai", role == "" && !strings.HasSuffix(str(message["type"]), "_output"):
		return model
	}
	return agent
}

// fitted shortens a name that an event could not hold.
func fitted(name string) string {
	if len(name) <= schemas.MaxNameBytes {
		return name
	}
	short := digestOf(name)
	return hex.EncodeToString(short[:])
}
