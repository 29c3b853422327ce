package flow

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"unsafe"
)

func TestFloodDisplacesNoOtherKind(t *testing.T) {
	m := remember(input("write to kim@x.test"), record(account))
	forgot := false
	for range 400 {
		forgot = m.Observe(page(strings.Repeat("filler ", 1000))) || forgot
		m.Observe(Source{Labels: []string{private, untrusted}, Text: strings.Repeat("spam ", 1000)})
	}
	if !forgot || !m.Forgot(untrusted) || m.Forgot(User) {
		t.Errorf("forgot %v: %v", forgot, m.forgotten)
	}
	if !m.Provenance("kim@x.test").User || !m.Carries(body(note), private) {
		t.Error("the flood washed out the user's words or the record")
	}
	if limit := poolBytes[untrustedPool] + poolBytes[mixedPool] + poolBytes[tracePool] + 1000; m.TextSize() > limit {
		t.Errorf("%d bytes are over %d", m.TextSize(), limit)
	}
}

func TestHugeResultsSpareAShortRecord(t *testing.T) {
	m := remember(record(account))
	for range 50 {
		m.Observe(record(strings.Repeat("filler ", 100_000)))
	}
	if !m.Carries(body(note), private) {
		t.Error("the record is gone")
	}
}

func TestOversizedSourceKeepsBothEnds(t *testing.T) {
	m := &Memory{}
	if !m.Observe(input("a@x.test " + strings.Repeat("é ", 200_000) + "b@x.test")) {
		t.Error("the cut was not reported")
	}
	if m.Origin("a@x.test") == nil || m.Origin("b@x.test") == nil || !m.Forgot(User) {
		t.Error("an end is missing, or the loss is not known")
	}
}

func TestObserveKeepsNoPointer(t *testing.T) {
	buffer := []byte("kim@x.test")
	borrowed := unsafe.String(&buffer[0], len(buffer))
	m := remember(Source{Tool: borrowed, Labels: []string{borrowed}, Text: borrowed, Args: borrowed})
	before, _ := m.AppendBinary(nil)
	clear(buffer)
	if after, _ := m.AppendBinary(nil); !bytes.Equal(before, after) {
		t.Error("the memory changed with the caller's buffer")
	}
}

// A memory that is stored and read back at every step, and never asked, must end like one that is asked and never stored.
func TestStoredMemoryBehavesAlike(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	live, stored := &Memory{}, &Memory{}
	for i := range 150 {
		s := Source{
			User: rng.IntN(4) == 0, Tool: "t", Labels: [][]string{nil, {"custom"}, {untrusted}}[rng.IntN(3)],
			Text: fmt.Sprintf("Mail u%d@x.test. ", i) + strings.Repeat(" ", rng.IntN(30_000)), Args: strings.Repeat(" ", rng.IntN(5000)),
		}
		data, _ := stored.AppendBinary(nil)
		if stored = (&Memory{}); stored.UnmarshalBinary(data) != nil || live.Observe(s) != stored.Observe(s) || live.Size() != stored.Size() {
			t.Fatalf("they part at step %d", i)
		}
		live.Origin("u1@x.test")
	}
	for i := range 150 {
		if value := fmt.Sprintf("u%d@x.test", i); !reflect.DeepEqual(live.Provenance(value), stored.Provenance(value)) {
			t.Errorf("they differ on %s", value)
		}
	}
	a, _ := live.AppendBinary(nil)
	if b, _ := stored.AppendBinary(nil); !bytes.Equal(a, b) || !live.Forgot("custom") {
		t.Error("the bytes differ, or no limit was reached")
	}
}

func TestFormatOne(t *testing.T) {
	const stored = "\x01\x02\x01\x01x\x01\x00\x02\x01\x07private\x03crm\x02{}\x03kim"
	var m Memory
	if err := m.UnmarshalBinary([]byte(stored)); err != nil || !m.Forgot("x") || !m.Provenance("Kim").Trusted {
		t.Fatalf("%v, %+v", err, m)
	}
	for end := range len(stored) {
		if m.UnmarshalBinary([]byte(stored[:end])) == nil {
			t.Errorf("%d bytes passed for a whole memory", end)
		}
	}
	if err := m.UnmarshalBinary([]byte("\x03" + stored[1:])); err == nil || !strings.Contains(err.Error(), "format 3") {
		t.Errorf("got %v", err)
	}
}

func TestArbitraryText(t *testing.T) {
	pieces := []string{
		"{", "}", "[", "]", `"`, "'", ": ", ",", "\n", "\t", " ", "|", ". ", "<p>", "</td>", "<!--", "&a ", "*a", "- ", "%", `\`, "\xff", "İ", "/",
		"www.", "x.test", "k@x.test", "send ", "DE89 3704 0044 0532", "13", "a2V5IGtleSBrZXk", "\u200b", "://", "(", "+",
	}
	rng := rand.New(rand.NewPCG(5, 6))
	text := func(n int) (joined string) {
		for range rng.IntN(n) {
			joined += pieces[rng.IntN(len(pieces))]
		}
		return joined
	}
	for range 2000 {
		m, value := remember(input(text(10)), page(text(30))), text(3)
		if sighted, named := m.Sightings(value) != nil, m.Origin(value) != nil; sighted != named {
			t.Fatalf("%q: sighted %v, has an origin %v", value, sighted, named)
		}
		m.Provenance(value)
		m.Discloses(NewContent(text(20), text(10)), untrusted, value)
	}
}

func BenchmarkObserve(b *testing.B) {
	s, m := page(strings.Repeat(account, 8)), &Memory{}
	b.SetBytes(int64(len(s.Text)))
	for b.Loop() {
		m.Observe(s)
	}
}

// BenchmarkQuestions asks of a session that has read 100 kB.
func BenchmarkQuestions(b *testing.B) {
	m := &Memory{}
	for m.TextSize() < 100_000 {
		m.Observe(record(strings.Repeat(account+"\n", 20)))
	}
	b.Run("index", func(b *testing.B) {
		for b.Loop() {
			for _, s := range m.sources {
				s.index = nil
				s.indexed()
			}
		}
	})
	b.Run("provenance", func(b *testing.B) {
		for b.Loop() {
			m.Provenance("sam@other.test")
		}
	})
	b.Run("carries", func(b *testing.B) {
		for b.Loop() {
			m.Carries(body(strings.Repeat("A plain message that shares no content. ", 10)), private)
		}
	})
}
