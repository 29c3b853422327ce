package bus

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/cepd/cepd/internal/access/creds"
	"github.com/cepd/cepd/internal/log/turns"
)

// ErrDataInUse says that another process runs the embedded server on the data folder.
var ErrDataInUse = errors.New("another cepd is using the data folder")

// embedded is a NATS server in this process.
type embedded struct {
	flags   Flags
	dataDir string
	listen  bool         // open a port
	turns   *turns.Turns // if set, the port is the door's
	token   string
	lock    *flock.Flock
	log     *slog.Logger

	server atomic.Pointer[server.Server]
	url    atomic.Pointer[string] // where clients connect

	mu      sync.Mutex // held while starting and stopping
	stopped context.CancelFunc
	door    net.Listener
	closed  bool
}

func startEmbedded(flags Flags, dataDir string, listen bool, t *turns.Turns, log *slog.Logger) (*embedded, error) {
	e := &embedded{flags: flags, dataDir: dataDir, listen: listen, turns: t, log: log}
	e.lock = flock.New(filepath.Join(dataDir, "nats.lock"))
	_, e.token = creds.NewToken()
	if locked, err := e.lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, fmt.Errorf("%w %s", ErrDataInUse, dataDir)
	}
	if err := e.restart(); err != nil {
		e.close()
		return nil, err
	}
	return e, nil
}

func (e *embedded) restart() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed {
		return nats.ErrConnectionClosed
	}
	e.stop()
	if err := e.start(); err != nil {
		e.stop()
		return fmt.Errorf("embedded NATS server: %w", err)
	}
	return nil
}

func (e *embedded) start() error {
	options, err := e.flags.serverOptions(e.dataDir, e.listen)
	if err != nil {
		return err
	}
	if options.JetStreamKey, err = encryptionKey(e.flags.EncryptionKeyFile, e.dataDir); err != nil {
		return err
	}
	auth := &authenticator{
		store: e.flags.Store(e.dataDir), anonymous: e.flags.admitsAnonymous(e.flags.NATSListen),
		ownToken: e.token, log: e.log, tokens: map[uint64]string{}, visitors: map[uint64]*visitor{},
	}
	options.CustomClientAuthentication = auth
	secure := options.TLSConfig
	if e.turns != nil {
		options.DontListen, options.TLSConfig = true, nil
	}
	s, err := server.NewServer(options)
	if err != nil {
		return err
	}
	auth.server = s
	logger := &serverLog{log: e.log.With("component", "nats"), fatal: make(chan error, 1)}
	s.SetLogger(logger, false, false)
	s.Start() // returns once the streams are recovered and the port is open, or has failed
	e.server.Store(s)
	select {
	case err := <-logger.fatal:
		return err
	default:
	}
	if !s.ReadyForConnections(time.Minute) {
		return errors.New("not ready after a minute")
	}
	var running context.Context
	running, e.stopped = context.WithCancel(context.Background())
	go auth.dropRevoked(running)
	address := s.Addr()
	if e.turns != nil {
		if e.door, err = new(net.ListenConfig).Listen(running, "tcp", e.flags.NATSListen); err != nil {
			return fmt.Errorf("--nats-listen: %w", err)
		}
		address = e.door.Addr()
		go (&door{listener: e.door, tls: secure, auth: auth, turns: e.turns, log: logger.log}).serve(running)
	}
	if address, ok := address.(*net.TCPAddr); ok {
		// Keep a port that was chosen freely over a restart.
		e.flags.NATSListen = net.JoinHostPort(options.Host, strconv.Itoa(address.Port))
	}
	scheme := "nats://"
	if secure != nil {
		scheme = "tls://"
	}
	e.url.Store(new(scheme + e.flags.NATSListen))
	return nil
}

// InProcessConn implements nats.InProcessConnProvider, over restarts.
func (e *embedded) InProcessConn() (net.Conn, error) {
	s := e.server.Load()
	if !s.Running() {
		return nil, server.ErrServerNotRunning
	}
	return s.InProcessConn()
}

func (e *embedded) stop() {
	if e.stopped != nil {
		e.stopped()
	}
	if e.door != nil {
		_ = e.door.Close()
	}
	if s := e.server.Load(); s != nil {
		s.Shutdown()
		s.WaitForShutdown()
	}
}

func (e *embedded) close() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.closed = true
	e.stop()
	_ = e.lock.Unlock()
}

// RestartEmbedded starts the embedded server afresh on the same port, which is
// how JetStream gets over a failed write. Connections come back by themselves.
func (b *Bus) RestartEmbedded() error {
	if b.embedded == nil {
		return errors.New("the NATS server is not embedded")
	}
	return b.embedded.restart()
}

// EmbeddedHealth says what is wrong with the embedded server or a stream on it,
// if there is such a server.
func (b *Bus) EmbeddedHealth() error {
	if b.embedded == nil {
		return nil
	}
	s := b.embedded.server.Load()
	if !s.Running() || !s.JetStreamEnabled() {
		return errors.New("the embedded server's JetStream has stopped")
	}
	for _, fault := range s.Healthz(&server.HealthzOptions{Details: true}).Errors {
		// This one means that the caller was paused for a millisecond: start has seen the server ready.
		if fault.Type != server.HealthzErrorConn {
			return errors.New(fault.Error)
		}
	}
	return nil
}

func (f Flags) serverOptions(dataDir string, listen bool) (*server.Options, error) {
	options := &server.Options{}
	if err := options.ProcessConfigString(ServerConfig(nil) + JetStreamConfig); err != nil {
		return nil, err
	}
	options.ServerName = EmbeddedName
	options.NoSigs = true
	options.StoreDir = filepath.Join(dataDir, "nats")
	// The streams have their own limits. The server's default, a share of the free
	// disk, would refuse to load them once the disk has filled.
	options.JetStreamMaxStore = math.MaxInt64 / 4
	options.JetStreamMaxMemory = 256 << 20
	options.JetStreamCipher = server.AES
	options.SyncAlways = f.SyncAlways
	options.AuthTimeout, options.TLSTimeout = 10, 10 // seconds; a busy machine misses the default 2
	if options.DontListen = !listen; !listen {
		return options, nil
	}

	host, portText, err := net.SplitHostPort(f.NATSListen)
	port, portErr := strconv.ParseUint(portText, 10, 16)
	if err != nil || portErr != nil {
		return nil, fmt.Errorf("--nats-listen must be host:port, such as 127.0.0.1:4222, not %q", f.NATSListen)
	}
	options.Host, options.Port = host, int(port)
	if port == 0 {
		options.Port = server.RANDOM_PORT
	}
	options.TLSConfig, err = f.TLS()
	return options, err
}
