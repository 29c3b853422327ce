package bus_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"github.com/cepd/cepd/internal/access/dial"
	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/log/bus"
	"github.com/cepd/cepd/schemas"
)

func wantError(t *testing.T, err error, cause string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), cause) {
		t.Errorf("got error %v, want one that says %q", err, cause)
	}
}

func TestServerPicksTheBucketThatTheEngineExpects(t *testing.T) {
	for _, key := range []core.PartitionKey{core.BySession, core.ByAgent} {
		r := newRig(t)
		check(t, r.tryOpen(bus.Flags{}, bus.Layout{Buckets: 7, Key: key}))
		conn, used := r.client(""), map[int]bool{}
		for i := range 60 {
			agent, session := fmt.Sprintf("agent.%d é", i%20), fmt.Sprintf("run/%d", i)
			got := r.record(r.send(conn, agent, session, "{}"))
			if want := core.Bucket(key, 7, agent, session); got.Bucket != want || got.Agent != agent {
				t.Errorf("by %s, %q %q was stored as %q in bucket %d, want %d", key, agent, session, got.Agent, got.Bucket, want)
			}
			used[got.Bucket] = true
		}
		if subjects := must(r.streams.Log.Info(deadline(t))).State.NumSubjects; len(used) < 4 || key == core.ByAgent && subjects != 20 {
			t.Errorf("by %s: %d buckets and %d subjects", key, len(used), subjects)
		}
	}
}

func TestEachLaneReadsItsOwnRecordsAndTheSharedOnes(t *testing.T) {
	r := newRig(t)
	check(t, r.tryOpen(bus.Flags{}, bus.Layout{Buckets: 12}))
	for _, subject := range []string{bus.ConfigControl, bus.GlobalControl, bus.WideControl, bus.BucketControl(1), bus.BucketControl(10)} {
		must(r.JS.Publish(deadline(t), subject, nil))
	}
	event := r.send(r.client(""), "a", "s", "{}")
	want := map[string][]uint64{"0": {1, 2, 5}, "1": {1, 2, 4}, "wide": {1, 2, 3}, "whole": {1, 2, 3, 4, 5, 6}}
	owner := fmt.Sprint(bus.PartitionOf(r.record(event).Bucket, 2))
	want[owner] = append(want[owner], event)

	for lane, filters := range map[string][]string{
		"0": r.streams.PartitionFilters(0, 2), "1": r.streams.PartitionFilters(1, 2), "wide": bus.WideFilters(), "whole": r.streams.PartitionFilters(0, 1),
	} {
		consumer := must(r.streams.Log.CreateConsumer(deadline(t), jetstream.ConsumerConfig{FilterSubjects: filters, AckPolicy: jetstream.AckNonePolicy}))
		var got []uint64
		for m := range must(consumer.Fetch(int(consumer.CachedInfo().NumPending), jetstream.FetchMaxWait(patience))).Messages() {
			meta := must(m.Metadata())
			record := bus.Record(m.Subject(), meta.Sequence.Stream, meta.Timestamp, m.Data())
			if got = append(got, record.Position); record.Control != (record.Position != event) {
				t.Errorf("%s gave %+v", m.Subject(), record)
			}
		}
		if !slices.Equal(got, want[lane]) {
			t.Errorf("lane %s read %v, want %v", lane, got, want[lane])
		}
	}
}

func TestStoredLayoutIsAdoptedAndCannotBeRehashed(t *testing.T) {
	r := newRig(t)
	made := bus.Layout{Buckets: 5, Key: core.ByAgent, Replicas: 1, LogBytes: 1 << 20, JournalBytes: 2 << 20}
	check(t, r.tryOpen(bus.Flags{}, made))
	id := r.streams.ID
	r.send(r.client(""), "a", "s", strings.Repeat("x", 5000))
	r.Close()

	check(t, r.tryOpen(bus.Flags{}, bus.Layout{}))
	if r.streams.Layout != made || r.streams.ID != id || id == embedded(t).streams.ID {
		t.Errorf("reopened as %+v, %s; made as %+v, %s", r.streams.Layout, r.streams.ID, made, id)
	}
	for cause, layout := range map[string]bus.Layout{
		"cannot change to 6 by agent":   {Buckets: 6},
		"cannot change to 5 by session": {Key: core.BySession},
		"cannot be lowered":             {LogBytes: 1000},
		"name a cluster":                {Replicas: 3},
		"session or agent":              {Key: "user"},
		"from 1 to 1024":                {Buckets: 5000},
	} {
		_, err := r.Ensure(deadline(t), layout)
		wantError(t, err, cause)
	}
	if grown := must(r.Ensure(deadline(t), bus.Layout{LogBytes: 8 << 20})); grown.Log.CachedInfo().Config.MaxBytes != 8<<20 || r.logLength() != 1 {
		t.Errorf("after growing: %+v", grown.Log.CachedInfo())
	}
}

func TestForeignOrNewerStreamIsLeftAlone(t *testing.T) {
	for version, cause := range map[string]string{"": "cepd did not make it", "2": "upgrade cepd"} {
		r := plainServer(t)
		config := r.streams.Log.CachedInfo().Config
		config.Metadata["cepd.layout"] = version
		must(r.JS.UpdateStream(deadline(t), config))
		_, err := r.Ensure(deadline(t), bus.Layout{})
		wantError(t, err, cause)
	}
}

func TestDaemonsStartingTogetherAgreeOnOneLog(t *testing.T) {
	flags := bus.Flags{Flags: dial.Flags{NATS: startServer(t, "").ClientURL()}}
	ids := make([]string, 4)
	var group errgroup.Group
	for i := range ids {
		r := newRig(t)
		group.Go(func() (err error) {
			if err = r.tryOpen(flags, bus.Layout{LogBytes: 1 << 20}); err == nil {
				ids[i] = r.streams.ID
			}
			return err
		})
	}
	check(t, group.Wait())
	if len(slices.Compact(slices.Clone(ids))) != 1 {
		t.Errorf("log ids %v", ids)
	}
}

func TestFullLogRefusesAndDropsNothing(t *testing.T) {
	r := newRig(t)
	check(t, r.tryOpen(bus.Flags{}, bus.Layout{LogBytes: 10_000}))
	conn := r.client("")
	r.send(conn, "a", "s", strings.Repeat("1", 6000))
	_, err := must(jetstream.New(conn)).Publish(deadline(t), schemas.EventSubject("a", "s"), make([]byte, 6000))
	wantError(t, err, "maximum bytes")
	if r.record(1).Data[0] != '1' {
		t.Error("the first event went")
	}
}

func TestServerWithLittleRoomSaysWhatToDo(t *testing.T) {
	url := startServer(t, "jetstream { max_file_store: 64MB }").ClientURL()
	wantError(t, newRig(t).tryOpen(bus.Flags{Flags: dial.Flags{NATS: url}}, bus.Layout{LogBytes: 1 << 30}), "max_file_store")
}
