// Package client connects an agent to cepd: it reports what the agent did, asks
// before the agent acts, and receives the commands that patterns send.
//
//	c, err := client.Connect("support", client.Options{})
//	defer c.Close()
//	session, err := c.Session(ctx, "run-42", client.SessionOptions{})
//	send := client.Guard(session, "send_email", sendEmail)
//
// Everything in it is safe for concurrent use.
package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/nats-io/nats.go"

	"github.com/cepd/cepd/internal/access/dial"
	"github.com/cepd/cepd/internal/access/fetch"
	"github.com/cepd/cepd/schemas"
)

// DefaultTimeout is how long a check waits for its verdict unless Options say otherwise.
const DefaultTimeout = 200 * time.Millisecond

// ErrUnreachable says that no daemon answers at the address.
var ErrUnreachable = errors.New("the daemon cannot be reached")

const (
	retryPause   = 50 * time.Millisecond
	answerWait   = time.Second // then a message that had no answer is sent again
	closeTimeout = 2 * time.Second
)

// Options configure a Client. The zero value reaches a daemon on this machine.
type Options struct {
	// Each of these defaults to its environment variable: CEPD_NATS, CEPD_HTTP and so on.
	NATS  string // URL
	HTTP  string // host:port or URL; used only by Prompt and PermittedTools
	Token string // from `cepd creds`
	Creds string // a NATS .creds file
	CA    string // a PEM file of the authority that signed the daemon's certificate
	Cert  string // a PEM client certificate (CEPD_CLIENT_CERT)
	Key   string // and its key (CEPD_CLIENT_KEY)

	// Timeout is how long a check waits for its verdict before it is denied.
	Timeout time.Duration
	// FailOpen allows a check that got no verdict in time, logs that, and reports
	// the act once the daemon is back. It implies ConnectLater.
	FailOpen bool
	// ConnectLater lets Connect succeed while the daemon is away.
	ConnectLater bool
	// AskTimeout is how long a check that was answered ask waits for a person.
	// With zero, the ask itself is the verdict.
	AskTimeout time.Duration
	// ReviewTimeout is the most that an ask waits for the daemon's reviewer, before any AskTimeout.
	// With zero, it waits as long as the daemon gives the reviewer.
	ReviewTimeout time.Duration

	// Logger hears of what goes wrong in the background. The default is slog's.
	Logger *slog.Logger
}

// Client is one agent's connection. It reconnects by itself.
type Client struct {
	agent   string
	options Options
	conn    *nats.Conn
	outbox  *outbox
	daemon  fetch.Daemon

	rejected atomic.Pointer[error] // until the next connection

	mu       sync.Mutex
	sessions map[*Session]bool // nil once closed
}

