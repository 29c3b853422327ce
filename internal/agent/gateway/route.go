package gateway

import (
	"errors"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
)

// ParseUpstream reads the base URL that an agent used before. Its error never repeats the URL, which may hold a key.
func ParseUpstream(base string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(base))
	switch {
	case err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https":
		return nil, errors.New("the upstream must be an http or https URL, such as https://api.openai.com/v1")
	case u.User != nil || u.RawQuery != "":
		return nil, errors.New("the upstream's URL takes no credentials or query: the agent sends its own")
	}
	u.Path, u.RawPath = strings.TrimRight(u.Path, "/"), ""
	return u, nil
}

// upstreamURL joins a request's path to the upstream's. The agent's new base URL
// may repeat the upstream's path, or only its /v1, or have none.
func upstreamURL(upstream, asked *url.URL) *url.URL {
	rest := path.Clean("/" + asked.Path)
	if strings.HasPrefix(rest, upstream.Path+"/") {
		rest = strings.TrimPrefix(rest, upstream.Path)
	} else if strings.HasSuffix(upstream.Path, "/v1") && strings.HasPrefix(rest, "/v1/") {
		rest = strings.TrimPrefix(rest, "/v1")
	}
	return &url.URL{Scheme: upstream.Scheme, Host: upstream.Host, Path: upstream.Path + rest, RawQuery: asked.RawQuery}
}

func apiAt(route string) api {
	switch {
	case strings.HasSuffix(route, "/chat/completions"):
		return chatAPI{}
	case strings.HasSuffix(route, "/responses"):
		return responsesAPI{}
	case strings.HasSuffix(route, "/messages") && !strings.Contains(route, "/threads/"):
		return messagesAPI{}
	}
	return nil
}

// carriesNoCalls reports whether a route is known to give the agent no tool call.
// Others do, such as a batch or a stored response, which still holds what was refused.
func carriesNoCalls(method, route string) bool {
	segments := strings.Split(path.Clean("/"+route), "/")
	within := func(names ...string) bool {
		return slices.ContainsFunc(segments, func(segment string) bool { return slices.Contains(names, segment) })
	}
	last := segments[len(segments)-1]
	switch {
	case method == http.MethodDelete, method == http.MethodHead:
		return true
	case method == http.MethodGet && within("models"):
		return true
	case method == http.MethodPost && last == "conversations":
		return true
	}
	ends := []string{"count_tokens", "input_tokens", "compact", "embeddings", "moderations", "rerank"}
	return slices.Contains(ends, last) || within("audio", "images", "videos", "files", "uploads", "vector_stores")
}
