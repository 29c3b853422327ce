package bus

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/nats-io/nats.go"

	"github.com/cepd/cepd/schemas"
)

const (
	resumeTimeout = 10 * time.Second

	// Each agent has a queue and a worker, so that a flood delays only its sender.
	resumesPerAgent = 4096
	resumingAgents  = 1024
	maxResumeBytes  = 2048
)

// ServeResumes answers agents that ask what they missed, until ctx ends. The
// daemons share the work. Agents have no JetStream rights of their own, since a
// consumer or a direct get delivers wherever its client says.
func (b *Bus) ServeResumes(ctx context.Context, streams *Streams) error {
	r := &resumer{bus: b, streams: streams, queues: map[string][]resume{}}
	subscription, err := b.Conn.QueueSubscribe(allResumes, "cepd", func(m *nats.Msg) { r.enqueue(ctx, m) })
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { _ = subscription.Unsubscribe() })
	return b.Conn.Flush()
}

type resume struct {
	schemas.Resume
	agent, session string
}

type resumer struct {
	bus     *Bus
	streams *Streams

	mu     sync.Mutex
	queues map[string][]resume // an agent has an entry while its worker runs
}

func (r *resumer) enqueue(ctx context.Context, m *nats.Msg) {
	agentToken, sessionToken, _ := strings.Cut(strings.TrimPrefix(m.Subject, "cep.resume."), ".")
	agent, agentErr := schemas.UnescapeToken(agentToken)
	session, sessionErr := schemas.UnescapeToken(sessionToken)
	if agentErr != nil || sessionErr != nil {
		return // a wildcard, or a misspelling: there is no subject to answer on
	}
	request := resume{agent: agent, session: session}
	if len(m.Data) > maxResumeBytes || json.Unmarshal(m.Data, &request.Resume) != nil || len(request.ID) > schemas.MaxNameBytes {
		request.ID = ""
		r.refuse(request, `a resume is {"id": text of 1 to 256 bytes, "after": cursor, "verdicts": bool}`)
		return
	}
	if request.ID == "" && request.Handled == "" {
		return // so that an acknowledgement steered here by its reply subject asks for nothing
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	queue, working := r.queues[agent]
	if len(queue) >= resumesPerAgent || !working && len(r.queues) >= resumingAgents {
		r.refuse(request, "too many resumes at once: try again")
		return
	}
	r.queues[agent] = append(queue, request)
	if !working {
		go r.work(ctx, agent)
	}
}

func (r *resumer) work(ctx context.Context, agent string) {
	for {
		r.mu.Lock()
		queue := r.queues[agent]
		if len(queue) == 0 {
			delete(r.queues, agent)
			r.mu.Unlock()
			return
		}
		r.queues[agent] = queue[1:]
		r.mu.Unlock()

		if err := r.answer(ctx, queue[0]); err != nil && ctx.Err() == nil {
			r.refuse(queue[0], err.Error())
		}
	}
}

func (r *resumer) answer(ctx context.Context, request resume) error {
	ctx, cancel := context.WithTimeout(ctx, resumeTimeout)
	defer cancel()
	if request.Handled != "" {
		if err := r.streams.markHandled(ctx, request); err != nil {
			return fmt.Errorf("cannot note the command as handled: %w", err)
		}
	}
	if request.ID == "" {
		return nil
	}
	p, err := r.streams.missed(ctx, request)
	if err != nil {
		return fmt.Errorf("cannot read the kept outcomes: %w", err)
	}
	return r.send(request, p)
}

func (r *resumer) refuse(request resume, cause string) {
	_ = r.send(request, page{Missed: schemas.Missed{Cursor: request.After, Error: cause}}) // the agent asks again
}

func (r *resumer) send(request resume, p page) error {
	p.ID = request.ID
	data, err := json.Marshal(p, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	return r.bus.Conn.Publish(schemas.MissedSubject(request.agent, request.session), data)
}
