package operator

import (
	"github.com/cepd/cepd/internal/access/creds"
	"github.com/cepd/cepd/internal/operator/ledger"
	"github.com/cepd/cepd/internal/operator/proposals"
	"github.com/cepd/cepd/internal/operator/signin"
)

// routeSignIn mounts the routes that need no token, and returns the gate that knows what they give.
func (s *Server) routeSignIn() creds.Gate {
	gate, mux := s.daemon.Gate, s.daemon.Mux
	mux.Handle("GET /v1/sign-in", handler(func(*request) (any, error) { return object{"oidc": s.provider != nil}, nil }))
	if s.provider != nil {
		gate.Others = s.provider.Verify
		mux.Handle("POST /v1/sign-in/start", sameOrigin(handler(s.startSignIn)))
		mux.Handle("POST /v1/sign-in/finish", sameOrigin(handler(s.finishSignIn)))
	}
	return gate
}

func (s *Server) startSignIn(r *request) (any, error) {
	return s.provider.Start(r.ctx, r.Header.Get("Origin"))
}

func (s *Server) finishSignIn(r *request) (any, error) {
	var body signin.Return
	if err := r.decode(&body); err != nil {
		return nil, err
	}
	token, held, err := s.provider.Finish(r.ctx, r.Header.Get("Origin"), body)
	if err != nil {
		return nil, err
	}
	who := proposals.Who(held.Identity)
	return object{"token": token}, s.ledger.Add(r.ctx, ledger.New(who, "sign-in", who, "", held.Grant))
}
