package bus_test

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/cepd/cepd/internal/access/creds"
	"github.com/cepd/cepd/internal/access/dial"
	"github.com/cepd/cepd/internal/log/bus"
	"github.com/cepd/cepd/internal/testkit/cepdtest"
)

func (r *rig) mayNotConnect(token string, options ...nats.Option) {
	r.t.Helper()
	conn, err := dial.Flags{NATS: r.URL(), Token: token}.Connect("test", append(options, nats.Timeout(patience))...)
	if conn.Close(); !errors.Is(err, nats.ErrAuthorization) {
		r.t.Errorf("connecting with %q: %v", token, err)
	}
}

func TestWrongTokenIsRefusedNotTakenForAnonymous(t *testing.T) {
	forEachServer(t, func(_ *testing.T, r *rig) {
		aliceID, _, _ := strings.Cut(r.tokens["alice"], ".")
		_, bobSecret, _ := strings.Cut(r.tokens["bob"], ".")
		for _, token := range []string{"nonsense", aliceID, aliceID + ".", aliceID + "." + bobSecret} {
			r.mayNotConnect(token)
		}
	})
}

func TestNoTokenIsRefusedWhereOneIsRequired(t *testing.T) {
	for _, r := range []*rig{newRig(t).open(bus.Flags{RequireCredentials: true}), external(t)} {
		r.mayNotConnect("")
		r.send(r.client("alice"), "alice", "s", "{}")
	}
}

func TestListenerBeyondLoopbackRequiresAToken(t *testing.T) {
	r := newRig(t).open(bus.Flags{NATSListen: "0.0.0.0:0"})
	_, port, _ := net.SplitHostPort(strings.TrimPrefix(r.URL(), "nats://"))
	local := dial.Flags{NATS: "127.0.0.1:" + port}
	_, err := local.Connect("test", nats.Timeout(patience))
	wantError(t, err, "set CEPD_TOKEN")
	local.Token = r.tokens["alice"]
	must(local.Connect("test", nats.Timeout(patience))).Close()
	if !strings.Contains(r.logged.String(), "clear text") {
		t.Errorf("no warning in %s", r.logged)
	}
}

func TestIssuingAndRevokingNeedNoRestart(t *testing.T) {
	r := newRig(t).open(bus.Flags{RequireCredentials: true})
	r.tokens["new"] = must(r.store.Issue(creds.Identity{Kind: creds.Agent, Name: "a.b *"}))
	conn, bob := r.client("new", nats.NoReconnect()), r.client("bob", nats.NoReconnect())
	r.send(conn, "a.b *", "s", "{}")

	must(r.store.Revoke("a.b *"))
	r.mayNotConnect(r.tokens["new"])
	cepdtest.Eventually(t, "the revoked connection closes", conn.IsClosed)
	r.send(bob, "bob", "s", "{}")
}

func TestDamagedCredentialsAdmitNoToken(t *testing.T) {
	r := embedded(t)
	check(t, os.WriteFile(r.store.Path(), []byte("{"), 0o600))
	r.mayNotConnect(r.tokens["alice"])
	r.Close()
	wantError(t, r.tryOpen(bus.Flags{}, bus.Layout{}), "is damaged")
}

func TestNoSecretIsLogged(t *testing.T) {
	r := embedded(t)
	revoked := r.tokens["bob"]
	must(r.store.Revoke("bob"))
	r.mayNotConnect(revoked)
	r.mayNotConnect("", nats.UserInfo(revoked, "x"))
	r.mayNotConnect("", nats.UserInfo("someone", "hunter2"))
	r.mayNotPublish("alice", "cep.control.bob.s")
	must(nats.Connect(strings.Replace(r.URL(), "://", "://"+r.tokens["alice"]+"@", 1), nats.Timeout(patience))).Close()
	for _, line := range []string{`CONNECT {"pass":%q,`, `CONNEKT {"pass":%q}`} {
		raw := must(net.Dial("tcp", strings.TrimPrefix(r.URL(), "nats://")))
		check(t, raw.SetDeadline(time.Now().Add(patience)))
		must(fmt.Fprintf(raw, line+"\r\n", r.tokens["alice"]))
		_, _ = io.ReadAll(raw) // until the server hangs up
		check(t, raw.Close())
	}

	cepdtest.Eventually(t, "the refusals are logged", func() bool {
		return strings.Contains(r.logged.String(), "authentication error") && strings.Contains(r.logged.String(), "Publish Violation")
	})
	url, logged := r.URL(), r.logged.String()
	for _, bad := range []string{
		strings.Replace(url, "://", "://user:hunter2@", 1), "nats://user:hunter2/%zz@" + url[len("nats://"):], "nats://user:hunter2%@" + url[len("nats://"):],
	} {
		logged += fmt.Sprint(newRig(t).tryOpen(bus.Flags{Flags: dial.Flags{NATS: bad}}, bus.Layout{}))
	}
	r.tokens["password"] = ".hunter2"
	for name, token := range r.tokens {
		if _, secret, _ := strings.Cut(token, "."); strings.Contains(logged, secret[:6]) {
			t.Errorf("the secret of %s is in: %s", name, logged)
		}
	}
}
