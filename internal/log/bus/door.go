package bus

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"sync"
	"time"

	"github.com/cepd/cepd/internal/log/retry"
	"github.com/cepd/cepd/internal/log/turns"
)

const (
	doorBufferBytes  = 32 << 10
	handshakeTimeout = 10 * time.Second
	// The server has given up on a client that reads nothing for so long.
	deafTimeout = 30 * time.Second
)

// door listens in the embedded server's place, and passes on what each client sends, every event
// in its turn. The server would read a flood as fast as it came, and queue it ahead of the others'
// checks. The door stops reading instead, so TCP slows the sender, whatever client that is.
type door struct {
	listener net.Listener
	tls      *tls.Config // or nil
	auth     *authenticator
	turns    *turns.Turns
	log      *slog.Logger
}

// serve takes connections until the listener is closed. They end with the server.
func (d *door) serve(ctx context.Context) {
	for {
		client, err := d.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			d.log.Warn("cannot accept a NATS client", "error", err)
			retry.Sleep(ctx, 100*time.Millisecond)
			continue
		}
		go func() {
			if err := d.attend(ctx, client); err != nil && ctx.Err() == nil {
				d.log.Warn("a NATS client could not connect", "address", client.RemoteAddr(), "error", err)
			}
		}()
	}
}

func (d *door) attend(ctx context.Context, client net.Conn) error {
	defer client.Close()
	server, err := d.auth.server.InProcessConn()
	if err != nil {
		return err
	}
	defer server.Close()
	fromServer := bufio.NewReaderSize(server, doorBufferBytes)
	id, greeted, err := d.greet(ctx, client, fromServer)
	if err != nil {
		return err
	}
	visitor, leave := d.auth.expect(id, client.RemoteAddr())
	defer leave()

	ctx, hangUp := context.WithCancel(ctx)
	var reading sync.WaitGroup
	reading.Go(func() {
		defer server.Close()
		newUsher(greeted, server, visitor, d.turns).run(ctx)
	})
	// What a client sent before it left still goes to the log, so only a deaf one is cut off.
	if _, err := fromServer.WriteTo(impatient{greeted}); err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
		_, _ = io.Copy(io.Discard, fromServer)
	}
	hangUp()
	_ = greeted.Close()
	_ = server.Close()
	reading.Wait()
	return nil
}

// greet passes the server's first line on, and then begins TLS. It returns the server's id for the connection.
func (d *door) greet(ctx context.Context, client net.Conn, fromServer *bufio.Reader) (uint64, net.Conn, error) {
	line, err := fromServer.ReadBytes('\n')
	if err != nil {
		return 0, nil, err
	}
	const opening = "INFO {"
	var info struct {
		ID uint64 `json:"client_id"`
	}
	members, isInfo := bytes.CutPrefix(line, []byte(opening))
	if !isInfo || json.Unmarshal(line[len(opening)-1:], &info) != nil {
		return 0, nil, fmt.Errorf("the server began with %q", line)
	}
	if d.tls == nil {
		_, _ = client.Write(line) // a probe of the port has gone already, as the next read shows
		return info.ID, client, nil
	}
	if _, err := client.Write(append([]byte(opening+`"tls_required":true,`), members...)); err != nil {
		return 0, nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	secure := tls.Server(client, d.tls)
	if err := secure.HandshakeContext(ctx); err != nil {
		return 0, nil, fmt.Errorf("TLS handshake: %w", err)
	}
	return info.ID, secure, nil
}

// impatient fails a write that the client does not take.
type impatient struct{ client net.Conn }

func (i impatient) Write(data []byte) (int, error) {
	if err := i.client.SetWriteDeadline(time.Now().Add(deafTimeout)); err != nil {
		return 0, err
	}
	return i.client.Write(data)
}
