// Package signin signs operators in through OpenID Connect. It keeps no sessions: the console holds the
// provider's ID token, and any daemon can verify that.
package signin

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/cepd/cepd/internal/access/creds"
	"github.com/cepd/cepd/internal/operator/refusal"
)

// Flags are this part's options of `cepd serve`, for kong.
type Flags struct {
	Issuer       string   `name:"oidc-issuer" placeholder:"URL" help:"An OpenID Connect provider that operators sign in with."`
	ClientID     string   `name:"oidc-client-id" placeholder:"ID" help:"The console's client there."`
	ClientSecret string   `name:"oidc-client-secret" placeholder:"SECRET" help:"Its secret, if it has one. Prefer the variable."`
	Scopes       []string `name:"oidc-scopes" default:"email,profile" help:"What to ask for beside openid; some providers need groups (default: ${default})."`
	GroupsClaim  string   `name:"oidc-groups-claim" default:"groups" placeholder:"CLAIM" help:"The claim that lists a person's groups (default: ${default})."`
	Viewers      []string `name:"oidc-viewers" placeholder:"WHO" help:"The groups, and verified mail addresses, that may read."`
	Approvers    []string `name:"oidc-approvers" placeholder:"WHO" help:"Those that may also answer asks, and end sessions."`
	Admins       []string `name:"oidc-admins" placeholder:"WHO" help:"Those that may do everything."`
}

// Provider is safe for concurrent use.
type Provider struct {
	flags      Flags
	discovered atomic.Pointer[oidc.Provider]
}

// New returns nil if the flags name no provider. It does not reach one, so the daemon starts while that is away.
func New(flags Flags) (*Provider, error) {
	issuer, err := url.Parse(flags.Issuer)
	switch {
	case flags.Issuer == "" && flags.ClientID == "":
		return nil, nil
	case err != nil || issuer.Scheme != "https" && (issuer.Scheme != "http" || !creds.IsLoopback(issuer.Host)):
		return nil, errors.New("--oidc-issuer must begin with https://, or with http:// on loopback")
	case flags.ClientID == "":
		return nil, errors.New("--oidc-issuer needs --oidc-client-id")
	case len(flags.Viewers)+len(flags.Approvers)+len(flags.Admins) == 0:
		return nil, errors.New("--oidc-issuer needs --oidc-viewers, --oidc-approvers or --oidc-admins, or nobody could sign in")
	}
	return &Provider{flags: flags}, nil
}

var client = &http.Client{Timeout: 10 * time.Second}

func (p *Provider) discover(ctx context.Context) (*oidc.Provider, error) {
	if known := p.discovered.Load(); known != nil {
		return known, nil
	}
	found, err := oidc.NewProvider(oidc.ClientContext(ctx, client), p.flags.Issuer)
	if err != nil {
		return nil, fmt.Errorf("the sign-in provider does not answer: %w", err)
	}
	p.discovered.Store(found)
	return found, nil
}

// config returns to the console's own page. The provider refuses an origin that it does not know.
func (p *Provider) config(ctx context.Context, origin string) (*oauth2.Config, error) {
	provider, err := p.discover(ctx)
	if err != nil {
		return nil, err
	}
	return &oauth2.Config{
		ClientID: p.flags.ClientID, ClientSecret: p.flags.ClientSecret, Endpoint: provider.Endpoint(),
		RedirectURL: origin + "/", Scopes: append([]string{oidc.ScopeOpenID}, p.flags.Scopes...),
	}, nil
}

// Departure is where to send the browser, and what its tab keeps until it returns.
type Departure struct {
	URL      string `json:"url"`
	State    string `json:"state"`
	Verifier string `json:"verifier"`
	Nonce    string `json:"nonce"`
}

