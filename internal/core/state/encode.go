package state

import (
	"errors"

	"github.com/cepd/cepd/internal/core/codec"
)

// Freeze lets the keys be saved as they are now, while work goes on: from here
// on each key is handed to save before it first changes, or when it is touched.
func (s *Space) Freeze(save func(*Key)) []*Key {
	s.epoch++
	s.save = save
	return s.Keys()
}

// Thaw ends a Freeze.
func (s *Space) Thaw() { s.save = nil }

// Touch must come before any change to a key, its parts or its owner.
func (s *Space) Touch(k *Key) {
	if k.epoch != s.epoch {
		if k.epoch = s.epoch; s.save != nil {
			s.save(k)
		}
	}
}

// Encoder writes a key's parts.
type Encoder struct {
	codec.Writer
	key *Key
}

// Account writes whom something is charged to; nil is allowed.
func (e *Encoder) Account(a *Account) {
	if e.Bool(a == e.key.Account); a == nil {
		e.String("")
	} else if a != e.key.Account {
		e.String(a.Agent)
	}
}

// Parts writes the key's parts: those whose id is wanted or, without that map, all.
func (e *Encoder) Parts(k *Key, wanted map[uint64]bool) {
	e.key = k
	for _, f := range k.parts {
		if wanted == nil || wanted[f.id] {
			e.Bool(true)
			e.Hash(f.id)
			e.Int(f.until)
			f.part.Encode(e)
		}
	}
	e.Bool(false)
}

// Decoder reads parts into a space, charging for them again.
type Decoder struct {
	codec.Reader
	Space *Space
	Key   *Key // the key being read
	// Readers read each id's part.
	Readers map[uint64]func(*Decoder) Part
}

// Account reads what Encoder.Account wrote.
func (d *Decoder) Account() *Account {
	if d.Bool() {
		return d.Key.Account
	}
	if agent := d.String(); agent != "" {
		return d.Space.Account(agent)
	}
	return nil
}

// Parts reads what Encoder.Parts wrote.
func (d *Decoder) Parts(k *Key) {
	for d.Key = k; d.Bool(); {
		id, until := d.Hash(), d.Int()
		if read := d.Readers[id]; read != nil {
			d.Space.Keep(k, id, read(d), until)
		} else {
			d.Fail(errUnknownPart)
		}
	}
}

var errUnknownPart = errors.New("it holds the state of a pattern that it does not define")
