package core

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"unsafe"

	"github.com/cepd/cepd/correct"
	"github.com/cepd/cepd/internal/core/codec"
	"github.com/cepd/cepd/internal/core/state"
)

// A snapshot is its magic, its version, a header in JSON, each key, and a CRC-32C of all that.
const (
	snapshotMagic   = "cepd-engine"
	SnapshotVersion = 2

	keysPerAdvance = 64
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

type snapshotHeader struct {
	Config      *Config              `json:"config"`
	Position    uint64               `json:"position"`
	Clock       int64                `json:"clock"`
	Order       uint64               `json:"order"`
	Quarantines correct.Quarantines  `json:"quarantines"`
	LaneMarks   map[int]uint64       `json:"lane_marks"`
	Waiting     []byte               `json:"waiting,omitempty"` // in the wide lane
	Agents      map[string]agentPace `json:"agents"`
}

type agentPace struct {
	RateFreeAt int64            `json:"rate_free_at"`
	Reported   map[string]int64 `json:"reported"`
}

// Snapshotter saves the engine as it was at one position, a little at a time.
type Snapshotter struct {
	engine  *Engine
	pending []*state.Key
	encoder state.Encoder
	chunks  [][]byte // so that no step has to copy all that was written
}

// BeginSnapshot starts a snapshot of the state as it is now. The engine may go on
// taking records: it saves each key before changing it.
func (e *Engine) BeginSnapshot() *Snapshotter {
	for e.snapshotting != nil {
		e.snapshotting.Advance()
	}
	header := snapshotHeader{
		Position: e.clock.position, Clock: e.clock.now, Order: e.clock.order,
		Quarantines: e.roster.quarantines, LaneMarks: e.link.marks, Waiting: e.lane.backlog().encode(), Agents: map[string]agentPace{},
	}
	if e.policy.set != nil {
		header.Config = &e.policy.config
	}
	for name, account := range e.roster.space.Accounts {
		if a, ok := account.Owner.(*agent); ok && (a.rateFreeAt > e.clock.now || a.reported != nil) {
			header.Agents[name] = agentPace{a.rateFreeAt, a.reported}
		}
	}
	text, _ := json.Marshal(header) // it holds only text and whole numbers
	s := &Snapshotter{engine: e}
	s.encoder.Bytes = []byte(snapshotMagic)
	s.encoder.Uint(SnapshotVersion)
	s.encoder.String(string(text))
	s.pending, e.snapshotting = e.roster.space.Freeze(s.save), s
	return s
}

func (s *Snapshotter) save(key *state.Key) {
	w := &s.encoder
	w.String(key.Account.Agent)
	w.String(key.Name)
	w.Int(key.Hold)
	owner, isSession := key.Owner.(*session)
	w.Bool(isSession)
	if isSession {
		owner.encode(&w.Writer)
	}
	const chunkBytes = 1 << 18
	w.Parts(key, nil)
	if len(w.Bytes) >= chunkBytes {
		s.chunks, w.Bytes = append(s.chunks, w.Bytes), make([]byte, 0, 2*chunkBytes)
	}
}

// Advance saves a few more keys. Call it between steps until it is done.
func (s *Snapshotter) Advance() (done bool) {
	if s.engine.snapshotting != s {
		return true
	}
	count := min(keysPerAdvance, len(s.pending))
	for _, key := range s.pending[:count] {
		s.engine.roster.space.Touch(key)
	}
	s.pending = s.pending[count:]
	if len(s.pending) > 0 {
		return false
	}
	s.engine.roster.space.Thaw()
	s.engine.snapshotting = nil
	return true
}

// Bytes returns the snapshot once Advance is done. Any goroutine may call it.
func (s *Snapshotter) Bytes() []byte {
	size := len(s.encoder.Bytes) + crc32.Size
	for _, chunk := range s.chunks {
		size += len(chunk)
	}
	data := make([]byte, 0, size)
	for _, chunk := range s.chunks {
		data = append(data, chunk...)
	}
	data = append(data, s.encoder.Bytes...)
	return binary.LittleEndian.AppendUint32(data, crc32.Checksum(data, castagnoli))
}

// Snapshot saves the whole state at once.
func (e *Engine) Snapshot() []byte {
	s := e.BeginSnapshot()
	for done := false; !done; {
		done = s.Advance()
	}
	return s.Bytes()
}

// Restore returns the engine that a snapshot saved. It keeps nothing of data.
func Restore(data []byte, options Options) (*Engine, error) {
	end := len(data) - crc32.Size
	if end < len(snapshotMagic) || string(data[:len(snapshotMagic)]) != snapshotMagic {
		return nil, errors.New("this is no snapshot of the engine")
	}
	if binary.LittleEndian.Uint32(data[end:]) != crc32.Checksum(data[:end], castagnoli) {
		return nil, errors.New("the snapshot is damaged: its checksum is wrong")
	}
	r := codec.Reader{Rest: unsafe.String(unsafe.SliceData(data), end)[len(snapshotMagic):]}
	version := r.Uint()
	if version < 1 || version > SnapshotVersion {
		return nil, fmt.Errorf("the snapshot has format version %d; this cepd reads versions up to %d", version, SnapshotVersion)
	}
	e := New(options)
	header := r.String()
	if err := e.restore(version, header, r.Rest); err != nil {
		return nil, fmt.Errorf("the snapshot cannot be restored: %w", err)
	}
	return e, nil
}

func (e *Engine) restore(version uint64, headerText, keys string) error {
	header := snapshotHeader{Quarantines: e.roster.quarantines, LaneMarks: e.link.marks}
	if err := json.Unmarshal([]byte(headerText), &header); err != nil {
		return err
	}
	e.clock.position, e.clock.now, e.clock.order = header.Position, header.Clock, header.Order
	if header.Config != nil {
		if err := e.loader.configure(*header.Config, turn{order: e.clock.order}); err != nil {
			return err
		}
	}
	waiting, err := decodeItems(header.Waiting)
	if err != nil {
		return err
	}
	for _, item := range waiting {
		e.lane.backlog().push(item)
	}
	r := e.loader.newDecoder(keys)
	for r.Rest != "" {
		agentName, key := r.String(), state.Key{Name: r.String(), Hold: r.Int()}
		if r.Bool() {
			s := &session{Key: key}
			e.roster.add(agentName, s)
			s.decode(&r.Reader, &e.roster, version)
			r.Parts(&s.Key)
		} else {
			r.Parts(e.roster.space.Shared(key.Name, e.roster.space.Account(agentName)))
		}
	}
	for name, pace := range header.Agents {
		a := e.roster.agent(name)
		a.rateFreeAt, a.reported = pace.RateFreeAt, pace.Reported
	}
	e.roster.space.CloseEmptyAccounts()
	return r.Err
}
