// Package creds issues, keeps and checks the tokens of agents, operators and daemons.
package creds

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/gofrs/flock"
	"golang.org/x/crypto/bcrypt"

	"github.com/cepd/cepd/internal/access/dial"
	"github.com/cepd/cepd/internal/access/private"
	"github.com/cepd/cepd/schemas"
)

// FileName is the credentials file's name in the data folder.
const FileName = "credentials.json"

// The first version has no grants. A file without any is still written in it.
const firstVersion, fileVersion = 1, 2

// Kind says what a credential is for.
type Kind string

// The kinds of identity. No credential is Anonymous.
const (
	Anonymous Kind = "anonymous" // a loopback client without a token: any agent, and no more
	Agent     Kind = "agent"
	Operator  Kind = "operator"
	Daemon    Kind = "daemon" // has the streams, on NATS only
)

// Identity is who a client is. The zero Identity may do nothing.
type Identity struct {
	Kind Kind   `json:"kind"`
	Name string `json:"name"`
}

// MayActAs reports whether the client may send that agent's events.
func (i Identity) MayActAs(agent string) bool {
	return i.Kind == Anonymous || i.Kind == Agent && i.Name == agent
}

// Grant is what a token says beside who holds it.
type Grant struct {
	Fixed
	Expires time.Time `json:"expires,omitzero"`
}

// Fixed is what a token's holder cannot claim otherwise. Of an operator, only the role is.
type Fixed struct {
	Role string `json:"role,omitempty"`
	User string `json:"user,omitempty"`
	Team string `json:"team,omitempty"`
	Env  string `json:"env,omitempty"`
}

// Expired reports whether the token no longer works.
func (g Grant) Expired(now time.Time) bool { return !g.Expires.IsZero() && !now.Before(g.Expires) }

// Credential is what is kept of a token: never the token itself.
type Credential struct {
	ID string `json:"id"` // the token's text before its dot
	Identity
	Grant
	Created time.Time `json:"created"`
	SHA256  string    `json:"sha256"`
	Bcrypt  string    `json:"bcrypt"` // the only hash that a NATS server's configuration takes
}

type file struct {
	Version     int          `json:"version"`
	Credentials []Credential `json:"credentials"`
	Revoked     []Revocation `json:"revoked,omitempty"`
}

// Revocation is kept of a revoked token, so that the ledger learns of it even if no daemon ran.
type Revocation struct {
	Credential           // without its hashes
	Time       time.Time `json:"revoked"`
}

// maxRevocations is how many of the latest are kept.
const maxRevocations = 1000

// ErrUnknownToken says that a token was never issued, has been revoked, or has expired.
var ErrUnknownToken = errors.New("unknown or revoked token")

// Store is a credentials file. It sees other processes' changes at once, and is
// safe for concurrent use.
type Store struct {
	path string

	mu     sync.Mutex
	loaded fs.FileInfo // of the file that byID was read from
	byID   map[string]Credential
}

// Open returns the store at path, which need not exist yet.
func Open(path string) *Store { return &Store{path: path} }

// Path returns where the file is.
func (s *Store) Path() string { return s.path }

// List returns the credentials, oldest first.
func (s *Store) List() ([]Credential, error) {
	f, err := s.read()
	return f.Credentials, err
}

// History returns the credentials, and the latest revocations.
func (s *Store) History() ([]Credential, []Revocation, error) {
	f, err := s.read()
	return f.Credentials, f.Revoked, err
}

func (s *Store) read() (f file, _ error) {
	data, err := os.ReadFile(s.path)
	if errors.Is(err, fs.ErrNotExist) {
		return f, nil
	}
	if err != nil {
		return f, err
	}
	if err := json.Unmarshal(data, &f); err != nil {
		return file{}, fmt.Errorf("%s is damaged: %w", s.path, err)
	}
	if f.Version < firstVersion || f.Version > fileVersion {
		return file{}, fmt.Errorf("%s has format version %d, and this cepd reads up to version %d", s.path, f.Version, fileVersion)
	}
	return f, nil
}

// Issue adds a credential and returns its token, which cannot be had again.
func (s *Store) Issue(who Identity) (token string, err error) { return s.IssueWith(who, Grant{}) }

