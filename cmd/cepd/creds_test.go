package main

import (
	"flag"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/cepd/cepd/internal/access/creds"
	"github.com/cepd/cepd/internal/testkit/cepdtest"
)

func TestCredsIssuesListsAndRevokes(t *testing.T) {
	data := filepath.Join(t.TempDir(), "data")
	run := func(wantStatus int, args ...string) cepdtest.Result {
		t.Helper()
		result := cepdtest.Run(t, cepdtest.Command(t, "cepd", append([]string{"creds", "--data", data}, args...)...))
		if result.Status != wantStatus {
			t.Fatalf("creds %q: %+v", args, result)
		}
		return result
	}
	store := creds.Open(filepath.Join(data, creds.FileName))
	const name = "a\"}\n\x1b[2J $HOME"

	token := strings.TrimSpace(run(0, "agent", name).Stdout)
	if got, err := store.Verify(token); err != nil || got.Identity != (creds.Identity{Kind: creds.Agent, Name: name}) {
		t.Errorf("the printed token gave %+v, %v", got, err)
	}
	if said := run(1, "nats-config").Stderr; !strings.Contains(said, "cepd creds daemon") {
		t.Errorf("without a daemon's token: %s", said)
	}
	run(0, "daemon", "first")
	run(0, "operator", "olga")

	id, secret, _ := strings.Cut(token, ".")
	list, config := run(0, "list").Stdout, run(0, "nats-config").Stdout
	for _, text := range []string{list, config} {
		if !strings.Contains(text, id) || !strings.Contains(text, "olga") || strings.Contains(text, secret) || strings.Contains(text, "\x1b") {
			t.Errorf("printed %q", text)
		}
	}
	if options, err := server.ProcessConfigFile(cepdtest.WriteFile(t, "nats.conf", config)); err != nil || len(options.Users) != 3 {
		t.Errorf("NATS cannot use the configuration: %v\n%s", err, config)
	}

	// As Compose starts the server, and as a file includes the accounts behind its own block.
	whole := cepdtest.WriteFile(t, "whole.conf", run(0, "nats-config", "--jetstream").Stdout)
	options, err := server.ConfigureOptions(flag.NewFlagSet("", flag.ContinueOnError), []string{"--config", whole, "--jetstream", "--store_dir", "/data"}, nil, nil, nil)
	if err != nil || options.SyncInterval != 10*time.Second || options.StreamMaxBufferedMsgs != 1_000_000 || options.StreamMaxBufferedSize != 256<<20 || options.StoreDir != "/data" {
		t.Errorf("with --jetstream, the server's options are %+v: %v", options, err)
	}
	options, err = server.ProcessConfigFile(cepdtest.WriteFile(t, "own.conf", "jetstream {store_dir: /own, sync_interval: always}\n"+config))
	if err != nil || options.StoreDir != "/own" || !options.SyncAlways {
		t.Errorf("the server's own jetstream block was replaced: %v", err)
	}

	run(0, "revoke", id)
	run(1, "revoke", id)
	if _, err := store.Verify(token); err == nil {
		t.Error("the token outlived its revocation")
	}
}
