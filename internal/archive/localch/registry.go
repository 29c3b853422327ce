package localch

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
)

// registry is the URL that npm itself would use, without a trailing slash.
func (o InstallOptions) registry(ctx context.Context) string {
	url := o.Registry
	for _, setting := range []string{"@chdb:registry", "registry"} {
		if url == "" {
			answer, _ := exec.CommandContext(ctx, "npm", "config", "get", setting).Output() // npm need not be installed
			url = strings.TrimSuffix(strings.TrimSpace(string(answer)), "undefined")
		}
	}
	url = cmp.Or(url, os.Getenv("npm_config_registry"), os.Getenv("NPM_CONFIG_REGISTRY"), "https://registry.npmjs.org")
	return strings.TrimRight(url, "/")
}

// open returns the package's tarball and its size.
func (b build) open(ctx context.Context, o InstallOptions) (io.ReadCloser, int64, error) {
	if o.Tarball != "" {
		file, err := os.Open(o.Tarball)
		return file, -1, err
	}
	response, err := get(ctx, fmt.Sprintf("%s/@chdb/%s/-/%[2]s-%s.tgz", o.registry(ctx), b.name, Version))
	if err != nil {
		return nil, 0, fmt.Errorf("%w (or fetch it with `npm pack @chdb/%s@%s`, and pass the file with --tarball)", err, b.name, Version)
	}
	return response.Body, response.ContentLength, nil
}

func (b build) publishedIntegrity(ctx context.Context, o InstallOptions) (string, error) {
	response, err := get(ctx, o.registry(ctx)+"/@chdb%2f"+b.name)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	var metadata struct {
		Versions map[string]struct{ Dist struct{ Integrity string } }
	}
	if err := json.NewDecoder(response.Body).Decode(&metadata); err != nil {
		return "", fmt.Errorf("read the registry's entry for @chdb/%s: %w", b.name, err)
	}
	if integrity := metadata.Versions[Version].Dist.Integrity; integrity != "" {
		return integrity, nil
	}
	return "", fmt.Errorf("the registry has no checksum for @chdb/%s@%s", b.name, Version)
}

func get(ctx context.Context, url string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		_ = response.Body.Close()
		return nil, fmt.Errorf("get %s: %s", request.URL.Redacted(), response.Status)
	}
	return response, nil
}
