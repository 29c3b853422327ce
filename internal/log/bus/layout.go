package bus

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/cepd/cepd/internal/core"
)

// The names of what cepd keeps in JetStream.
const (
	LogStream       = "CEPD_LOG"
	OutputStream    = "CEPD_OUT"
	JournalStream   = "CEPD_JOURNAL"
	TelemetryStream = "CEPD_OTLP"
	StateBucket     = "CEPD_STATE"
	handledBucket   = "CEPD_HANDLED"
	LeaseBucket     = "CEPD_LEASES"
	SnapshotBucket  = "CEPD_SNAPSHOTS"
)

// TelemetrySubject takes the events that came by OTLP, and wait to be put in order.
const TelemetrySubject = "cepd.otlp"

// They are all in one daemon's memory too.
const telemetryBytes = 64 << 20

// SnapshotPrefix begins the subjects of the snapshots' chunks and descriptions.
const SnapshotPrefix = "$O." + SnapshotBucket + "."

// LeaseTTL is how long a lease outlives its last renewal.
const LeaseTTL = 3 * time.Second

const (
	layoutVersion  = "1"
	defaultBuckets = 16
	maxBuckets     = 1024
	defaultBytes   = 4 << 30
	outputBytes    = 512 << 20
	handledBytes   = 64 << 20
	outputAge      = 7 * 24 * time.Hour
	unlimited      = -1

	versionKey  = "cepd.layout"
	identityKey = "cepd.id"
	bucketsKey  = "cepd.buckets"
	keyKey      = "cepd.partition_key"
)

// Layout is the shape of the streams. A zero field means what is stored already,
// or else the default. Buckets and Key are fixed when the log is made.
type Layout struct {
	Buckets      int
	Key          core.PartitionKey
	Replicas     int
	LogBytes     int64
	JournalBytes int64
}

// Streams are what cepd keeps in JetStream.
type Streams struct {
	Layout // as in force

	// ID tells this log from one that was made later under the same name.
	ID        string
	Log       jetstream.Stream
	Outputs   jetstream.Stream
	Journal   jetstream.Stream
	Telemetry jetstream.Stream
	Leases    jetstream.KeyValue // entries expire after LeaseTTL
	State     jetstream.KeyValue // entries stay
	Snapshots jetstream.ObjectStore

	LeaseStream, SnapshotStream jetstream.Stream // behind Leases and Snapshots

	handled jetstream.KeyValue // the commands that agents have dealt with
}

// Ensure creates the streams, or checks the stored ones and brings their sizes,
// replicas and safeguards up to date. Several daemons may call it at once.
func (b *Bus) Ensure(ctx context.Context, want Layout) (*Streams, error) {
	if err := want.validate(); err != nil {
		return nil, err
	}
	// A cluster without a leader does not answer at all, so ask again soon; a slow one needs longer.
	for timeout := 2 * time.Second; ; timeout = min(timeout+time.Second, 30*time.Second) {
		attempt, cancel := context.WithTimeout(ctx, timeout)
		streams, err := b.ensure(attempt, want)
		cancel()
		if err == nil || !transient(err) {
			return streams, explain(err)
		}
		b.log.Warn("waiting for JetStream", "error", err)
		select {
		case <-ctx.Done():
			return nil, err
		case <-time.After(500 * time.Millisecond):
		}
	}
}

func (b *Bus) ensure(ctx context.Context, want Layout) (*Streams, error) {
	s := &Streams{Layout: want}
	var err error
	if s.Log, err = b.ensureStream(ctx, LogStream, s.logConfig); err != nil {
		return nil, err
	}
	if s.Outputs, err = b.ensureStream(ctx, OutputStream, s.outputConfig); err != nil {
		return nil, err
	}
	if s.Journal, err = b.ensureStream(ctx, JournalStream, s.journalConfig); err != nil {
		return nil, err
	}
	telemetry := s.streamConfig(TelemetryStream, "cepd: events from OTLP that wait to be put in order", telemetryBytes)
	telemetry.Subjects = []string{TelemetrySubject}
	if s.Telemetry, err = b.ensureStream(ctx, TelemetryStream, fixed(telemetry)); err != nil {
		return nil, err
	}
	return s, b.ensureBuckets(ctx, s)
}

// ensureStream passes configure the stored configuration, or a zero one.
func (b *Bus) ensureStream(ctx context.Context, name string, configure func(jetstream.StreamConfig) (jetstream.StreamConfig, error)) (jetstream.Stream, error) {
	var stored jetstream.StreamConfig
	write := b.JS.CreateStream
	stream, err := b.JS.Stream(ctx, name)
	if err == nil {
		stored, write = stream.CachedInfo().Config, b.JS.UpdateStream
		if err := checkStored(stream.CachedInfo()); err != nil {
			return nil, err
		}
	} else if !errors.Is(err, jetstream.ErrStreamNotFound) {
		return nil, fmt.Errorf("stream %s: %w", name, err)
	}
	config, err := configure(stored)
	if err != nil {
		return nil, err
	}
	// The server would make room by dropping the oldest, read or not.
	if stream != nil && config.MaxBytes < stored.MaxBytes && uint64(config.MaxBytes) < stream.CachedInfo().State.Bytes {
		return nil, fmt.Errorf("stream %s holds %d bytes, so its limit cannot be lowered to %d", name, stream.CachedInfo().State.Bytes, config.MaxBytes)
	}
	config.Placement, config.Compression = stored.Placement, stored.Compression // the operator's to set
	if stream, err = write(ctx, config); err != nil {
		return nil, fmt.Errorf("stream %s: %w", name, err)
	}
	return stream, nil
}

