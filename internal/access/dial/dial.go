// Package dial connects a client to NATS. It does not import the server.
package dial

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
)

// TokenPrefix starts every token that cepd issues.
const TokenPrefix = "cepd_"

// PingEvery has a client leave a server that hangs within 6 seconds, about when a cluster has replaced it.
const PingEvery = 2 * time.Second

// Flags say where NATS is and who connects. Embed them in a kong command.
type Flags struct {
	NATS  string `name:"nats" placeholder:"URL" help:"NATS server to connect to; separate a cluster's with commas."`
	Token string `placeholder:"TOKEN" help:"Token from 'cepd creds'. Prefer the variable: other users can read a command line."`
	Creds string `type:"path" placeholder:"FILE" help:"NATS credentials file, for a server in operator mode."`
	CA    string `name:"ca" type:"path" placeholder:"FILE" help:"PEM file of the authority that signed the server's certificate."`
	Cert  string `name:"client-cert" type:"path" placeholder:"FILE" help:"PEM certificate, for a NATS server that asks clients for one."`
	Key   string `name:"client-key" type:"path" placeholder:"FILE" help:"PEM key of --client-cert."`
}

// Connect connects to NATS, by default on loopback. Its error holds no secret.
func (f Flags) Connect(name string, options ...nats.Option) (*nats.Conn, error) {
	all := []nats.Option{nats.Name(name), TokenOption(f.Token)}
	if f.Creds != "" {
		all = append(all, nats.UserCredentials(f.Creds))
	}
	if f.CA != "" {
		all = append(all, nats.RootCAs(f.CA))
	}
	if (f.Cert == "") != (f.Key == "") {
		return nil, errors.New("--client-cert and --client-key go together")
	}
	if f.Cert != "" {
		all = append(all, nats.ClientCert(f.Cert, f.Key))
	}
	urls := cmp.Or(f.NATS, nats.DefaultURL)
	conn, err := nats.Connect(urls, append(all, options...)...)
	if err == nil {
		return conn, nil
	}
	if isURLError(err) {
		// The parser's message quotes the URL, or a piece of its password.
		err = errors.New("not a valid URL; special characters in a password need %XX escapes")
	}
	if errors.Is(err, nats.ErrAuthorization) {
		err = fmt.Errorf("%w: set CEPD_TOKEN to a valid token from 'cepd creds'", err)
	}
	return nil, fmt.Errorf("connect to NATS at %s: %w", Redact(urls), err)
}

func isURLError(err error) bool {
	_, ok := errors.AsType[*url.Error](err)
	return ok
}

// TokenOption authenticates with a token. One of cepd's is sent as a user (its
// id) and a password, which a NATS server with accounts can check too.
func TokenOption(token string) nats.Option {
	token = strings.TrimSpace(token)
	if !strings.HasPrefix(token, TokenPrefix) {
		return nats.Token(token)
	}
	id, _, _ := strings.Cut(token, ".")
	return nats.UserInfo(id, token)
}

// Redact hides the credentials in a list of server URLs, valid or not.
func Redact(urls string) string {
	at := strings.LastIndex(urls, "@")
	if at < 0 {
		return urls
	}
	// A password may hold a comma, so all before the last @ goes.
	scheme := ""
	for _, known := range []string{"nats://", "tls://", "ws://", "wss://"} {
		if strings.HasPrefix(urls, known) {
			scheme = known
		}
	}
	return scheme + "***" + urls[at:]
}
