package gateway

import (
	"cmp"
	"crypto/rand"
	"net/http"
	"slices"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/cepd/cepd/internal/agent/guard"
)

// What the gateway remembers. Beyond these, the least recently used goes.
const (
	maxConversations = 4096
	maxAnchors       = 1 << 18
	maxEntries       = 1 << 16 // of one conversation
)

// conversation is one session's memory between its requests.
type conversation struct {
	id    string
	guard *guard.Guard

	mu        sync.Mutex
	reported  *lru.Cache[digest, edit]
	turns     int      // that were answered
	notices   []string // for the model, with the next thing that it reads
	tools     digest
	toolsSent time.Time
	owed      owed
}

// owed are the results of refused calls. An upstream that keeps the history insists on them.
type owed struct {
	response string
	results  []object
}

type conversations struct {
	config  Config
	mu      sync.Mutex
	byID    *lru.Cache[string, *conversation]
	anchors *lru.Cache[digest, string]
}

func newConversations(c Config) *conversations {
	all := &conversations{config: c}
	// These fail only for a size below 1.
	all.byID, _ = lru.NewWithEvict(maxConversations, func(_ string, old *conversation) { go old.guard.Close() })
	all.anchors, _ = lru.New[digest, string](maxAnchors)
	return all
}

// find returns the conversation that a request names or goes on from, or else a new one.
func (all *conversations) find(header http.Header, t *turn) (*conversation, error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	id := fitted(cmp.Or(header.Get(sessionHeader), t.request.thread))
	t.named = id != "" || t.request.previous != ""
	if id == "" {
		id = cmp.Or(all.follow(t), t.history.tagged, "gateway-"+rand.Text())
	}
	if known, ok := all.byID.Get(id); ok {
		return known, nil
	}
	if t.request.previous != "" {
		all.config.Logger.Warn("a conversation goes on from a response that this gateway does not remember", "session", id)
	}
	options := all.config.SessionOptions
	options.Root = fitted(cmp.Or(header.Get(rootHeader), options.Root))
	if user := header.Get(userHeader); user != "" {
		options.User = object{"id": user}
	}
	g, err := guard.Open(all.config.Client, id, options)
	if err != nil {
		return nil, failure{http.StatusBadRequest, err}
	}
	c := &conversation{id: id, guard: g}
	c.reported, _ = lru.New[digest, edit](maxEntries)
	all.byID.Add(id, c)
	return c, nil
}

// follow returns the session of the latest anchor in a request. An anchor that two conversations
// could share serves once, so the second to bring it gets a session of its own.
func (all *conversations) follow(t *turn) string {
	anchors := slices.Clone(t.history.anchors)
	if t.request.previous != "" {
		anchors = append(anchors, idAnchor(t.request.previous))
	} else {
		anchors = append(anchors, t.history.unanswered())
	}
	for _, a := range slices.Backward(anchors) {
		if id, ok := all.anchors.Get(a.digest); ok {
			if !a.unique {
				all.anchors.Remove(a.digest)
			}
			return id
		}
	}
	return ""
}

// settle lets a retry find the session of a request that got no answer from the model.
func (all *conversations) settle(t *turn) {
	if !t.answered && !t.named {
		all.anchors.Add(t.history.unanswered().digest, t.conversation.id)
	}
}
