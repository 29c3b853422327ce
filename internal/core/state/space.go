// Package state files what patterns remember under keys, lets it expire, and
// counts it against the agent that caused it.
package state

import (
	"slices"
	"strings"
	"time"

	"github.com/zeebo/xxh3"
)

// Account is what one agent's events take up. It lasts as long as that is anything.
type Account struct {
	Agent string
	Bytes int64 // logical, so the same on every machine
	Keys  int
	Owner any // for the engine
	space *Space
}

// Charge adds to the account, or with a negative size takes from it.
func (a *Account) Charge(bytes int) {
	a.Bytes += int64(bytes)
	a.space.Bytes += int64(bytes)
	if a.Bytes == 0 {
		a.space.emptied = append(a.space.emptied, a)
	}
}

// Part is what one pattern keeps under a key.
type Part interface {
	// Release gives back what the part was charged, and stops its timers.
	Release()
	Encode(*Encoder)
	// Fetch reads the part or, with deep, what it points to, into the cache.
	Fetch(deep bool) uint64
}

// Key is a session, or a value that patterns are keyed by.
type Key struct {
	Deadline // when to look for expired parts next
	Account  *Account
	Name     string
	Owner    any   // the engine's session; nil for a shared key
	Hold     int64 // the key stays until then, even with no parts
	parts    []filed
}

type filed struct {
	id    uint64
	until int64
	part  Part
}

const (
	keyBytes  = 256
	partBytes = 128
)

// Part returns the part with that id, or nil. The key may be nil.
func (k *Key) Part(id uint64) Part {
	if k != nil {
		for i := range k.parts {
			if k.parts[i].id == id {
				return k.parts[i].part
			}
		}
	}
	return nil
}

// FetchIndex reads the list of parts into the cache. What it returns means nothing.
func (k *Key) FetchIndex() (sum uint64) {
	for i := range k.parts {
		sum += k.parts[i].id
	}
	return sum
}

// FetchParts calls each part's Fetch.
func (k *Key) FetchParts(deep bool) (sum uint64) {
	for i := range k.parts {
		sum += k.parts[i].part.Fetch(deep)
	}
	return sum
}

// Space holds all keys and accounts.
type Space struct {
	Bytes    int64
	Accounts map[string]*Account
	// Dropped is told of each key with an Owner that goes.
	Dropped func(*Key)

	shared  map[string]*Key
	keys    Queue[*Key]
	emptied []*Account
	epoch   uint32
	save    func(*Key)
}

// NewSpace returns an empty space.
func NewSpace() *Space {
	return &Space{Accounts: map[string]*Account{}, shared: map[string]*Key{}}
}

// Account returns an agent's account, opening it if need be.
func (s *Space) Account(agent string) *Account {
	account := s.Accounts[agent]
	if account == nil {
		account = &Account{Agent: strings.Clone(agent), space: s}
		s.Accounts[account.Agent] = account
		s.emptied = append(s.emptied, account)
	}
	return account
}

// CloseEmptyAccounts must be called when no account is in the caller's hands.
func (s *Space) CloseEmptyAccounts() {
	for _, account := range s.emptied {
		if account.Bytes == 0 && s.Accounts[account.Agent] == account {
			delete(s.Accounts, account.Agent)
		}
	}
	s.emptied = s.emptied[:0]
}

// Add takes in a key whose Account, Name and Hold are set.
func (s *Space) Add(k *Key) {
	k.Name, k.At, k.epoch = strings.Clone(k.Name), Never, s.epoch
	k.Account.Keys++
	k.Account.Charge(keyBytes + len(k.Name))
	s.wakeBy(k, k.Hold)
	if k.Owner == nil {
		s.shared[k.Name] = k
	}
}

// Shared returns a key that is no session, or nil. With an account to charge, it makes one that is missing.
func (s *Space) Shared(name string, maker *Account) *Key {
	k := s.shared[name]
	if k != nil {
		s.Touch(k)
	} else if maker != nil {
		k = &Key{Account: maker, Name: name}
		s.Add(k)
	}
	return k
}

// Keys returns all keys, in no particular order.
func (s *Space) Keys() []*Key { return s.keys.Items() }

// KeyCount counts them.
func (s *Space) KeyCount() int { return s.keys.Len() }

// WithKey, as the time until which a part is kept, says that it stays as long as its key, and holds that no longer.
const WithKey = -1

// Keep files a part, or keeps it longer: at least until that time.
func (s *Space) Keep(k *Key, id uint64, part Part, until int64) {
	for i := range k.parts {
		if k.parts[i].id == id {
			k.parts[i].until = max(k.parts[i].until, until)
			return
		}
	}
	if len(k.parts) == cap(k.parts) {
		k.parts = append(make([]filed, 0, len(k.parts)*5/4+1), k.parts...) // doubling would waste much in every session
	}
	k.parts = append(k.parts, filed{id, until, part})
	k.Account.Charge(partBytes)
	if until != WithKey {
		s.wakeBy(k, until)
	}
}

// Hold keeps a key until that time, and no longer than its parts after it.
func (s *Space) Hold(k *Key, until int64) {
	k.Hold = until
	s.wakeBy(k, until)
}

// SweepEvery is how often a key's expired parts are dropped. Patterns never see
// what has expired; until the sweep it only takes up room, and most often is used again.
const SweepEvery = int64(2 * time.Minute)

// lastSweep returns the key's latest sweep up to a time. Keys take turns, so that no event waits for many.
func (k *Key) lastSweep(now int64) int64 {
	phase := int64(xxh3.HashString(k.Name) % uint64(SweepEvery))
	return now - (now+phase)%SweepEvery
}

func (s *Space) wakeBy(k *Key, until int64) {
	if until >= k.At {
		return
	}
	if next := k.lastSweep(until) + SweepEvery; next < k.At {
		k.At = next
		s.keys.Schedule(k, 0)
	}
}

// Expire drops what has outlived its time. What remains depends only on now, not on earlier calls.
func (s *Space) Expire(now int64) {
	for k, due := s.keys.First(); due.At <= now; k, due = s.keys.First() {
		swept := k.lastSweep(now)
		s.dropParts(k, func(f filed) bool { return f.until < swept && f.until != WithKey })
		next := int64(Never)
		if k.Hold >= swept {
			next = k.Hold
		}
		for _, f := range k.parts {
			if f.until != WithKey {
				next = min(next, f.until)
			}
		}
		if k.At = Never; next == Never {
			s.Drop(k)
		} else {
			s.wakeBy(k, next)
		}
	}
}

func (s *Space) dropParts(k *Key, drop func(filed) bool) {
	if !slices.ContainsFunc(k.parts, drop) {
		return
	}
	s.Touch(k)
	k.parts = slices.DeleteFunc(k.parts, func(f filed) bool {
		if !drop(f) {
			return false
		}
		f.part.Release()
		k.Account.Charge(-partBytes)
		return true
	})
	if len(k.parts) == 0 {
		k.parts = nil
	}
}

// Clear drops the key's parts, except those whose id is kept.
func (s *Space) Clear(k *Key, kept map[uint64]bool) {
	s.dropParts(k, func(f filed) bool { return !kept[f.id] })
	s.wakeBy(k, k.Hold)
}

// Drop forgets a key.
func (s *Space) Drop(k *Key) {
	s.Touch(k)
	s.Clear(k, nil)
	s.keys.Remove(k)
	k.Account.Keys--
	k.Account.Charge(-keyBytes - len(k.Name))
	if k.Owner == nil {
		delete(s.shared, k.Name)
	} else {
		s.Dropped(k)
	}
}
