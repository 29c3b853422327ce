package core

import (
	"slices"

	"github.com/cepd/cepd/internal/core/codec"
	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/inspect/flow"
)

// jobLink keeps a job whole across partitions. Once a job has a session beside its root, each
// partition sends the others what its own members were told and read, and holds mirrors of theirs.
// Until the user's words have arrived they vouch for nothing, so a delay can only add a question.
type jobLink struct {
	*common
	link *link
}

// What an item of a job says, as its cause.
const (
	jobJoined = "joined" // this session has joined: send what you have, and reply
	jobSource = "source" // this session has had the source in the payload
	jobReply  = "reply"  // the sender has sent what it had when this session joined
)

// maxSharedTextBytes leaves room in an item for the rest of a source.
const maxSharedTextBytes = maxLaneItemBytes - 100_000

func (k *jobLink) isSplit() bool { return k.policy.config.Partitions > 1 }

// joined tells the other partitions of a new member.
func (k *jobLink) joined(s *session) {
	if k.isSplit() && s.Name != s.root() {
		k.send(s, jobJoined, nil)
		k.shareAll(s.root())
	}
}

// observed passes on what a session has just had, if its job has spread.
func (k *jobLink) observed(s *session) {
	if k.isSplit() && slices.ContainsFunc(k.roster.jobs[s.root()], func(member *session) bool { return member.Name != s.root() }) {
		k.share(s)
	}
}

func (k *jobLink) shareAll(root string) {
	for _, s := range k.roster.members(root) {
		if !s.isMirror() {
			k.share(s)
		}
	}
}

func (k *jobLink) share(s *session) {
	k.roster.space.Touch(&s.Key)
	job := s.membership()
	for _, piece := range s.flow.Since(job.shared, maxSharedTextBytes) {
		k.send(s, jobSource, piece)
	}
	job.shared = s.flow.Observed()
}

func (k *jobLink) send(about *session, cause string, payload []byte) {
	subject := &event.Event{Agent: about.Account.Agent, Session: about.Name, Root: about.root(), Position: about.joinedAt()}
	item := laneItem{
		from: k.link.sender, order: k.clock.nextOrder(), time: k.clock.now,
		event: k.packer.pack(subject, event.Use{Fields: event.FieldSession | event.FieldRoot}), cause: cause, payload: string(payload),
	}
	var w codec.Writer
	item.encode(&w)
	sent := Append{Data: Control{Type: share, Lane: w.Bytes}.Encode()}
	if cause == jobReply {
		sent.Agent, sent.Session = subject.Agent, subject.Session
	}
	k.out.effects.Appends = append(k.out.effects.Appends, sent)
}

// take applies what another partition sent.
func (k *jobLink) take(control Control) error {
	items, err := k.link.receive(control)
	for _, item := range items {
		if item.from != k.link.sender && err == nil {
			err = k.takeItem(item)
		}
	}
	return err
}

func (k *jobLink) takeItem(item laneItem) error {
	var subject event.Event
	subject.Unpack(item.event)
	s := k.roster.find(subject.Agent, subject.Session)
	isOurs := s != nil && !s.isMirror()
	if item.cause == jobReply && isOurs {
		s.membership().replies++
	}
	if item.cause == jobReply || isOurs {
		return nil
	}
	s = k.roster.open(&subject)
	s.membership().mirror = true
	k.roster.join(s, &subject)
	k.roster.space.Hold(&s.Key, max(s.Hold, k.clock.now+int64(k.policy.config.Limits.SessionIdle)))
	if item.cause == jobJoined {
		k.shareAll(subject.Root)
		k.send(s, jobReply, nil)
		return nil
	}
	var err error
	s.changeFlow(func(memory *flow.Memory) {
		if limit := k.roster.exceeded(s.Account); limit != nil {
			memory.Miss()
			k.out.countLimit(limit)
		} else {
			err = memory.Absorb([]byte(item.payload))
		}
	})
	return err
}
