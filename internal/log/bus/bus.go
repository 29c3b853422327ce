// Package bus is the NATS side of the daemon: the embedded server, the accounts
// that keep agents away from the streams, and the streams' layout.
package bus

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/cepd/cepd/internal/access/dial"
	"github.com/cepd/cepd/internal/access/private"
	"github.com/cepd/cepd/internal/log/turns"
)

// EmbeddedName is what the embedded server calls itself.
const EmbeddedName = "cepd"

// Bus is a connection to the daemon's NATS account. It reconnects for ever.
type Bus struct {
	Conn *nats.Conn
	JS   jetstream.JetStream
	// Turns is whom the embedded server's door asks. It is nil with --no-turns.
	Turns *turns.Turns

	flags      Flags
	embedded   *embedded     // nil on another's server
	accessFile string        // to remove on closing
	pinned     []nats.Option // trust in a running daemon's certificate
	log        *slog.Logger
}

// Open makes the data folder private, and connects to --nats or else starts the embedded server.
func Open(flags Flags, dataDir string, log *slog.Logger) (*Bus, error) {
	if err := private.Dir(dataDir); err != nil {
		return nil, fmt.Errorf("data folder: %w", err)
	}
	b := &Bus{flags: flags, log: log}
	if !flags.NoTurns {
		b.Turns = &turns.Turns{Cores: runtime.GOMAXPROCS(0)}
	}
	if flags.NATS != "" {
		if err := flags.checkExternal(); err != nil {
			return nil, err
		}
		return b.connect()
	}
	if err := flags.checkListener("NATS", flags.NATSListen, dataDir, log); err != nil {
		return nil, err
	}
	var err error
	if b.embedded, err = startEmbedded(flags, dataDir, true, b.Turns, log); err != nil {
		return nil, err
	}
	b.accessFile = filepath.Join(dataDir, accessFileName)
	if err := b.writeAccess(); err != nil {
		b.Close()
		return nil, err
	}
	return b.connect()
}

// Attach reaches a daemon's streams from another process: at --nats, or through
// the daemon that runs on the data folder, or else by opening the folder itself.
func Attach(flags Flags, dataDir string, log *slog.Logger) (*Bus, error) {
	b := &Bus{flags: flags, log: log}
	if flags.NATS != "" {
		return b.connect()
	}
	if _, err := os.Stat(filepath.Join(dataDir, "nats")); err != nil {
		return nil, fmt.Errorf("%s holds no log: name the daemon's folder with --data, or its server with --nats", dataDir)
	}
	var err error
	if b.embedded, err = startEmbedded(flags, dataDir, false, nil, log); errors.Is(err, ErrDataInUse) {
		err = b.readAccess(filepath.Join(dataDir, accessFileName))
	}
	if err != nil {
		return nil, err
	}
	return b.connect()
}

func (b *Bus) connect() (_ *Bus, err error) {
	if b.Conn, err = b.Dial("cepd"); err == nil {
		b.JS, err = jetstream.New(b.Conn)
	}
	if err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

// Dial opens a further connection to the daemon's account, for the caller to close.
func (b *Bus) Dial(name string, options ...nats.Option) (*nats.Conn, error) {
	flags := b.flags.Flags
	base := []nats.Option{
		nats.MaxReconnects(-1), nats.ReconnectWait(250 * time.Millisecond), nats.IgnoreAuthErrorAbort(),
		nats.Timeout(10 * time.Second), nats.NoCallbacksAfterClientClose(),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) { b.log.Warn("lost NATS", "connection", name, "error", err) }),
		nats.ReconnectHandler(func(*nats.Conn) { b.log.Info("NATS is back", "connection", name) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			b.log.Warn("NATS reports an error", "connection", name, "error", err)
		}),
	}
	if b.embedded != nil {
		flags = dial.Flags{Token: b.embedded.token}
		base = append(base, nats.InProcessServer(b.embedded))
	} else {
		base = append(base, nats.PingInterval(dial.PingEvery), nats.Timeout(3*time.Second))
		base = append(base, b.pinned...)
	}
	return flags.Connect(name, append(base, options...)...)
}

// Embedded reports whether the server runs in this process.
func (b *Bus) Embedded() bool { return b.embedded != nil }

// URL returns where agents connect. It holds no credentials.
func (b *Bus) URL() string {
	if b.embedded == nil {
		return dial.Redact(b.flags.NATS)
	}
	return *b.embedded.url.Load()
}

// Close closes the connection, and stops the embedded server.
func (b *Bus) Close() {
	if b.Conn != nil {
		b.Conn.Close()
	}
	if b.accessFile != "" {
		_ = os.Remove(b.accessFile)
	}
	if b.embedded != nil {
		b.embedded.close()
	}
}