// IssueWith is Issue for a token with a grant.
func (s *Store) IssueWith(who Identity, grant Grant) (token string, err error) {
	for _, field := range []string{grant.Role, grant.User, grant.Team, grant.Env} {
		if len(field) > schemas.MaxNameBytes || !utf8.ValidString(field) {
			return "", fmt.Errorf("a role, user, team or environment is at most %d bytes of UTF-8", schemas.MaxNameBytes)
		}
	}
	if who.Kind != Agent && who.Kind != Operator && who.Kind != Daemon {
		return "", fmt.Errorf("no credential can be of kind %q", who.Kind)
	}
	if who.Name == "" || len(who.Name) > schemas.MaxNameBytes || !utf8.ValidString(who.Name) {
		return "", fmt.Errorf("a name must be 1 to %d bytes of UTF-8", schemas.MaxNameBytes)
	}
	id, token := NewToken()
	// The secret is 130 random bits, so a slow hash would add nothing.
	hash, err := bcrypt.GenerateFromPassword([]byte(token), bcrypt.MinCost)
	if err != nil {
		return "", err
	}
	return token, s.update(func(all []Credential) ([]Credential, error) {
		// The log knows an event's agent, but not its token.
		if who.Kind == Agent && slices.ContainsFunc(all, func(c Credential) bool { return c.Identity == who && c.Fixed != grant.Fixed }) {
			return nil, fmt.Errorf("all tokens of an agent fix the same role, user, team and environment: revoke those of %q first, or use another name", who.Name)
		}
		created := time.Now().UTC().Truncate(time.Second)
		return append(all, Credential{ID: id, Identity: who, Grant: grant, Created: created, SHA256: digest(token), Bcrypt: string(hash)}), nil
	})
}

// NewToken returns a random token and its id.
func NewToken() (id, token string) {
	id = dial.TokenPrefix + strings.ToLower(rand.Text()[:10])
	return id, id + "." + rand.Text()
}

// Revoke removes the credential with that id or token, or else all of that name.
func (s *Store) Revoke(which string) (revoked []Credential, err error) {
	err = s.update(func(all []Credential) ([]Credential, error) {
		id, _, _ := strings.Cut(which, ".")
		match := func(c Credential) bool { return c.ID == id }
		if !slices.ContainsFunc(all, match) {
			match = func(c Credential) bool { return c.Name == which }
		}
		revoked = slices.DeleteFunc(slices.Clone(all), func(c Credential) bool { return !match(c) })
		switch {
		case len(revoked) == 0:
			return nil, fmt.Errorf("%s has no credential with that id or name", s.path)
		case slices.ContainsFunc(revoked, func(c Credential) bool { return c.Kind != revoked[0].Kind }):
			return nil, fmt.Errorf("%q has credentials of several kinds: revoke them by id", which)
		}
		return slices.DeleteFunc(all, match), nil
	})
	if err != nil {
		return nil, err
	}
	return revoked, nil
}

func (s *Store) update(change func([]Credential) ([]Credential, error)) error {
	if err := os.MkdirAll(filepath.Dir(s.path), 0o700); err != nil {
		return err
	}
	lock := flock.New(s.path + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer func() { _ = lock.Unlock() }()

	before, err := s.read()
	if err != nil {
		return err
	}
	all, err := change(slices.Clone(before.Credentials))
	if err != nil {
		return err
	}
	revoked := before.Revoked
	for _, gone := range before.Credentials {
		if !slices.ContainsFunc(all, func(c Credential) bool { return c.ID == gone.ID }) {
			gone.SHA256, gone.Bcrypt = "", ""
			revoked = append(revoked[max(0, len(revoked)+1-maxRevocations):], Revocation{gone, time.Now().UTC().Truncate(time.Second)})
		}
	}
	version := firstVersion
	if slices.ContainsFunc(all, func(c Credential) bool { return c.Grant != Grant{} }) {
		version = fileVersion
	}
	data, err := json.MarshalIndent(file{Version: version, Credentials: all, Revoked: revoked}, "", "  ")
	if err != nil {
		return err
	}
	return private.WriteFile(s.path, append(data, '\n'))
}

// Verify returns the token's credential, ErrUnknownToken, or why the file cannot be read.
func (s *Store) Verify(token string) (Credential, error) {
	byID, err := s.current()
	if err != nil {
		return Credential{}, err
	}
	id, _, _ := strings.Cut(token, ".")
	credential := byID[id]
	if subtle.ConstantTimeCompare([]byte(credential.SHA256), []byte(digest(token))) != 1 {
		return Credential{}, ErrUnknownToken
	}
	if credential.Expired(time.Now()) {
		return Credential{}, expiredError{credential.Expires}
	}
	return credential, nil
}

type expiredError struct{ at time.Time }

func (e expiredError) Error() string { return "the token expired at " + e.at.Format(time.RFC3339) }
func (expiredError) Unwrap() error   { return ErrUnknownToken }

// FixedAgents returns what tokens fix, by the agent's name; nil if they fix nothing.
func (s *Store) FixedAgents() (fixed map[string]Fixed, _ error) {
	byID, err := s.current()
	for _, c := range byID {
		if c.Kind == Agent && c.Fixed != (Fixed{}) {
			if fixed == nil {
				fixed = map[string]Fixed{}
			}
			fixed[c.Name] = c.Fixed
		}
	}
	return fixed, err
}

func (s *Store) current() (map[string]Credential, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	info, err := os.Stat(s.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if os.SameFile(info, s.loaded) && info.ModTime().Equal(s.loaded.ModTime()) && info.Size() == s.loaded.Size() {
		return s.byID, nil
	}
	all, err := s.List()
	if err != nil {
		return nil, err
	}
	s.loaded, s.byID = info, make(map[string]Credential, len(all))
	for _, c := range all {
		s.byID[c.ID] = c
	}
	return s.byID, nil
}

func digest(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}
