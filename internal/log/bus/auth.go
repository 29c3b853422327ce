package bus

import (
	"cmp"
	"context"
	"crypto/subtle"
	"errors"
	"log/slog"
	"maps"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/cepd/cepd/internal/access/creds"
)

const revocationInterval = 250 * time.Millisecond

// authenticator admits clients to the embedded server.
type authenticator struct {
	server    *server.Server
	store     *creds.Store
	anonymous bool   // admit loopback clients without credentials
	ownToken  string // the daemon's, new at each start
	log       *slog.Logger

	mu       sync.Mutex
	tokens   map[uint64]string   // by connection id, to notice a revocation
	visitors map[uint64]*visitor // likewise
}

// visitor is a client that came through the door, of which the server sees only a pipe.
type visitor struct {
	address  net.Addr
	who      atomic.Pointer[creds.Identity]
	admitted chan struct{} // closed once who is set
}

// expect announces a visitor, before the server has read anything of it.
func (a *authenticator) expect(connection uint64, address net.Addr) (v *visitor, leave func()) {
	v = &visitor{address: address, admitted: make(chan struct{})}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.visitors[connection] = v
	return v, func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		delete(a.visitors, connection)
	}
}

// Check implements server.Authentication.
func (a *authenticator) Check(client server.ClientAuthentication) bool {
	a.mu.Lock()
	v := a.visitors[client.GetID()]
	a.mu.Unlock()
	address := client.RemoteAddress()
	if v != nil {
		address = v.address
	}
	who, ok := a.identify(client, address)
	if !ok {
		a.log.Warn("a NATS client has no valid token", "address", address)
		return false
	}
	name := agentAccount
	if who.Kind == creds.Daemon {
		name = daemonAccount
	}
	account, err := a.server.LookupAccount(name)
	if err != nil {
		return false
	}
	client.RegisterUser(&server.User{Username: string(who.Kind) + " " + who.Name, Account: account, Permissions: permissions(who)})
	if v != nil && v.who.Swap(&who) == nil {
		close(v.admitted)
	}
	return true
}

func (a *authenticator) identify(client server.ClientAuthentication, address net.Addr) (creds.Identity, bool) {
	options := client.GetOpts()
	token := cmp.Or(options.Password, options.Token, options.Username)
	// The server's messages name the user, where a careless client may have put its token.
	options.Username = ""
	if token == "" {
		return creds.Identity{Kind: creds.Anonymous}, a.anonymous && address != nil && creds.IsLoopback(address.String())
	}
	if subtle.ConstantTimeCompare([]byte(token), []byte(a.ownToken)) == 1 {
		return creds.Identity{Kind: creds.Daemon, Name: "embedded"}, true
	}
	credential, err := a.store.Verify(token)
	if err != nil {
		if !errors.Is(err, creds.ErrUnknownToken) {
			a.log.Error("cannot read the credentials, so every token is refused", "error", err)
		}
		return creds.Identity{}, false
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.tokens[client.GetID()] = token
	return credential.Identity, true
}

// dropRevoked closes each connection whose token is revoked, until ctx ends.
func (a *authenticator) dropRevoked(ctx context.Context) {
	ticker := time.NewTicker(revocationInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		a.mu.Lock()
		tokens := maps.Clone(a.tokens)
		a.mu.Unlock()
		for id, token := range tokens {
			if a.server.GetClient(id) != nil {
				if _, err := a.store.Verify(token); !errors.Is(err, creds.ErrUnknownToken) {
					continue
				}
				a.log.Info("closing a connection whose token was revoked", "connection", id)
				_ = a.server.DisconnectClientByID(id) // fails only if it has just gone
			}
			a.mu.Lock()
			delete(a.tokens, id)
			a.mu.Unlock()
		}
	}
}