// Connect connects as the named agent or, if the name is empty, as $CEPD_AGENT.
func Connect(agent string, o Options) (*Client, error) {
	agent = cmp.Or(agent, os.Getenv("CEPD_AGENT"))
	if err := checkName("agent", agent); err != nil {
		return nil, err
	}
	if o.Timeout < 0 || o.AskTimeout < 0 || o.ReviewTimeout < 0 {
		return nil, errors.New("cepd: a timeout cannot be negative")
	}
	o.Timeout = cmp.Or(o.Timeout, DefaultTimeout)
	o.Logger = cmp.Or(o.Logger, slog.Default())
	flags := dial.Flags{
		NATS:  cmp.Or(o.NATS, os.Getenv("CEPD_NATS"), nats.DefaultURL),
		Token: cmp.Or(o.Token, os.Getenv("CEPD_TOKEN")),
		Creds: cmp.Or(o.Creds, os.Getenv("CEPD_CREDS")),
		CA:    cmp.Or(o.CA, os.Getenv("CEPD_CA")),
		Cert:  cmp.Or(o.Cert, os.Getenv("CEPD_CLIENT_CERT")),
		Key:   cmp.Or(o.Key, os.Getenv("CEPD_CLIENT_KEY")),
	}
	c := &Client{agent: agent, options: o, sessions: map[*Session]bool{}}
	c.daemon = fetch.Daemon{Address: cmp.Or(o.HTTP, os.Getenv("CEPD_HTTP")), Token: flags.Token, CA: flags.CA}

	options := []nats.Option{
		nats.MaxReconnects(-1),
		nats.ReconnectWait(2 * retryPause),
		nats.IgnoreAuthErrorAbort(),
		// A check that was given up must not reach the log later, where it would count as done.
		nats.ReconnectBufSize(-1),
		nats.PingInterval(dial.PingEvery),
		nats.ConnectHandler(c.catchUp),
		nats.ReconnectHandler(c.catchUp),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			if !c.noteRejection(err) {
				o.Logger.Error("cepd: the connection reported an error", "agent", agent, "error", err)
			}
		}),
		nats.ReconnectErrHandler(func(_ *nats.Conn, err error) { c.noteRejection(err) }),
	}
	var err error
	c.conn, err = flags.Connect(agent, options...)
	if (o.FailOpen || o.ConnectLater) && isAway(err) {
		o.Logger.Warn("cepd: connecting in the background", "error", err)
		c.conn, err = flags.Connect(agent, append(options, nats.RetryOnFailedConnect(true))...)
	}
	if isAway(err) {
		return nil, fmt.Errorf("cepd: %w: %w", ErrUnreachable, err)
	} else if err != nil {
		return nil, fmt.Errorf("cepd: %w", err)
	}
	if c.outbox, err = newOutbox(c.conn, o.Logger); err != nil {
		c.conn.Close()
		return nil, fmt.Errorf("cepd: %w", err)
	}
	return c, nil
}

// Flush waits until the log holds every event that was emitted before it.
func (c *Client) Flush(ctx context.Context) error {
	err := c.outbox.flush(ctx)
	if rejection := c.rejected.Load(); err != nil && rejection != nil {
		return fmt.Errorf("cepd: %w", *rejection)
	}
	return err
}

// Close closes the sessions, gives unsent events two seconds to reach the log,
// and disconnects. Its error says how many did not.
func (c *Client) Close() error {
	c.mu.Lock()
	sessions := c.sessions
	c.sessions = nil
	c.mu.Unlock()
	if sessions == nil {
		return nil
	}
	for s := range sessions {
		s.Close()
	}
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	err := c.Flush(ctx)
	c.outbox.stop()
	c.conn.Close()
	return err
}

// noteRejection remembers an error which says that the daemon is there but will not
// have us. That is no outage, so it must not fail open.
func (c *Client) noteRejection(err error) bool {
	barred := errors.Is(err, nats.ErrPermissionViolation) &&
		(strings.Contains(err.Error(), "cep.events.") || strings.Contains(err.Error(), "cep.verdicts."))
	if !barred && !errors.Is(err, nats.ErrAuthorization) && !errors.Is(err, nats.ErrAuthRevoked) && !errors.Is(err, nats.ErrAuthExpired) {
		return false
	}
	err = fmt.Errorf("the credentials are not valid for the agent %q: %w", c.agent, err)
	if c.rejected.Swap(&err) == nil {
		c.options.Logger.Error("cepd: checks are denied", "error", err)
	}
	return true
}

func (c *Client) catchUp(*nats.Conn) {
	c.rejected.Store(nil)
	c.mu.Lock()
	sessions := slices.Collect(maps.Keys(c.sessions))
	c.mu.Unlock()
	for _, s := range sessions {
		signal(s.commands.behind)
	}
}

// isAway tells a daemon that is not there from one that refuses us, which waiting does not cure.
func isAway(err error) bool {
	_, network := errors.AsType[*net.OpError](err)
	return network || errors.Is(err, nats.ErrNoServers) || errors.Is(err, nats.ErrTimeout) || errors.Is(err, io.EOF)
}

func checkName(what, name string) error {
	if name == "" || len(name) > schemas.MaxNameBytes || !utf8.ValidString(name) {
		return fmt.Errorf("cepd: the %s's name must be 1 to %d bytes of UTF-8", what, schemas.MaxNameBytes)
	}
	return nil
}

// signal wakes the reader of a channel that has room for one.
func signal(wake chan struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

// pause reports whether the time passed before ctx ended.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
