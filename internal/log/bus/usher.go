package bus

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"strconv"
	"strings"

	"github.com/cepd/cepd/internal/access/creds"
	"github.com/cepd/cepd/internal/log/turns"
	"github.com/cepd/cepd/schemas"
)

// usher copies what one client sends to the server, byte for byte, and waits before each event until
// it is its turn. Of the NATS protocol it knows only where a message begins and ends. The server
// closes a connection at anything malformed, so the two cannot come to differ on that.
type usher struct {
	in      *bufio.Reader
	out     *bufio.Writer
	visitor *visitor
	turns   *turns.Turns
	source  turns.Source
}

func newUsher(client io.Reader, server io.Writer, visitor *visitor, t *turns.Turns) *usher {
	out := bufio.NewWriterSize(server, doorBufferBytes)
	return &usher{in: bufio.NewReaderSize(flushFirst{client, out}, doorBufferBytes), out: out, visitor: visitor, turns: t}
}

// flushFirst sends on what has been gathered before it waits for more.
type flushFirst struct {
	in  io.Reader
	out *bufio.Writer
}

func (f flushFirst) Read(data []byte) (int, error) {
	if err := f.out.Flush(); err != nil {
		return 0, err
	}
	return f.in.Read(data)
}

// run returns when either side has gone.
func (u *usher) run(ctx context.Context) {
	for u.next(ctx) == nil {
		continue
	}
	_ = u.out.Flush()
}

func (u *usher) next(ctx context.Context) error {
	line, err := u.in.ReadSlice('\n')
	_, _ = u.out.Write(line) // the next flush has the error
	m, isMessage := parseMessage(line)
	if err != nil || !isMessage {
		return err
	}
	agent, session, isEvent := eventNames(string(m.subject))
	who, err := u.identity(ctx)
	if err != nil {
		return err
	}
	// The whole event comes first, so that a slow upload does not use up its agent's turn.
	body, err := u.readBody(m.headerBytes + m.dataBytes + len("\r\n"))
	// The server refuses an event in another's name, so that must not count against that agent. A daemon needs no turn.
	if err == nil && isEvent && who.MayActAs(agent) {
		err = u.awaitTurn(ctx, turns.Event{Source: &u.source, Agent: agent, Session: session, Size: m.dataBytes})
	}
	if err == nil {
		_, err = u.out.Write(body)
	}
	return err
}

// identity waits for the server to admit a client that sends without waiting for that itself.
func (u *usher) identity(ctx context.Context) (*creds.Identity, error) {
	if who := u.visitor.who.Load(); who != nil {
		return who, nil
	}
	if err := u.out.Flush(); err != nil {
		return nil, err
	}
	select {
	case <-u.visitor.admitted:
		return u.visitor.who.Load(), nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// readBody's result is valid until the next read.
func (u *usher) readBody(size int) ([]byte, error) {
	if size <= u.in.Size() {
		body, err := u.in.Peek(size)
		_, _ = u.in.Discard(len(body))
		return body, err
	}
	body := make([]byte, size)
	_, err := io.ReadFull(u.in, body)
	return body, err
}

func (u *usher) awaitTurn(ctx context.Context, e turns.Event) error {
	if u.turns.Try(e) {
		return nil
	}
	if err := u.out.Flush(); err != nil {
		return err
	}
	return u.turns.Wait(ctx, e)
}

// message is the line that begins a PUB or an HPUB.
type message struct {
	subject                []byte
	headerBytes, dataBytes int
}

// parseMessage reads "PUB subject [reply] size" and "HPUB subject [reply] header-size size".
func parseMessage(line []byte) (m message, ok bool) {
	fields := make([][]byte, 0, 5)
	for field := range bytes.FieldsFuncSeq(line, func(r rune) bool { return r == ' ' || r == '\t' || r == '\r' || r == '\n' }) {
		fields = append(fields, field)
	}
	if len(fields) < 3 {
		return m, false
	}
	size, err := strconv.Atoi(string(fields[len(fields)-1]))
	if bytes.EqualFold(fields[0], []byte("HPUB")) && err == nil {
		m.headerBytes, err = strconv.Atoi(string(fields[len(fields)-2]))
	} else if !bytes.EqualFold(fields[0], []byte("PUB")) {
		return m, false
	}
	m.subject, m.dataBytes = fields[1], size-m.headerBytes
	return m, err == nil && m.headerBytes >= 0 && m.headerBytes <= size && size <= maxPayload
}

// eventNames reads the subject of an event.
func eventNames(subject string) (agent, session string, ok bool) {
	rest, isEvent := strings.CutPrefix(subject, strings.TrimSuffix(allEvents, "*.*"))
	agent, session, _ = strings.Cut(rest, ".")
	if !isEvent || agent == "" || session == "" || strings.Contains(session, ".") {
		return "", "", false
	}
	session, _ = schemas.UnescapeToken(session) // it is only for a notice, which then has no session
	return agentOf(agent), session, true
}
