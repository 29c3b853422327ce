package snapshot

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/klauspost/compress/s2"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/cepd/cepd/internal/log/bus"
	"github.com/cepd/cepd/internal/log/store"
)

const chunkBytes = 512 << 10

// Save replaces a lane's older snapshot, which stays until the new one is complete.
func Save(ctx context.Context, s *store.Store, lane string, cursor store.Cursor, state []byte) error {
	described, err := json.Marshal(cursor)
	if err != nil {
		return err
	}
	var packed bytes.Buffer
	packer := s2.NewWriter(&packed, s2.WriterConcurrency(1))
	if err := errors.Join(packer.EncodeBuffer(state), packer.Close()); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, patience(uint64(packed.Len())))
	defer cancel()
	slots, err := Slots(ctx, s, lane)
	if err != nil {
		return err
	}
	older := slots[1]
	if older.Cursor.Through > cursor.Through {
		return fmt.Errorf("another daemon has stored later snapshots of lane %s", lane)
	}
	meta := jetstream.ObjectMeta{Name: older.Name, Metadata: map[string]string{versionKey: version, cursorKey: string(described)}}
	if err := put(ctx, s, meta, packed.Bytes()); err != nil {
		return fmt.Errorf("store snapshot %s: %w", older.Name, err)
	}
	if older.id != "" {
		_ = s.SnapshotStream.Purge(ctx, jetstream.WithPurgeSubject(chunkSubject(older.id))) // or else Sweep does
	}
	return nil
}

// put writes an object, each chunk once the one before is stored. The client
// library's Put waits for none, so a change of leader can leave an object with
// chunks missing or out of order in place of a sound one.
func put(ctx context.Context, s *store.Store, meta jetstream.ObjectMeta, data []byte) error {
	digest := sha256.New()
	object := jetstream.ObjectInfo{ObjectMeta: meta, Bucket: bus.SnapshotBucket, NUID: rand.Text(), Size: uint64(len(data))}
	for chunk := range slices.Chunk(data, min(chunkBytes, int(s.JS.Conn().MaxPayload())/2)) {
		if _, err := s.JS.Publish(ctx, chunkSubject(object.NUID), chunk); err != nil {
			return err
		}
		digest.Write(chunk)
		object.Chunks++
	}
	object.Digest = jetstream.GetObjectDigestValue(digest)
	description, err := json.Marshal(object)
	if err != nil {
		return err
	}
	_, err = s.JS.PublishMsg(ctx, &nats.Msg{
		Subject: bus.SnapshotPrefix + "M." + base64.URLEncoding.EncodeToString([]byte(meta.Name)),
		Header:  nats.Header{jetstream.MsgRollup: {jetstream.MsgRollupSubject}},
		Data:    description,
	})
	return err
}
