// Package guard is the session of a proxy. A client's session stays terminated,
// but a proxy lives as long as its host, and must see a release.
package guard

import (
	"context"
	"sync"

	"github.com/cepd/cepd/client"
	"github.com/cepd/cepd/schemas"
)

// Guard keeps a session going across a quarantine. It is safe for concurrent use.
type Guard struct {
	open func() (*client.Session, error)

	mu          sync.Mutex
	session     *client.Session
	closed      bool
	quarantined error // why, until the daemon says otherwise
}

// Open takes up a session. It lasts until Close, or the client's end.
func Open(c *client.Client, id string, options client.SessionOptions) (*Guard, error) {
	g := &Guard{open: func() (*client.Session, error) { return c.Session(context.Background(), id, options) }}
	var err error
	g.session, err = g.open()
	return g, err
}

// Session returns the session to report in: a fresh one, if the last was terminated.
func (g *Guard) Session() *client.Session {
	g.mu.Lock()
	defer g.mu.Unlock()
	if ended := g.session; ended.Context().Err() != nil && !g.closed {
		g.quarantined = context.Cause(ended.Context())
		if fresh, err := g.open(); err == nil {
			g.session = fresh
			go ended.Close()
		}
	}
	return g.session
}

// Check returns the verdict, the session that gave it, and an error if the act is refused.
func (g *Guard) Check(ctx context.Context, e schemas.Event) (client.Verdict, *client.Session, error) {
	session := g.Session()
	verdict := session.Check(ctx, e)
	g.mu.Lock()
	defer g.mu.Unlock()
	if verdict.Err == nil {
		g.quarantined = nil
	} else if g.quarantined != nil {
		return verdict, session, g.quarantined // failing open does not end a quarantine
	}
	return verdict, session, verdict.Refusal()
}

// Close stops listening. Later checks are refused.
func (g *Guard) Close() {
	g.mu.Lock()
	g.closed = true
	session := g.session
	g.mu.Unlock()
	session.Close()
}

// Notices returns what the model should read of a verdict that lets the act go on.
func Notices(v client.Verdict) []string {
	if v.Action == schemas.Warn || v.Action == schemas.Modify {
		return []string{v.Reason}
	}
	return nil
}
