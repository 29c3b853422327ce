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
	var answer struct {
		schemas.Prompt
		Error string `json:"error"`
	}
	response, err := d.post(ctx, request)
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

func (d Daemon) post(ctx context.Context, request schemas.PromptRequest) (*http.Response, error) {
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
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimRight(address, "/")+"/v1/prompt", bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	post.Header.Set("Content-Type", "application/json")
	if token := strings.TrimSpace(d.Token); token != "" {
		post.Header.Set("Authorization", "Bearer "+token)
	}
	return (&http.Client{Transport: transport, Timeout: timeout}).Do(post)
}
