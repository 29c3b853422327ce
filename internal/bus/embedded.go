package bus

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net"
	"path/filepath"
	"regexp"
	"strconv"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats-server/v2/server"

	"github.com/cepd/cepd/internal/bus/dial"
	"github.com/cepd/cepd/internal/creds"
)

// ErrDataInUse says that another process runs the embedded server on the data folder.
var ErrDataInUse = errors.New("another cepd is using the data folder")

// embedded is a NATS server in this process.
type embedded struct {
	server *server.Server
	token  string
	lock   *flock.Flock
	stop   context.CancelFunc
}

// startEmbedded opens no port unless listen is set.
func startEmbedded(flags Flags, dataDir string, listen bool, log *slog.Logger) (*embedded, error) {
	options, err := flags.serverOptions(dataDir, listen)
	if err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dataDir, "nats.lock"))
	if locked, err := lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, fmt.Errorf("%w %s", ErrDataInUse, dataDir)
	}
	ctx, stop := context.WithCancel(context.Background())
	e := &embedded{lock: lock, stop: stop}
	_, e.token = creds.NewToken()
	if err := e.run(ctx, flags, dataDir, options, log); err != nil {
		e.close()
		return nil, fmt.Errorf("embedded NATS server: %w", err)
	}
	return e, nil
}

func (e *embedded) run(ctx context.Context, flags Flags, dataDir string, options *server.Options, log *slog.Logger) (err error) {
	if options.JetStreamKey, err = encryptionKey(flags.EncryptionKeyFile, dataDir); err != nil {
		return err
	}
	auth := &authenticator{
		store: flags.Store(dataDir), anonymous: flags.admitsAnonymous(flags.NATSListen),
		ownToken: e.token, log: log, tokens: map[uint64]string{},
	}
	options.CustomClientAuthentication = auth
	if e.server, err = server.NewServer(options); err != nil {
		return err
	}
	auth.server = e.server
	logger := &serverLog{log: log.With("component", "nats"), fatal: make(chan error, 1)}
	e.server.SetLogger(logger, false, false)
	// Start returns once the streams are recovered and the port is open, or has failed.
	e.server.Start()
	select {
	case err := <-logger.fatal:
		return err
	default:
	}
	if !e.server.ReadyForConnections(time.Minute) {
		return errors.New("not ready after a minute")
	}
	go auth.dropRevoked(ctx)
	return nil
}

func (e *embedded) close() {
	e.stop()
	if e.server != nil {
		e.server.Shutdown()
		e.server.WaitForShutdown()
	}
	_ = e.lock.Unlock()
}

func (f Flags) serverOptions(dataDir string, listen bool) (*server.Options, error) {
	options := &server.Options{}
	if err := options.ProcessConfigString(ServerConfig(nil)); err != nil {
		return nil, err
	}
	options.ServerName = "cepd"
	options.NoSigs = true
	options.JetStream = true
	options.StoreDir = filepath.Join(dataDir, "nats")
	// The streams have their own limits. The server's default, a share of the free
	// disk, would refuse to load them once the disk has filled.
	options.JetStreamMaxStore = math.MaxInt64 / 4
	options.JetStreamMaxMemory = 256 << 20
	options.JetStreamCipher = server.AES
	options.SyncAlways = f.SyncAlways
	options.SyncInterval = syncInterval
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

// syncInterval bounds what a power cut loses without --sync-always.
const syncInterval = 10 * time.Second

// serverLog passes the server's messages on to slog.
type serverLog struct {
	log   *slog.Logger
	fatal chan error
}

func (l *serverLog) Tracef(string, ...any)           {}
func (l *serverLog) Debugf(string, ...any)           {}
func (l *serverLog) Noticef(format string, v ...any) { l.write(slog.LevelDebug, format, v) }
func (l *serverLog) Warnf(format string, v ...any)   { l.write(slog.LevelWarn, format, v) }
func (l *serverLog) Errorf(format string, v ...any)  { l.write(slog.LevelError, format, v) }

func (l *serverLog) Fatalf(format string, v ...any) {
	l.write(slog.LevelError, format, v)
	select {
	case l.fatal <- fmt.Errorf(format, v...):
	default:
	}
}

// A parser error quotes the client's bytes, which may be its credentials.
var tokenSecret = regexp.MustCompile(`(` + dial.TokenPrefix + `[a-z0-9]+\.)[A-Z0-9]+`)

func (l *serverLog) write(level slog.Level, format string, v []any) {
	l.log.Log(context.Background(), level, tokenSecret.ReplaceAllString(fmt.Sprintf(format, v...), "$1***"))
}
