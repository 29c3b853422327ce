package console_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/cepd/cepd/internal/operator/console"
)

func fetch(path, etag string) *httptest.ResponseRecorder {
	mux := http.NewServeMux()
	console.Mount(mux)
	request, response := httptest.NewRequest(http.MethodGet, path, nil), httptest.NewRecorder()
	request.Header.Set("If-None-Match", etag)
	mux.ServeHTTP(response, request)
	return response
}

func TestFilesComeWithTheirTypeAndAStrictPolicy(t *testing.T) {
	for path, contentType := range map[string]string{
		"/": "text/html", "/console/main.js": "text/javascript", "/console/css/base.css": "text/css", "/console/icon.svg": "image/svg+xml",
	} {
		response := fetch(path, "")
		header, policy := response.Header(), response.Header().Get("Content-Security-Policy")
		if response.Code != http.StatusOK || !strings.HasPrefix(header.Get("Content-Type"), contentType) || header.Get("X-Content-Type-Options") != "nosniff" {
			t.Errorf("%s: status %d with %v", path, response.Code, header)
		}
		if !strings.Contains(policy, "default-src 'none'") || !strings.Contains(policy, "frame-ancestors 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("%s: the policy is %q", path, policy)
		}
		if again := fetch(path, header.Get("ETag")); again.Code != http.StatusNotModified {
			t.Errorf("%s: status %d for a file that the browser has", path, again.Code)
		}
	}
}

func TestOtherPathsAreNotFound(t *testing.T) {
	for _, path := range []string{"/v1/nothing", "/console/missing.js", "/console/lib", "/console/lib/", "/console/%2e%2e/console.go"} {
		if response := fetch(path, ""); response.Code != http.StatusNotFound {
			t.Errorf("%s: status %d", path, response.Code)
		}
	}
}
