package console_test

import (
	"context"
	"log/slog"
	"net/http/httptest"
	"regexp"
	"testing"

	"github.com/zitadel/oidc/v3/example/server/exampleop"
	"github.com/zitadel/oidc/v3/example/server/storage"
	"github.com/zitadel/oidc/v3/pkg/oidc"
	"github.com/zitadel/oidc/v3/pkg/op"

	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/internal/testkit/daemontest"
)

// directory is the provider's store, in which only the first user is on call.
type directory struct{ *storage.Storage }

func (directory) SetUserinfoFromRequest(_ context.Context, info *oidc.UserInfo, request op.IDTokenRequest, _ []string) error {
	info.Subject = request.GetSubject()
	if info.Email = "boss@corp.test"; info.Subject == "id1" { // the other has not verified the address that they gave
		info.Email, info.EmailVerified = "ann@corp.test", true
		info.AppendClaims("groups", []string{"staff", "on-call"})
	}
	return nil
}

func TestSignInWithAProvider(t *testing.T) {
	t.Parallel()
	provider := httptest.NewUnstartedServer(nil)
	issuer := "http://" + provider.Listener.Addr().String() + "/"
	d := cepdtest.Start(t, cepdtest.Options{Patterns: unrelatedPattern, Env: []string{"CEPD_OIDC_CLIENT_SECRET=secret"}, Args: []string{
		"--oidc-issuer", issuer, "--oidc-client-id", "console", "--oidc-viewers", "staff", "--oidc-approvers", "on-call", "--oidc-admins", "boss@corp.test",
	}})
	clients := map[string]*storage.Client{"console": storage.WebClient("console", "secret", d.HTTP+"/")}
	users := directory{storage.NewStorageWithClients(storage.NewUserStore(issuer), clients)}
	provider.Config.Handler = exampleop.SetupServer(issuer, users, slog.New(slog.DiscardHandler), false)
	provider.Start()
	defer provider.Close()

	b := openConsole(t, d)
	b.expected = regexp.MustCompile(regexp.QuoteMeta(issuer) + "|status of 403")
	signInAs := func(user string) {
		b.click("button", "Sign in with your organisation")
		b.fill("username", user)
		b.fill("password", "verysecure")
		b.pressEnter()
	}
	signInAs("test-user2")
	b.see(".sign-in .notice", "has no role")
	signInAs("test-user@127.0.0.1")
	b.see("aside", "Signed in as ann@corp.test (approver)")
	b.visit("Ledger")
	b.see(".record", "operator:ann@corp.testsign-in")

	token := b.eval(`() => sessionStorage.getItem('cepd.token')`)
	for bearer, want := range map[string]int{token: 403, token[:len(token)-8] + "AAAAAAAA": 401} {
		if status, body := daemontest.Request(t, "PUT", d.HTTP+"/v1/autonomy", `{"level":3}`, "Authorization", "Bearer "+bearer); status != want {
			t.Errorf("got %d, want %d: %s", status, want, body)
		}
	}
	b.click("button", "Sign out")
	b.must(b.page.Navigate(d.HTTP + "/?code=stolen&state=other"))
	b.see(".sign-in .notice", "did not begin in this tab")
}
