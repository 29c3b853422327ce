package bus

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"

	"github.com/cepd/cepd/internal/access/creds"
	"github.com/cepd/cepd/internal/access/dial"
)

// Flags choose the NATS server and say whom the daemon trusts. Embed them in a kong command.
type Flags struct {
	dial.Flags `embed:""`

	NATSListen         string `name:"nats-listen" default:"127.0.0.1:4222" placeholder:"ADDR" help:"Where the embedded NATS server listens, when there is no --nats (default: ${default})."`
	RequireCredentials bool   `help:"Refuse clients without a token on loopback too."`
	CredentialsFile    string `type:"path" placeholder:"FILE" help:"The file that 'cepd creds' keeps (default: credentials.json in the data folder)."`
	TLSCert            string `name:"tls-cert" type:"path" placeholder:"FILE" help:"PEM certificate for HTTP and the embedded NATS server."`
	TLSKey             string `name:"tls-key" type:"path" placeholder:"FILE" help:"PEM key of --tls-cert."`
	EncryptionKeyFile  string `type:"path" placeholder:"FILE" help:"Encrypt the embedded server's streams with the key in this file."`
	SyncAlways         bool   `help:"Have the embedded server sync each write to disk before acknowledging it."`
	NoTurns            bool   `help:"Store events as fast as they come, though one agent's flood then delays every agent's checks."`
}

// Store returns the credentials.
func (f Flags) Store(dataDir string) *creds.Store {
	return creds.Open(cmp.Or(f.CredentialsFile, filepath.Join(dataDir, creds.FileName)))
}

// TLS returns the configuration for a listener, or nil without --tls-cert.
func (f Flags) TLS() (*tls.Config, error) {
	if f.TLSCert == "" && f.TLSKey == "" {
		return nil, nil
	}
	if f.TLSCert == "" || f.TLSKey == "" {
		return nil, errors.New("--tls-cert and --tls-key go together")
	}
	certificate, err := tls.LoadX509KeyPair(f.TLSCert, f.TLSKey)
	if err != nil {
		return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
	}
	return &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}, nil
}

// Gate returns the guard for an HTTP server that listens on address.
func (f Flags) Gate(dataDir, address string, log *slog.Logger) (creds.Gate, error) {
	gate := creds.Gate{Store: f.Store(dataDir), Anonymous: f.admitsAnonymous(address), Log: log}
	return gate, f.checkListener("HTTP", address, dataDir, log)
}

func (f Flags) admitsAnonymous(address string) bool {
	return !f.RequireCredentials && creds.IsLoopback(address)
}

// checkListener tells the operator what a listener's address means for its clients.
func (f Flags) checkListener(name, address, dataDir string, log *slog.Logger) error {
	issued, err := f.Store(dataDir).List()
	if err != nil {
		return err
	}
	hasAgent := slices.ContainsFunc(issued, func(c creds.Credential) bool { return c.Kind == creds.Agent })
	switch anonymous := f.admitsAnonymous(address); {
	case anonymous && hasAgent:
		log.Warn("a local client without a token can still act as any agent: --require-credentials stops that", "listener", name)
	case !anonymous && !hasAgent:
		log.Warn("agents need a token, and none is issued: run 'cepd creds agent NAME'", "listener", name, "address", address)
	}
	if !creds.IsLoopback(address) && f.TLSCert == "" {
		log.Warn("tokens and events cross the network in clear text: set --tls-cert and --tls-key", "listener", name, "address", address)
	}
	return nil
}

// checkExternal refuses a safeguard that would silently do nothing.
func (f Flags) checkExternal() error {
	switch {
	case f.EncryptionKeyFile != "":
		return errors.New("--encryption-key-file is for the embedded server: with --nats, set jetstream.key in that server's configuration")
	case f.SyncAlways:
		return errors.New("--sync-always is for the embedded server: with --nats, set jetstream.sync_interval to always in that server's configuration")
	}
	return nil
}
