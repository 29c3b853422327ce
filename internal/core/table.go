package core

import (
	"hash/maphash" //nolint:depguard // it only places sessions in the table; see sessionTable.seed

	"github.com/cepd/cepd/internal/core/event"
)

// sessionTable finds sessions by agent and name. It is no Go map, so that a
// session's place can be fetched into the cache before it is needed.
type sessionTable struct {
	slots []sessionSlot // a power of two of them, probed in line
	count int
	// seed is random so that no agent can crowd one place. No output depends on it.
	seed maphash.Seed
}

type sessionSlot struct {
	hash    uint64
	session *session
}

func newSessionTable() sessionTable {
	return sessionTable{slots: make([]sessionSlot, 16), seed: maphash.MakeSeed()}
}

func (t *sessionTable) hash(agent, name string) uint64 {
	return event.Mix(maphash.String(t.seed, agent), maphash.String(t.seed, name))
}

func (t *sessionTable) home(hash uint64) uint64 { return hash & uint64(len(t.slots)-1) }

// probable returns the session with that hash, without reading it.
func (t *sessionTable) probable(hash uint64) *session {
	i := t.home(hash)
	for t.slots[i].session != nil && t.slots[i].hash != hash {
		i = t.home(i + 1)
	}
	return t.slots[i].session
}

// index returns where a session is, or else the free slot where it would go.
func (t *sessionTable) index(hash uint64, agent, name string) uint64 {
	for i := t.home(hash); ; i = t.home(i + 1) {
		if s := t.slots[i].session; s == nil || t.slots[i].hash == hash && s.Name == name && s.Account.Agent == agent {
			return i
		}
	}
}

func (t *sessionTable) find(hash uint64, agent, name string) *session {
	return t.slots[t.index(hash, agent, name)].session
}

func (t *sessionTable) add(s *session) {
	t.count++
	if t.count > len(t.slots)*4/5 {
		old := t.slots
		t.slots = make([]sessionSlot, 2*len(old))
		for _, slot := range old {
			t.place(slot)
		}
	}
	t.place(sessionSlot{t.hash(s.Account.Agent, s.Name), s})
}

func (t *sessionTable) place(slot sessionSlot) {
	if slot.session == nil {
		return
	}
	i := t.home(slot.hash)
	for t.slots[i].session != nil {
		i = t.home(i + 1)
	}
	t.slots[i] = slot
}

// remove places the rest of the run again, so that no search stops at the gap.
func (t *sessionTable) remove(s *session) {
	i := t.index(t.hash(s.Account.Agent, s.Name), s.Account.Agent, s.Name)
	t.slots[i], t.count = sessionSlot{}, t.count-1
	for i = t.home(i + 1); t.slots[i].session != nil; i = t.home(i + 1) {
		slot := t.slots[i]
		t.slots[i] = sessionSlot{}
		t.place(slot)
	}
}