func checkStored(info *jetstream.StreamInfo) error {
	switch version := info.Config.Metadata[versionKey]; version {
	case layoutVersion:
		return nil
	case "":
		return fmt.Errorf("stream %s exists, but cepd did not make it: give cepd a NATS account of its own", info.Config.Name)
	default:
		return fmt.Errorf("stream %s has layout version %s, and this cepd knows version %s: upgrade cepd", info.Config.Name, version, layoutVersion)
	}
}

func (s *Streams) logConfig(stored jetstream.StreamConfig) (jetstream.StreamConfig, error) {
	buckets, _ := strconv.Atoi(stored.Metadata[bucketsKey])
	key := core.PartitionKey(stored.Metadata[keyKey])
	s.Buckets = cmp.Or(s.Buckets, buckets, defaultBuckets)
	s.Key = cmp.Or(s.Key, key, core.BySession)
	if stored.Name != "" && (s.Buckets != buckets || s.Key != key) {
		return stored, fmt.Errorf("the log was made with %d buckets by %s, and cannot change to %d by %s: leave those flags out, or start a new log", buckets, key, s.Buckets, s.Key)
	}
	s.Replicas = cmp.Or(s.Replicas, stored.Replicas, 1)
	s.LogBytes = cmp.Or(s.LogBytes, stored.MaxBytes, defaultBytes)
	s.ID = cmp.Or(stored.Metadata[identityKey], rand.Text())

	hashed := "1,2"
	if s.Key == core.ByAgent {
		hashed = "1"
	}
	config := s.streamConfig(LogStream, "cepd: events and control records, in the order judged", s.LogBytes)
	config.Subjects = []string{allEvents, logPrefix + "*.control"}
	config.SubjectTransform = &jetstream.SubjectTransformConfig{
		Source:      allEvents,
		Destination: fmt.Sprintf("%s{{partition(%d,%s)}}.agent.{{wildcard(1)}}", logPrefix, s.Buckets, hashed),
	}
	// The shortest there is. The window spans all agents, so one could use up
	// another's Nats-Msg-Id; the engine finds retries by event id instead.
	config.Duplicates = 100 * time.Millisecond
	config.Metadata[identityKey] = s.ID
	config.Metadata[bucketsKey] = strconv.Itoa(s.Buckets)
	config.Metadata[keyKey] = string(s.Key)
	return config, nil
}

// outputConfig lets the oldest go, as the journal holds the archive's copy: a
// full stream must not hold back a terminate.
func (s *Streams) outputConfig(stored jetstream.StreamConfig) (jetstream.StreamConfig, error) {
	config := s.streamConfig(OutputStream, "cepd: outcomes, kept for agents that are away", cmp.Or(stored.MaxBytes, min(s.LogBytes, outputBytes)))
	config.Subjects = []string{outputPrefix + ">"}
	config.RePublish = &jetstream.RePublish{Source: outputPrefix + ">", Destination: "cep.>"}
	config.Discard, config.MaxAge = jetstream.DiscardOld, cmp.Or(stored.MaxAge, outputAge)
	config.Duplicates = min(config.MaxAge, 2*time.Minute)
	return config, nil
}

func (s *Streams) journalConfig(stored jetstream.StreamConfig) (jetstream.StreamConfig, error) {
	s.JournalBytes = cmp.Or(s.JournalBytes, stored.MaxBytes, s.LogBytes)
	config := s.streamConfig(JournalStream, "cepd: what was judged, for the archive", s.JournalBytes)
	config.Subjects = []string{journalPrefix + ">"}
	return config, nil
}

// streamConfig refuses new messages when full, and lets none go but by a purge.
// Rollups, per-message TTLs and schedules stay off: a header would work them.
func (s *Streams) streamConfig(name, description string, maxBytes int64) jetstream.StreamConfig {
	return jetstream.StreamConfig{
		Name: name, Description: description,
		Storage: jetstream.FileStorage, Retention: jetstream.LimitsPolicy, Replicas: s.Replicas,
		MaxBytes: maxBytes, Discard: jetstream.DiscardNew, DenyDelete: true,
		Metadata: map[string]string{versionKey: layoutVersion},
	}
}

func (l Layout) validate() error {
	switch {
	case l.Buckets < 0 || l.Buckets > maxBuckets:
		return fmt.Errorf("the number of buckets must be from 1 to %d, not %d", maxBuckets, l.Buckets)
	case l.Key != "" && l.Key != core.BySession && l.Key != core.ByAgent:
		return fmt.Errorf("the partition key must be session or agent, not %q", l.Key)
	case l.Replicas < 0 || l.Replicas > 5:
		return fmt.Errorf("the number of replicas must be from 1 to 5, not %d", l.Replicas)
	case l.LogBytes < 0 || l.JournalBytes < 0:
		return errors.New("a stream's size limit cannot be negative")
	}
	return nil
}
