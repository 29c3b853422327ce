package mcpproxy

import (
	"context"
	"sync"

	"github.com/cepd/cepd/client"
	"github.com/cepd/cepd/schemas"
)

// guard keeps a session going across a quarantine. A client's session stays
// terminated, but a proxy lives as long as its host, and must see a release.
type guard struct {
	open func() (*client.Session, error)

	mu          sync.Mutex
	session     *client.Session
	quarantined error // why, until the daemon says otherwise
}

func newGuard(ctx context.Context, c Config) (*guard, error) {
	g := &guard{open: func() (*client.Session, error) {
		return c.Client.Session(context.WithoutCancel(ctx), c.Session, c.SessionOptions)
	}}
	var err error
	g.session, err = g.open()
	return g, err
}

// check returns the verdict, the session that gave it, and an error if the act is refused.
func (g *guard) check(ctx context.Context, e schemas.Event) (client.Verdict, *client.Session, error) {
	g.mu.Lock()
	if ended := g.session; ended.Context().Err() != nil {
		g.quarantined = context.Cause(ended.Context())
		if fresh, err := g.open(); err == nil {
			g.session = fresh
			go ended.Close()
		}
	}
	session := g.session
	g.mu.Unlock()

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
