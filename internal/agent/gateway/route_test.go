package gateway

import (
	"net/url"
	"strings"
	"testing"
)

func TestARequestGoesOnlyToTheUpstream(t *testing.T) {
	for _, c := range []struct{ upstream, asked, want string }{
		{"https://a.test/v1", "/v1/chat/completions", "https://a.test/v1/chat/completions"},
		{"https://a.test/v1/", "/chat/completions?api-version=1", "https://a.test/v1/chat/completions?api-version=1"},
		{"https://a.test", "/v1/messages", "https://a.test/v1/messages"},
		{"https://a.test/openai/v1", "/v1/responses/", "https://a.test/openai/v1/responses"},
		{"https://a.test/openai/v1", "/openai/v1/responses", "https://a.test/openai/v1/responses"},
		{"https://a.test/v1", "http://b.test/../admin", "https://a.test/v1/admin"},
	} {
		upstream, err := ParseUpstream(c.upstream)
		if err != nil {
			t.Fatal(err)
		}
		asked, _ := url.Parse(c.asked)
		if got := upstreamURL(upstream, asked).String(); got != c.want {
			t.Errorf("%s under %s: %s", c.asked, c.upstream, got)
		}
	}
}

func TestABadUpstreamIsRefusedWithoutRepeatingIt(t *testing.T) {
	for _, base := range []string{"", "a.test/hunter2", "ftp://a.test", "https://me:hunter2@a.test", "https://a.test?key=hunter2"} {
		if _, err := ParseUpstream(base); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: %v", base, err)
		}
	}
}
