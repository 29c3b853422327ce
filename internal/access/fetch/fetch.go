// Package fetch asks a daemon for a role's prompt. It does not import the engine.
package fetch

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/cepd/cepd/schemas"
)

const timeout = 10 * time.Second

// Daemon says where the daemon's HTTP side is, and who asks.
type Daemon struct {
	Address string // host:port or a URL; empty is the default on loopback
	Token   string
	CA      string // a PEM file
}

// Prompt sends the request and returns the answer.
func (d Daemon) Prompt(ctx context.Context, request schemas.PromptRequest) (schemas.Prompt, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var answer struct {
		schemas.Prompt
		Error string `json:"error"`
	}
	response, err := d.Send(ctx, http.MethodPost, "/v1/prompt", request)
	if err != nil {
		return schemas.Prompt{}, fmt.Errorf("fetch the prompt: %w", err)
	}
	defer response.Body.Close()
	err = json.NewDecoder(response.Body).Decode(&answer)
	if response.StatusCode != http.StatusOK {
		return schemas.Prompt{}, fmt.Errorf("fetch the prompt: %s", cmp.Or(answer.Error, response.Status))
	} else if err != nil {
		return schemas.Prompt{}, fmt.Errorf("read the prompt: %w", err)
	}
	return answer.Prompt, nil
}

// Send makes any request of the daemon, with a JSON body unless that is nil.
func (d Daemon) Send(ctx context.Context, method, path string, request any) (*http.Response, error) {
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true}
	scheme := "http://"
	if d.CA != "" {
		pem, err := os.ReadFile(d.CA)
		if err != nil {
			return nil, err
		}
		roots := x509.NewCertPool()
		if !roots.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("%s holds no PEM certificate", d.CA)
		}
		scheme, transport.TLSClientConfig = "https://", &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
	}
	address := cmp.Or(d.Address, "127.0.0.1:8470")
	if !strings.Contains(address, "://") {
		address = scheme + address
	}
	body, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	if request == nil {
		body = nil
	}
	post, err := http.NewRequestWithContext(ctx, method, strings.TrimRight(address, "/")+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	post.Header.Set("Content-Type", "application/json")
	if token := strings.TrimSpace(d.Token); token != "" {
		post.Header.Set("Authorization", "Bearer "+token)
	}
	return (&http.Client{Transport: transport}).Do(post)
}