// Start begins the authorization code flow, with PKCE.
func (p *Provider) Start(ctx context.Context, origin string) (Departure, error) {
	config, err := p.config(ctx, origin)
	if err != nil {
		return Departure{}, err
	}
	d := Departure{State: rand.Text(), Verifier: oauth2.GenerateVerifier(), Nonce: rand.Text()}
	d.URL = config.AuthCodeURL(d.State, oauth2.S256ChallengeOption(d.Verifier), oidc.Nonce(d.Nonce))
	return d, nil
}

// Return is the provider's code, with what the tab kept.
type Return struct {
	Code     string `json:"code"`
	Verifier string `json:"verifier"`
	Nonce    string `json:"nonce"`
}

// Finish exchanges the code for an ID token, which must give a role.
func (p *Provider) Finish(ctx context.Context, origin string, r Return) (token string, _ creds.Credential, _ error) {
	config, err := p.config(ctx, origin)
	if err != nil {
		return "", creds.Credential{}, err
	}
	granted, err := config.Exchange(oidc.ClientContext(ctx, client), r.Code, oauth2.VerifierOption(r.Verifier))
	if err != nil {
		return "", creds.Credential{}, refusal.New(refusal.Forbidden, "the provider did not sign you in: %v", err)
	}
	token, _ = granted.Extra("id_token").(string)
	held, nonce, err := p.verify(ctx, token)
	if err == nil && (nonce == "" || nonce != r.Nonce) {
		err = errors.New("the token was made for another sign-in")
	}
	if err != nil {
		return "", held, refusal.New(refusal.Forbidden, "%v", err)
	}
	return token, held, nil
}

// Verify returns the operator whom an ID token names.
func (p *Provider) Verify(ctx context.Context, token string) (creds.Credential, error) {
	held, _, err := p.verify(ctx, token)
	return held, err
}

func (p *Provider) verify(ctx context.Context, token string) (_ creds.Credential, nonce string, _ error) {
	provider, err := p.discover(ctx)
	if err != nil {
		return creds.Credential{}, "", err
	}
	verified, err := provider.Verifier(&oidc.Config{ClientID: p.flags.ClientID}).Verify(ctx, token)
	var claims map[string]any
	if err == nil {
		err = verified.Claims(&claims)
	}
	if err != nil {
		return creds.Credential{}, "", fmt.Errorf("%w: %w", creds.ErrUnknownToken, err)
	}
	name, names := p.namesIn(verified.Subject, claims)
	role := p.roleOf(names)
	if role == "" {
		return creds.Credential{}, "", noRoleError(name)
	}
	grant := creds.Grant{Fixed: creds.Fixed{Role: string(role)}, Expires: verified.Expiry.UTC()}
	return creds.Credential{Identity: creds.Identity{Kind: creds.Operator, Name: name}, Grant: grant}, verified.Nonce, nil
}

type noRoleError string

func (e noRoleError) Error() string { return string(e) + " has no role in this console" }
func (noRoleError) Unwrap() error   { return creds.ErrUnknownToken }

// namesIn returns what to call a person, and all that they can get a role by. An address that is not verified could be anyone's.
func (p *Provider) namesIn(subject string, claims map[string]any) (name string, names []string) {
	name = subject
	if email, _ := claims["email"].(string); email != "" && claims["email_verified"] == true {
		name, names = email, []string{email}
	}
	groups, isList := claims[p.flags.GroupsClaim].([]any)
	if !isList {
		groups = []any{claims[p.flags.GroupsClaim]}
	}
	for _, group := range groups {
		if text, isText := group.(string); isText && text != "" {
			names = append(names, text)
		}
	}
	return name, names
}

func (p *Provider) roleOf(names []string) creds.Role {
	isAmong := func(allowed []string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(allowed, name) })
	}
	switch {
	case isAmong(p.flags.Admins):
		return creds.Admin
	case isAmong(p.flags.Approvers):
		return creds.Approver
	case isAmong(p.flags.Viewers):
		return creds.Viewer
	}
	return ""
}
