package creds

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"github.com/cepd/cepd/internal/access/dial"
)

// Gate decides who an HTTP request is from. It answers 401 or 403 with {"error": cause}.
type Gate struct {
	Store *Store
	// Anonymous lets a client on loopback act as any agent without a token.
	Anonymous bool
	// Others, if set, verifies the tokens that cepd did not issue.
	Others func(ctx context.Context, token string) (Credential, error)
	Log    *slog.Logger
}

type identityKey struct{}

// From returns the identity that a Gate found for the request.
func From(ctx context.Context) Identity {
	held, _ := ctx.Value(identityKey{}).(Credential)
	return held.Identity
}

// RoleFrom returns the role of the operator that a Gate found. Anyone else has none.
func RoleFrom(ctx context.Context) Role {
	if held, _ := ctx.Value(identityKey{}).(Credential); held.Kind == Operator {
		return held.OperatorRole()
	}
	return ""
}

// Agents admits agents. The handler must hold each event to From(ctx).MayActAs.
func (g Gate) Agents(next http.Handler) http.Handler {
	return g.admit(next, "an agent's token", Agent, Anonymous)
}

// Operators admits operators only, on loopback too.
func (g Gate) Operators(next http.Handler) http.Handler {
	return g.admit(next, "an operator's token", Operator)
}

// Anyone admits agents and operators.
func (g Gate) Anyone(next http.Handler) http.Handler {
	return g.admit(next, "a token", Agent, Operator, Anonymous)
}

func (g Gate) admit(next http.Handler, needed string, kinds ...Kind) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		who, err := g.identify(r)
		switch {
		case errors.Is(err, ErrUnknownToken):
			refuse(w, http.StatusUnauthorized, err.Error())
		case err != nil:
			g.Log.Error("cannot check tokens, so they are refused", "error", err)
			refuse(w, http.StatusServiceUnavailable, "the daemon cannot check tokens: see its log")
		case slices.Contains(kinds, who.Kind):
			next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), identityKey{}, who)))
		case who.Kind == "" || who.Kind == Anonymous:
			refuse(w, http.StatusUnauthorized, "send "+needed+" from 'cepd creds' as 'Authorization: Bearer TOKEN'")
		default:
			refuse(w, http.StatusForbidden, "this route needs "+needed+", and this token is of kind "+string(who.Kind))
		}
	})
}

func (g Gate) identify(r *http.Request) (Credential, error) {
	header := r.Header.Get("Authorization")
	if header == "" {
		if g.Anonymous && fromLocalProgram(r) {
			return Credential{Identity: Identity{Kind: Anonymous}}, nil
		}
		return Credential{}, nil
	}
	scheme, token, _ := strings.Cut(header, " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return Credential{}, ErrUnknownToken
	}
	if token = strings.TrimSpace(token); g.Others != nil && !strings.HasPrefix(token, dial.TokenPrefix) {
		return g.Others(r.Context(), token)
	}
	return g.Store.Verify(token)
}

// fromLocalProgram leaves out those who merely borrow a loopback address: a web
// page (cross-site, or under a name rebound to 127.0.0.1) and a proxy's clients.
func fromLocalProgram(r *http.Request) bool {
	if r.Header.Get("Forwarded") != "" || r.Header.Get("X-Forwarded-For") != "" {
		return false
	}
	return IsLoopback(r.RemoteAddr) && IsLoopback(r.Host) && new(http.CrossOriginProtection).Check(r) == nil
}

// IsLoopback reports whether a host, or host:port, can only mean this machine.
func IsLoopback(address string) bool {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		host = strings.Trim(address, "[]")
	}
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}

func refuse(w http.ResponseWriter, status int, cause string) {
	if status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", `Bearer realm="cepd"`)
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(map[string]string{"error": cause})
}
