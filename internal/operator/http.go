package operator

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	legacy "github.com/go-json-experiment/json/v1"

	"github.com/cepd/cepd/internal/access/creds"
	"github.com/cepd/cepd/internal/archive/audit"
	"github.com/cepd/cepd/internal/operator/proposals"
	"github.com/cepd/cepd/internal/operator/refusal"
)

const (
	requestTimeout   = 30 * time.Second
	maxBodyBytes     = 8 << 20
	maxWhyCharacters = 2000
)

type object = map[string]any

// handler returns the body of a 200, or a created.
type handler func(*request) (any, error)

type created struct{ body any }

func (s *Server) routes() map[creds.Role]map[string]handler {
	return map[creds.Role]map[string]handler{
		creds.Viewer: {
			"GET /v1/status":                 s.status,
			"GET /v1/approvals":              s.listApprovals,
			"GET /v1/approvals/{id}":         s.showApproval,
			"GET /v1/answers":                s.showAnswer,
			"GET /v1/sessions":               s.listSessions,
			"GET /v1/timeline":               s.timeline,
			"GET /v1/matches":                s.matches,
			"GET /v1/matches/search":         s.searchMatches,
			"GET /v1/activity":               s.showActivity,
			"GET /v1/patterns":               s.listPatterns,
			"GET /v1/patterns/{id}":          s.showPattern,
			"GET /v1/patterns/{id}/versions": s.showHistory,
			"GET /v1/patterns/{id}/diff":     s.showDiff,
			"GET /v1/definitions":            s.definitions,
			"POST /v1/lint":                  s.lint,
			"POST /v1/test":                  s.test,
			"POST /v1/try":                   s.try,
			"GET /v1/autonomy":               s.autonomy,
			"POST /v1/backtests":             s.backtest,
			"GET /v1/ledger":                 s.listLedger,
			"GET /v1/ledger/verify":          s.verifyLedger,
			"GET /v1/alerts":                 s.listWebhooks,
			"GET /v1/erasures":               s.showErasure,
		},
		creds.Approver: {
			"POST /v1/approvals/{id}/approve": s.approve,
			"POST /v1/approvals/{id}/refuse":  s.refuse,
			"POST /v1/sessions/terminate":     s.terminate,
			"POST /v1/sessions/release":       s.release,
			"POST /v1/alerts/test":            s.testWebhooks,
		},
		creds.Admin: {
			"POST /v1/patterns/{id}/rollout":    s.onLatest(s.rolloutPattern),
			"POST /v1/patterns/{id}/rollback":   s.rollbackPattern,
			"POST /v1/patterns/{id}/restore":    s.onLatest(s.restore),
			"POST /v1/patterns/{id}/exemptions": s.onLatest(s.exempt),
			"POST /v1/proposals/{id}/rollout":   s.onLatest(s.rollout),
			"POST /v1/proposals/{id}/rollback":  s.withdraw(s.desk.Rollback),
			"POST /v1/proposals/{id}/reject":    s.withdraw(s.desk.Reject),
			"PUT /v1/autonomy":                  s.setAutonomy,
			"POST /v1/erasures":                 s.erase,
		},
	}
}

func (h handler) needing(role creds.Role) handler {
	return func(r *request) (any, error) {
		if err := r.needs(role); err != nil {
			return nil, err
		}
		return h(r)
	}
}

func (s *Server) route() {
	gate := s.routeSignIn()
	for role, routes := range s.routes() {
		for pattern, h := range routes {
			s.daemon.Mux.Handle(pattern, sameOrigin(gate.Operators(h.needing(role))))
		}
	}
	// The ledger names who proposed, so an agent needs its token even on loopback.
	named := gate
	named.Anonymous = false
	for pattern, h := range map[string]handler{
		"GET /v1/proposals":      s.listProposals,
		"GET /v1/proposals/{id}": s.showProposal,
		"POST /v1/proposals":     s.onLatest(s.propose),
	} {
		s.daemon.Mux.Handle(pattern, sameOrigin(named.Anyone(h)))
	}
}

