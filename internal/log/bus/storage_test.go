package bus_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/cepd/cepd/internal/access/dial"
	"github.com/cepd/cepd/internal/log/bus"
	"github.com/cepd/cepd/internal/testkit/cepdtest"
)

func folderHolds(t *testing.T, dir, text string) (found bool) {
	check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		found = found || err == nil && !entry.IsDir() && bytes.Contains(must(os.ReadFile(path)), []byte(text))
		return err
	}))
	return found
}

func TestDataFolderIsPrivateAndHoldsNoIssuedToken(t *testing.T) {
	r := newRig(t)
	check(t, os.Chmod(r.dir, 0o755))
	r.open(bus.Flags{})
	for name, want := range map[string]fs.FileMode{".": 0o700, "credentials.json": 0o600, "nats-access.json": 0o600} {
		if got := must(os.Stat(filepath.Join(r.dir, name))).Mode().Perm(); got != want {
			t.Errorf("%s has mode %o, want %o", name, got, want)
		}
	}
	r.send(r.client("alice"), "alice", "s", "raw text")
	r.Close()
	if !folderHolds(t, r.dir, "raw text") || folderHolds(t, r.dir, r.tokens["alice"]) {
		t.Error("want the event on disk, and not the token")
	}
}

func TestSharedFolderIsNotTakenOver(t *testing.T) {
	r := newRig(t)
	check(t, os.Chmod(r.dir, 0o777|os.ModeSticky))
	wantError(t, r.tryOpen(bus.Flags{}, bus.Layout{}), "shared among users")
}

func TestEncryptionHidesEventsAndNeedsItsKey(t *testing.T) {
	key := strings.Repeat("k", 32)
	withKey := func(text string) bus.Flags { return bus.Flags{EncryptionKeyFile: cepdtest.WriteFile(t, "key", text)} }
	r := embedded(t)
	r.send(r.client(""), "a", "s", "earlier text")
	r.Close()
	wantError(t, r.tryOpen(withKey("short"), bus.Layout{}), "at least 32 bytes")

	r.open(withKey(key))
	r.send(r.client(""), "a", "s", "later text")
	must(r.streams.Snapshots.PutString(deadline(t), "0", "snapshot text"))
	r.Close()
	for _, text := range []string{"earlier text", "later text", "snapshot text", key} {
		if folderHolds(t, r.dir, text) {
			t.Errorf("%q is on disk in clear", text)
		}
	}

	wantError(t, r.tryOpen(bus.Flags{}, bus.Layout{}), "--encryption-key-file")
	wantError(t, r.tryOpen(withKey(key+"2"), bus.Layout{}), "another key")
	r.open(withKey("\uFEFF" + key + "\r\n"))
	if got := string(r.record(1).Data) + ", " + string(r.record(2).Data); got != "earlier text, later text" {
		t.Errorf("read back %q", got)
	}
}

func TestEmbeddedSafeguardsAreRefusedForAnExternalServer(t *testing.T) {
	url := dial.Flags{NATS: startServer(t, "").ClientURL()}
	wantError(t, newRig(t).tryOpen(bus.Flags{Flags: url, SyncAlways: true}, bus.Layout{}), "sync_interval")
	wantError(t, newRig(t).tryOpen(bus.Flags{Flags: url, EncryptionKeyFile: "key"}, bus.Layout{}), "jetstream.key")
}

func TestSecondServerIsToldWhatIsInItsWay(t *testing.T) {
	r := embedded(t)
	if _, err := bus.Open(bus.Flags{NATSListen: "127.0.0.1:0"}, r.dir, r.logger()); !errors.Is(err, bus.ErrDataInUse) {
		t.Errorf("on the same folder: %v", err)
	}
	wantError(t, newRig(t).tryOpen(bus.Flags{NATSListen: strings.TrimPrefix(r.URL(), "nats://")}, bus.Layout{}), "address already in use")
	wantError(t, newRig(t).tryOpen(bus.Flags{NATSListen: "4222"}, bus.Layout{}), "host:port")
}

func TestAttachReadsTheLogWithOrWithoutTheDaemon(t *testing.T) {
	r := newRig(t)
	_, err := bus.Attach(bus.Flags{}, r.dir, r.logger())
	wantError(t, err, "holds no log")

	cert, key := cepdtest.Certificate(t)
	r.open(bus.Flags{TLSCert: cert, TLSKey: key, RequireCredentials: true})
	r.send(r.client("alice", nats.RootCAs(cert)), "alice", "s", "{}")
	for _, running := range []bool{true, false} {
		attached := must(bus.Attach(bus.Flags{}, r.dir, r.logger()))
		if n := must(attached.JS.Stream(deadline(t), bus.LogStream)).CachedInfo().State.Msgs; n != 1 || attached.Embedded() == running {
			t.Errorf("running %v: %d events, embedded %v", running, n, attached.Embedded())
		}
		attached.Close()
		r.Close()
	}
}

func TestTLS(t *testing.T) {
	cert, key := cepdtest.Certificate(t)
	otherCert, _ := cepdtest.Certificate(t)
	wantError(t, newRig(t).tryOpen(bus.Flags{TLSCert: cert}, bus.Layout{}), "go together")

	r := newRig(t).open(bus.Flags{TLSCert: cert, TLSKey: key})
	_, err := dial.Flags{NATS: r.URL(), CA: otherCert}.Connect("test", nats.Timeout(patience))
	wantError(t, err, "certificate")
	conn := must(dial.Flags{NATS: r.URL(), CA: cert}.Connect("test", nats.Timeout(patience)))
	defer conn.Close()
	r.send(conn, "a", "s", "{}")
	plain := must(net.Dial("tcp", conn.ConnectedAddr()))
	defer plain.Close()
	_, _ = plain.Write([]byte("CONNECT {}\r\nPING\r\n"))
	if said, _ := io.ReadAll(plain); !strings.Contains(string(said), `"tls_required":true`) || strings.Contains(string(said), "PONG") {
		t.Errorf("the server does not require TLS: %q", said)
	}

	mutual := startServer(t, fmt.Sprintf("tls { cert_file: %q, key_file: %q, ca_file: %[1]q, verify: true, timeout: 60 }", cert, key))
	newRig(t).open(bus.Flags{Flags: dial.Flags{NATS: mutual.ClientURL(), CA: cert, Cert: cert, Key: key}})
}
