package creds_test

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/cepd/cepd/internal/access/creds"
)

func newStore(t *testing.T) *creds.Store {
	return creds.Open(filepath.Join(t.TempDir(), "data", creds.FileName))
}

func issue(t *testing.T, store *creds.Store, kind creds.Kind, name string) string {
	t.Helper()
	token, err := store.Issue(creds.Identity{Kind: kind, Name: name})
	if err != nil {
		t.Error(err)
	}
	return token
}

func TestAnotherProcessSeesEachChange(t *testing.T) {
	writer := newStore(t)
	reader := creds.Open(writer.Path())
	previous := ""
	for range 20 {
		token := issue(t, writer, creds.Agent, "a")
		if previous != "" {
			if _, err := writer.Revoke(previous); err != nil {
				t.Fatal(err)
			}
		}
		if got, err := reader.Verify(token); err != nil || got.Identity != (creds.Identity{Kind: creds.Agent, Name: "a"}) {
			t.Fatalf("got %+v, %v", got, err)
		}
		if _, err := reader.Verify(previous); !errors.Is(err, creds.ErrUnknownToken) {
			t.Fatalf("the revoked token gave %v", err)
		}
		previous = token
	}
}

func TestTokensIssuedAtOnceAreAllKept(t *testing.T) {
	store := newStore(t)
	var group sync.WaitGroup
	for i := range 10 {
		group.Go(func() { issue(t, creds.Open(store.Path()), creds.Agent, fmt.Sprint(i)) })
	}
	group.Wait()
	if all, err := store.List(); len(all) != 10 {
		t.Errorf("kept %d of 10: %v", len(all), err)
	}
}

func TestRevokeByNameTakesAllOfOneKind(t *testing.T) {
	store := newStore(t)
	for _, name := range []string{"a.b", "a.b", "both"} {
		issue(t, store, creds.Agent, name)
	}
	issue(t, store, creds.Operator, "both")
	for which, want := range map[string]int{"a.b": 2, "both": 0, "a": 0, "": 0} {
		if revoked, err := store.Revoke(which); len(revoked) != want || (err == nil) != (want > 0) {
			t.Errorf("%q: revoked %d, %v", which, len(revoked), err)
		}
	}
	if all, _ := store.List(); len(all) != 2 {
		t.Errorf("left %+v", all)
	}
}

func TestBadIdentityIsRefused(t *testing.T) {
	for _, who := range []creds.Identity{
		{Kind: creds.Agent}, {Kind: creds.Agent, Name: strings.Repeat("x", 257)}, {Kind: creds.Agent, Name: "\xff"}, {Kind: creds.Anonymous, Name: "a"},
	} {
		if _, err := newStore(t).Issue(who); err == nil {
			t.Errorf("issued %+v", who)
		}
	}
}

func TestUnreadableFileIsNeverOverwritten(t *testing.T) {
	for _, text := range []string{"{", `{"version":3,"credentials":[]}`} {
		path := filepath.Join(t.TempDir(), creds.FileName)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := creds.Open(path).Issue(creds.Identity{Kind: creds.Agent, Name: "a"})
		if after, _ := os.ReadFile(path); err == nil || string(after) != text {
			t.Errorf("%s: %v, and the file now holds %s", text, err, after)
		}
		request := httptest.NewRequest(http.MethodGet, "http://localhost/", nil)
		request.Header.Set("Authorization", "Bearer any")
		response := httptest.NewRecorder()
		creds.Gate{Store: creds.Open(path), Log: slog.New(slog.DiscardHandler)}.Anyone(http.NotFoundHandler()).ServeHTTP(response, request)
		if response.Code != http.StatusServiceUnavailable {
			t.Errorf("%s: a token got status %d", text, response.Code)
		}
	}
}

func TestVersion1FileOpens(t *testing.T) {
	got, err := creds.Open("testdata/v1.json").Verify("cepd_ahwq226ktp.A6WELL5LECICYUNLEGZ3NNFKMH")
	if err != nil || got.Identity != (creds.Identity{Kind: creds.Agent, Name: "a.b"}) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestGate(t *testing.T) {
	store := newStore(t)
	bearer := func(kind creds.Kind, name string) func(*http.Request) {
		return header("Authorization", "bearer "+issue(t, store, kind, name))
	}
	// The handler answers 202 to a client that may act as alice.
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if creds.From(r.Context()).MayActAs("alice") {
			w.WriteHeader(http.StatusAccepted)
		}
	})
	refused := [3]int{401, 401, 401}
	for name, c := range map[string]struct {
		change func(*http.Request)
		closed bool
		want   [3]int // on routes for agents, operators and anyone
	}{
		"no token":           {func(*http.Request) {}, false, [3]int{202, 401, 202}},
		"no token, IPv6":     {func(r *http.Request) { r.RemoteAddr, r.Host = "[::1]:5", "[::1]" }, false, [3]int{202, 401, 202}},
		"no token, required": {func(*http.Request) {}, true, refused},
		"alice":              {bearer(creds.Agent, "alice"), true, [3]int{202, 403, 202}},
		"another agent":      {bearer(creds.Agent, "bob"), false, [3]int{200, 403, 200}},
		"operator alice":     {bearer(creds.Operator, "alice"), false, [3]int{403, 200, 200}},
		"daemon":             {bearer(creds.Daemon, "alice"), false, [3]int{403, 403, 403}},
		"wrong token":        {header("Authorization", "Bearer cepd_x.y"), false, refused},
		"empty token":        {header("Authorization", "Bearer "), false, refused},
		"other scheme":       {header("Authorization", "Basic YTpi"), false, refused},
		"another machine":    {func(r *http.Request) { r.RemoteAddr = "192.0.2.1:5" }, false, refused},
		"through a proxy":    {header("X-Forwarded-For", "192.0.2.1"), false, refused},
		"a web page":         {header("Origin", "https://site.example"), false, refused},
		"a rebound name":     {func(r *http.Request) { r.Host = "site.example:8470" }, false, refused},
	} {
		gate := creds.Gate{Store: store, Anonymous: !c.closed}
		var got [3]int
		for i, route := range []http.Handler{gate.Agents(handler), gate.Operators(handler), gate.Anyone(handler)} {
			request := httptest.NewRequest(http.MethodPost, "http://localhost:8470/", nil)
			request.RemoteAddr = "127.0.0.1:5"
			c.change(request)
			response := httptest.NewRecorder()
			route.ServeHTTP(response, request)
			got[i] = response.Code
		}
		if got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func header(name, value string) func(*http.Request) {
	return func(r *http.Request) { r.Header.Set(name, value) }
}

func TestIsLoopback(t *testing.T) {
	for address, want := range map[string]bool{
		"127.0.0.1:1": true, "127.9.9.9": true, "[::1]:1": true, "localhost:1": true,
		":1": false, "": false, "0.0.0.0:1": false, "[::]:1": false, "localhost.example:1": false, "127.0.0.1.example": false,
	} {
		if creds.IsLoopback(address) != want {
			t.Errorf("%q: want %v", address, want)
		}
	}
}
