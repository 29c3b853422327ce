package bus

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/cepd/cepd/schemas"
)

const (
	pageOutcomes = 256
	pageBytes    = 256 << 10 // passed only by a page of one outcome
	pageTimeout  = 10 * time.Second

	// Each agent has a queue and a worker, so that a flood delays only its sender.
	resumesPerAgent = 4096
	resumingAgents  = 1024
	maxResumeBytes  = 2048
)

// ServeResumes answers agents that ask what they missed, until ctx ends. The
// daemons share the work. Agents have no JetStream rights of their own, since a
// consumer or a direct get delivers wherever its client says.
func (b *Bus) ServeResumes(ctx context.Context, streams *Streams) error {
	r := &resumer{bus: b, outputs: streams.Outputs, queues: map[string][]resume{}}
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
	outputs jetstream.Stream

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
	if request.ID == "" {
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

		page, err := r.read(ctx, queue[0])
		if err == nil {
			err = r.send(queue[0], page)
		}
		if err != nil && ctx.Err() == nil {
			r.refuse(queue[0], "cannot send the kept outcomes: "+err.Error())
		}
	}
}

// page is a schemas.Missed whose outcomes stay as they were stored.
type page struct {
	schemas.Missed
	Outcomes []jsontext.Value `json:"outcomes"`
}

func (r *resumer) read(ctx context.Context, request resume) (page, error) {
	ctx, cancel := context.WithTimeout(ctx, pageTimeout)
	defer cancel()
	filters := []string{storedSubject(schemas.ControlSubject(request.agent, request.session))}
	if request.Verdicts {
		filters = append(filters, storedSubject(schemas.VerdictSubject(request.agent, request.session)))
	}
	p := page{Missed: schemas.Missed{Cursor: request.After}}
	for size := 0; ; {
		next, err := r.next(ctx, filters, p.Cursor)
		if next == nil {
			return p, err
		}
		if size += len(next.Data); len(p.Outcomes) == pageOutcomes || len(p.Outcomes) > 0 && size > pageBytes {
			p.More = true
			return p, nil
		}
		p.Outcomes, p.Cursor = append(p.Outcomes, next.Data), next.Sequence
	}
}

// next returns the first message after the cursor under any of the filters, or nil.
func (r *resumer) next(ctx context.Context, filters []string, after uint64) (*jetstream.RawStreamMsg, error) {
	var first *jetstream.RawStreamMsg
	for _, filter := range filters {
		m, err := r.outputs.GetMsg(ctx, after+1, jetstream.WithGetMsgSubject(filter))
		switch {
		case errors.Is(err, jetstream.ErrMsgNotFound):
		case err != nil:
			return nil, err
		case first == nil || m.Sequence < first.Sequence:
			first = m
		}
	}
	if first != nil && len(filters) > 1 {
		// A command stored between the two reads may lie before the verdict found.
		m, err := r.next(ctx, filters[:1], after)
		if err != nil || m != nil && m.Sequence < first.Sequence {
			return m, err
		}
	}
	return first, nil
}

func (r *resumer) refuse(request resume, cause string) {
	_ = r.send(request, page{Missed: schemas.Missed{Cursor: request.After, Error: cause}}) // the agent asks again
}

func (r *resumer) send(request resume, p page) error {
	p.ID = request.ID
	data, err := json.Marshal(p)
	if err != nil {
		return err
	}
	return r.bus.Conn.Publish(schemas.MissedSubject(request.agent, request.session), data)
}
