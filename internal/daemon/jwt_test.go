package daemon_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"

	"github.com/cepd/cepd/client"
	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/internal/testkit/daemontest"
)

// operatorMode runs a NATS server that admits only signed users, and returns its URL and one user's .creds file.
func operatorMode(t *testing.T) (url, creds string) {
	newKey := func(create func() (nkeys.KeyPair, error)) (nkeys.KeyPair, string) {
		key, err := create()
		must(t, err)
		public, err := key.PublicKey()
		must(t, err)
		return key, public
	}
	sign := func(claims jwt.Claims, key nkeys.KeyPair) string {
		token, err := claims.Encode(key)
		must(t, err)
		return token
	}
	operator, operatorID := newKey(nkeys.CreateOperator)
	_, systemID := newKey(nkeys.CreateAccount)
	account, accountID := newKey(nkeys.CreateAccount)
	user, userID := newKey(nkeys.CreateUser)
	claims := jwt.NewAccountClaims(accountID)
	claims.Limits.DiskStorage, claims.Limits.MemoryStorage = jwt.NoLimit, jwt.NoLimit

	options := &server.Options{NoSigs: true, NoLog: true}
	must(t, options.ProcessConfigString(fmt.Sprintf(`listen: "127.0.0.1:-1"
		jetstream: {store_dir: %q, max_file_store: 100GB}
		operator: %s
		system_account: %s
		resolver: MEMORY
		resolver_preload: {%[3]s: %s, %s: %s}`, t.TempDir(), sign(jwt.NewOperatorClaims(operatorID), operator),
		systemID, sign(jwt.NewAccountClaims(systemID), operator), accountID, sign(claims, operator))))
	s, err := server.NewServer(options)
	must(t, err)
	t.Cleanup(func() { s.Shutdown(); s.WaitForShutdown() })
	if s.Start(); !s.ReadyForConnections(cepdtest.Patience) {
		t.Fatal("NATS did not start")
	}
	seed, err := user.Seed()
	must(t, err)
	file, err := jwt.FormatUserConfig(sign(jwt.NewUserClaims(userID), account), seed)
	must(t, err)
	return s.ClientURL(), cepdtest.WriteFile(t, "user.creds", string(file))
}

func TestADaemonAndAnAgentUseCredsFilesInOperatorMode(t *testing.T) {
	t.Parallel()
	url, creds := operatorMode(t)
	start(t, guard, "--nats", url, "--creds", creds)
	agent, err := client.Connect("a", client.Options{NATS: url, Creds: creds, Timeout: cepdtest.Patience})
	must(t, err)
	defer agent.Close()
	session, err := agent.Session(t.Context(), "s", client.SessionOptions{})
	must(t, err)
	pay := client.Guard(session, "pay", func(context.Context, int) (string, error) { return "paid", nil })
	for i := range 4 {
		_, err := pay(t.Context(), 1)
		if refusal, refused := errors.AsType[*client.Refusal](err); i < 3 && err != nil || i == 3 && (!refused || refusal.Outcome.Pattern != "quota") {
			t.Errorf("payment %d: %v", i+1, err)
		}
	}
	if _, err := daemontest.Open(t, "--nats", url); err == nil {
		t.Error("the server let in a daemon without credentials")
	}
}
