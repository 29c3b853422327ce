package ledger_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"github.com/cepd/cepd/internal/operator/ledger"
	"github.com/cepd/cepd/internal/testkit/daemontest"
)

var must = daemontest.Must

func connect(t *testing.T) jetstream.JetStream {
	conn, err := nats.Connect(daemontest.StartNATS(t).URL)
	must(t, err)
	t.Cleanup(conn.Close)
	js, err := jetstream.New(conn)
	must(t, err)
	return js
}

func filled(t *testing.T, js jetstream.JetStream, count int) (*ledger.Ledger, []ledger.Entry) {
	l := &ledger.Ledger{JS: js}
	for i := range count {
		must(t, l.Add(t.Context(), ledger.New("operator:a", "test", "x", "broken \xff <text>", i)))
	}
	entries, err := l.Read(t.Context())
	must(t, err)
	return l, entries
}

func TestSeveralWritersMakeOneChain(t *testing.T) {
	js := connect(t)
	var writers errgroup.Group
	for range 4 {
		l := &ledger.Ledger{JS: js}
		writers.Go(func() (err error) {
			for range 10 {
				err = errors.Join(err, l.Append(t.Context(), func(seen []ledger.Entry) (*ledger.Entry, error) {
					return ledger.New("w", "count", "x", "", len(seen)+1), nil
				}))
			}
			return err
		})
	}
	must(t, writers.Wait())
	entries, err := (&ledger.Ledger{JS: js}).Stored(t.Context())
	must(t, err)
	if v := ledger.Verify(entries, ""); !v.OK || v.Entries != 40 {
		t.Fatalf("%+v", v)
	}
	for _, e := range entries {
		if e.Detail != fmt.Sprint(e.Number) {
			t.Errorf("entry %d was decided on a stale ledger: %s", e.Number, e.Detail)
		}
	}
}

func TestTamperingShows(t *testing.T) {
	js := connect(t)
	l, entries := filled(t, js, 4)
	_, other := filled(t, connect(t), 4)
	for want, tamper := range map[string]func([]ledger.Entry) []ledger.Entry{
		"entry 2 was altered":     func(e []ledger.Entry) []ledger.Entry { e[1].Who = "operator:b"; return e },
		"entry 3 stands where":    func(e []ledger.Entry) []ledger.Entry { return slices.Delete(e, 1, 2) },
		"entry 2 was not written": func(e []ledger.Entry) []ledger.Entry { e[1] = other[1]; return e },
		"cut short":               func(e []ledger.Entry) []ledger.Entry { return e[:3] },
	} {
		if v := ledger.Verify(tamper(slices.Clone(entries)), ledger.Head(entries)); v.OK || !strings.Contains(v.Problems[0], want) {
			t.Errorf("want %q, got %+v", want, v)
		}
	}

	stream, err := js.Stream(t.Context(), ledger.Stream)
	must(t, err)
	if stream.Purge(t.Context()) == nil || stream.DeleteMsg(t.Context(), 1) == nil {
		t.Error("the stream let entries go")
	}
	_, err = js.Publish(t.Context(), ledger.Subject, []byte("junk"))
	must(t, err)
	must(t, l.Add(t.Context(), ledger.New("a", "test", "x", "", nil)))
	stored, err := l.Stored(t.Context())
	must(t, err)
	if v := ledger.Verify(stored, ""); len(v.Problems) != 1 || !strings.Contains(v.Problems[0], "entry 5") {
		t.Errorf("after junk: %+v", v)
	}
}

func TestALostStreamIsWrittenAgain(t *testing.T) {
	js := connect(t)
	l, entries := filled(t, js, 3)
	must(t, js.DeleteStream(t.Context(), ledger.Stream))
	must(t, l.Add(t.Context(), ledger.New("a", "test", "x", "", nil)))
	stored, err := l.Stored(t.Context())
	must(t, err)
	if v := ledger.Verify(stored, ledger.Head(entries)); !v.OK || v.Entries != 4 {
		t.Errorf("%+v", v)
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	js := connect(t)
	l, _ := filled(t, js, 1)
	_, err := js.Publish(t.Context(), ledger.Subject, []byte(`{"v":2,"number":2}`))
	must(t, err)
	if _, err := l.Read(t.Context()); !errors.Is(err, ledger.ErrNewer) {
		t.Errorf("got %v", err)
	}
}

// The hash was made with sha256sum, from the recipe in the docs.
func TestAnEntryOfVersion1StillVerifies(t *testing.T) {
	var e ledger.Entry
	must(t, json.Unmarshal([]byte(`{"v":1,"number":1,"time":"2026-01-01T00:00:00Z","who":"operator:é","action":"autonomy","subject":"autonomy",
		"why":"","detail":"{\"level\":2}","previous_hash":"","hash":"4646dadc5113b2b38b1ed3a7dd61d1d3348a1c64bb676fd6a04af039bbb31ab4"}`), &e))
	if !e.Intact() {
		t.Error("the hash is made differently now")
	}
}
