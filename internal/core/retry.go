package core

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/schemas"
)

// retryWindow is how many of a session's events an id is compared with.
const retryWindow = 256

// recentIDs is a ring of the hashes of the last events' ids and contents. One byte of
// each id's hash stands at the front, so that a search reads little memory.
type recentIDs struct {
	ring  []byte
	count uint64 // of all events, from the first with an id
}

const (
	hashesBytes = 16
	recentBytes = 1 + hashesBytes
)

func (r *recentIDs) capacity() int { return len(r.ring) / recentBytes }

func (r *recentIDs) hashes(i int) []byte { return r.ring[r.capacity()+i*hashesBytes:][:hashesBytes] }

// fetch reads into the cache what the next event will search and overwrite.
func (r *recentIDs) fetch() (sum uint64) {
	for i := 0; i < r.capacity(); i += cacheLine {
		sum += uint64(r.ring[i])
	}
	if next := int(r.count % retryWindow); next < r.capacity() {
		sum += uint64(r.hashes(next)[0])
	}
	return sum
}

// idHash is 0 for an event without an id.
func idHash(e *event.Event) uint64 {
	if e.ID == "" {
		return 0
	}
	return max(xxh3.HashString(e.ID), 1)
}

func (r *recentIDs) find(id uint64) (content uint64, found bool) {
	if id == 0 {
		return 0, false
	}
	tags := r.ring[:min(r.count, retryWindow)]
	for i := 0; ; i++ {
		next := bytes.IndexByte(tags[i:], byte(id))
		if next < 0 {
			return 0, false
		}
		i += next
		if hashes := r.hashes(i); binary.LittleEndian.Uint64(hashes) == id {
			return binary.LittleEndian.Uint64(hashes[8:]), true
		}
	}
}

// noteID adds an event to the ring, and forgets the verdict of the one that it replaces.
func (s *session) noteID(id, content uint64) {
	r := &s.recent
	if id == 0 && r.count == 0 {
		return
	}
	if size := r.capacity(); r.count == uint64(size) && size < retryWindow {
		larger := min(2*size+3, retryWindow)
		ring := make([]byte, larger*recentBytes)
		copy(ring, r.ring[:size])
		copy(ring[larger:], r.ring[size:])
		s.charge(len(ring) - len(r.ring))
		r.ring = ring
	}
	i := int(r.count % retryWindow)
	hashes := r.hashes(i)
	if x := s.extra; x != nil && len(x.verdicts) > 0 && x.verdicts[0].id == binary.LittleEndian.Uint64(hashes) {
		s.charge(-x.verdicts[0].bytes())
		x.verdicts[0] = verdictMemo{}
		x.verdicts = x.verdicts[1:]
	}
	r.ring[i] = byte(id)
	binary.LittleEndian.PutUint64(hashes, id)
	binary.LittleEndian.PutUint64(hashes[8:], content)
	r.count++
}

// verdictMemo is a check's latest verdict. Most are a plain allow, which needs no text.
type verdictMemo struct {
	id       uint64
	position uint64
	time     int64
	text     string
}

func (m *verdictMemo) bytes() int { return 40 + len(m.text) }

func (s *session) verdictOf(id uint64) *verdictMemo {
	if s.extra != nil {
		for i := range slices.Backward(s.extra.verdicts) {
			if s.extra.verdicts[i].id == id {
				return &s.extra.verdicts[i]
			}
		}
	}
	return nil
}

func (s *session) noteVerdict(id uint64, verdict *schemas.Outcome) {
	if id == 0 {
		return
	}
	memo := verdictMemo{id: id, position: verdict.Position, time: verdict.Time.UnixNano()}
	if verdict.Action != schemas.Allow {
		memo.text = encodeOutcome(verdict)
	}
	s.extras().verdicts = append(s.extras().verdicts, memo)
	s.charge(memo.bytes())
}

// replaceVerdict notes a second verdict, if the check can still be retried.
func (s *session) replaceVerdict(id uint64, verdict *schemas.Outcome) {
	if memo := s.verdictOf(id); memo != nil {
		text := encodeOutcome(verdict)
		s.charge(len(text) - len(memo.text))
		memo.text = text
	}
}

// encodeOutcome leaves out the user, whom the outbox names each time.
func encodeOutcome(whole *schemas.Outcome) string {
	outcome := *whole
	outcome.User = ""
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(&outcome); err != nil {
		panic(err) // its arguments were checked when they came in
	}
	return text.String()
}

func decodeOutcome(text string) (outcome schemas.Outcome) {
	if err := json.Unmarshal([]byte(text), &outcome); err != nil {
		panic(err) // encodeOutcome wrote it
	}
	return outcome
}

// answerRetry gives a check its latest verdict again.
func (g *gate) answerRetry(s *session, retry *event.Event, id uint64) {
	memo := s.verdictOf(id)
	switch held := g.roster.quarantines.Of(retry.Agent, retry.Session); {
	case held != nil:
		g.out.answer(quarantineVerdict(retry, held))
	case memo == nil:
		g.out.reject(retry, errVerdictLost)
	case memo.text != "":
		g.out.answer(decodeOutcome(memo.text))
	default:
		original := *retry
		original.Position, original.Time = memo.position, memo.time
		g.out.answer(newOutcome(schemas.TypeVerdict, &original, schemas.Allow, "", ""))
	}
}
