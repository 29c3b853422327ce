// Package remote calls a daemon's operator API.
package remote

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/cepd/cepd/internal/access/fetch"
	"github.com/cepd/cepd/internal/operator/proposals"
	"github.com/cepd/cepd/internal/operator/refusal"
	"github.com/cepd/cepd/internal/text/table"
)

// Flags say where the daemon is, and who asks. Embed them in a kong command.
type Flags struct {
	HTTP  string `name:"http" placeholder:"ADDR" help:"The daemon's HTTP address (default: 127.0.0.1:8470)."`
	Token string `placeholder:"TOKEN" help:"A token from 'cepd creds operator NAME'. Prefer the variable: other users can read a command line."`
	CA    string `name:"ca" type:"path" placeholder:"FILE" help:"PEM file of the authority that signed the daemon's certificate."`
}

// Get reads a route into answer.
func (f Flags) Get(ctx context.Context, path string, answer any) error {
	return f.Call(ctx, http.MethodGet, path, nil, answer)
}

// Post sends a body to a route.
func (f Flags) Post(ctx context.Context, path string, body, answer any) error {
	return f.Call(ctx, http.MethodPost, path, body, answer)
}

// Call gives the daemon's refusal as a *refusal.Error or, for a draft, a *proposals.Unfit.
func (f Flags) Call(ctx context.Context, method, path string, body, answer any) error {
	if f.Token == "" {
		return errors.New("this needs a token, on loopback too: export CEPD_TOKEN=$(cepd creds operator NAME)")
	}
	response, err := fetch.Daemon{Address: f.HTTP, Token: f.Token, CA: f.CA}.Send(ctx, method, path, body)
	if err != nil {
		return fmt.Errorf("cannot reach the daemon: %w", err)
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err != nil {
		return fmt.Errorf("read the daemon's answer: %w", err)
	}
	if response.StatusCode/100 == 2 {
		return json.Unmarshal(data, answer)
	}
	var refused struct {
		Error  string
		Review *proposals.Review
	}
	if json.Unmarshal(data, &refused) == nil && refused.Review != nil {
		return &proposals.Unfit{Review: *refused.Review}
	}
	return refusal.New(response.StatusCode, "%s", table.Safe(cmp.Or(refused.Error, "the daemon answered "+response.Status)))
}
