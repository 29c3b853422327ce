package operator

import (
	"context"
	"slices"
	"time"

	"github.com/cepd/cepd/internal/access/creds"
	"github.com/cepd/cepd/internal/log/retry"
	"github.com/cepd/cepd/internal/operator/ledger"
)

// tokenChange is the detail of an issue or a revocation. It holds no hash of the token.
type tokenChange struct {
	creds.Identity
	creds.Grant
	At time.Time `json:"at"`
}

// enterTokens enters what the credentials file has and the ledger lacks. 'cepd creds' itself needs no daemon.
func (s *Server) enterTokens(ctx context.Context) {
	entered := map[[2]string]bool{}
	for ok := true; ok; ok = retry.Sleep(ctx, upkeepEvery) {
		held, revoked, err := s.daemon.Gate.Store.History()
		enter := func(action string, c creds.Credential, at time.Time) {
			if key := [2]string{action, "token:" + c.ID}; err == nil && !entered[key] {
				err = s.enterOnce(ctx, ledger.New("credentials", key[0], key[1], "", tokenChange{c.Identity, c.Grant, at}))
				entered[key] = err == nil
			}
		}
		for _, c := range held {
			enter("issue", c, c.Created)
		}
		for _, r := range revoked {
			enter("issue", r.Credential, r.Created)
			enter("revoke", r.Credential, r.Time)
		}
		if ctx.Err() == nil {
			s.daemon.Board.Report("entering tokens in the ledger", err)
		}
	}
}

// enterOnce adds an entry unless the ledger has that action on that subject.
func (s *Server) enterOnce(ctx context.Context, entry *ledger.Entry) error {
	return s.ledger.Append(ctx, func(entries []ledger.Entry) (*ledger.Entry, error) {
		if slices.ContainsFunc(entries, func(e ledger.Entry) bool { return e.Subject == entry.Subject && e.Action == entry.Action }) {
			return nil, nil
		}
		return entry, nil
	})
}