// sameOrigin refuses what a browser sends for another site. The library lets reads pass, so it is shown a POST.
func sameOrigin(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if new(http.CrossOriginProtection).Check(&http.Request{Method: http.MethodPost, Host: r.Host, URL: r.URL, Header: r.Header}) != nil {
			reply(w, http.StatusForbidden, object{"error": "a request from another site is refused"})
			return
		}
		next.ServeHTTP(w, r)
	})
}

func (h handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), requestTimeout)
	defer cancel()
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(requestTimeout)) // only a test's recorder has none
	data, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes))
	var body any
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		err = refusal.New(refusal.TooLarge, "the body is over the limit of %d MiB", maxBodyBytes>>20)
	} else if err == nil {
		_ = control.SetReadDeadline(time.Time{})
		body, err = h(&request{Request: r, ctx: ctx, body: data})
	}
	if refused, ok := errors.AsType[*refusal.Error](err); ok {
		reply(w, refused.Status, object{"error": err.Error()})
	} else if unfit, ok := errors.AsType[*proposals.Unfit](err); ok {
		reply(w, http.StatusUnprocessableEntity, object{"error": err.Error(), "review": unfit.Review})
	} else if err != nil {
		reply(w, http.StatusServiceUnavailable, object{"error": err.Error()})
	} else if made, ok := body.(created); ok {
		reply(w, http.StatusCreated, made.body)
	} else {
		reply(w, http.StatusOK, body)
	}
}

func reply(w http.ResponseWriter, status int, body any) {
	data, err := json.Marshal(body, json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true),
		legacy.OmitEmptyWithLegacySemantics(true))
	if err != nil {
		reply(w, http.StatusInternalServerError, object{"error": err.Error()})
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_, _ = w.Write(append(data, '\n')) // the client has gone
}

// request reads its parts. The first that is wrong stays in err.
type request struct {
	*http.Request
	ctx  context.Context // ends after requestTimeout, unlike Context()
	body []byte
	err  error
}

func (r *request) identity() creds.Identity { return creds.From(r.Context()) }
func (r *request) who() string              { return proposals.Who(r.identity()) }
func (r *request) query(name string) string { return r.URL.Query().Get(name) }

func (r *request) needs(role creds.Role) error {
	if held := creds.RoleFrom(r.Context()); !held.Includes(role) {
		return refusal.New(refusal.Forbidden, "this needs the role %s, and yours is %s", role, held)
	}
	return nil
}

func (r *request) fail(format string, args ...any) {
	r.err = cmp.Or(r.err, refusal.New(refusal.Invalid, format, args...))
}

func (r *request) decode(into any) error {
	if text := bytes.TrimSpace(bytes.TrimPrefix(r.body, []byte("\ufeff"))); len(text) > 0 {
		if err := json.Unmarshal(text, into, json.RejectUnknownMembers(true)); errors.Is(err, errLongWhy) {
			r.fail("%v", errLongWhy)
		} else if err != nil {
			r.fail("the body is not the JSON that this route takes: %v", err)
		}
	}
	return r.err
}

func (r *request) number(name string, fallback, most uint64) uint64 {
	if r.query(name) == "" {
		return fallback
	}
	n, err := strconv.ParseUint(r.query(name), 10, 64)
	if err != nil || n > most {
		r.fail("%s must be a whole number up to %d", name, most)
	}
	return n
}

func (r *request) limit(fallback uint64) int { return max(1, int(r.number("limit", fallback, 10_000))) }

func (r *request) flag(name string) bool {
	set, err := strconv.ParseBool(cmp.Or(r.query(name), "false"))
	if err != nil {
		r.fail("%s must be true or false", name)
	}
	return set
}

func (r *request) moment(name, text string) time.Time {
	t, err := audit.ParseSince(text, time.Now())
	if err != nil {
		r.fail("%s: %v", name, err)
	} else if t.Unix() < 0 || t.Year() > 2200 {
		r.fail("%s must lie between 1970 and 2200", name)
	}
	return t.UTC()
}

// reason is the body of a change.
type reason struct {
	Why why `json:"why"`
}

type why string

var errLongWhy = fmt.Errorf("the note is over the limit of %d characters", maxWhyCharacters)

// UnmarshalText bounds what goes into the ledger for good.
func (w *why) UnmarshalText(text []byte) error {
	if *w = why(text); utf8.RuneCount(text) > maxWhyCharacters {
		return errLongWhy
	}
	return nil
}
