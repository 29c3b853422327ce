package patterns

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
)

const (
	bundleVersion = 1
	// maxBundleBytes lets a bundle, in base64, fit one record of the log.
	maxBundleBytes   = 700_000
	maxUnpackedBytes = 64 << 20
)

type bundle struct {
	Version int      `json:"v"`
	Sources []Source `json:"sources"`
}

// Bundle returns the sources, the builtin ones too, in a compact form for the log.
func (s *Set) Bundle() []byte { return s.bundle }

func (s *Set) pack() error {
	text, err := json.Marshal(bundle{bundleVersion, s.sources})
	if err != nil {
		return err
	}
	sum := sha256.Sum256(text)
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write(text) // writing to memory cannot fail
	_ = writer.Close()
	if packed.Len() > maxBundleBytes || len(text) > maxUnpackedBytes {
		return fmt.Errorf("the pattern files are too large together: %d bytes compressed, over the limit of %d", packed.Len(), maxBundleBytes)
	}
	s.bundle, s.hash = packed.Bytes(), hex.EncodeToString(sum[:8])
	return nil
}

// Unbundle compiles what Bundle gave.
func Unbundle(packed []byte) (*Set, error) {
	var unpacked bundle
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	if err == nil {
		err = json.NewDecoder(io.LimitReader(reader, maxUnpackedBytes)).Decode(&unpacked)
	}
	if err != nil {
		return nil, fmt.Errorf("the recorded patterns are damaged: %w", err)
	}
	if unpacked.Version != bundleVersion {
		return nil, fmt.Errorf("the recorded patterns have format version %d; this cepd reads version %d", unpacked.Version, bundleVersion)
	}
	return Compile(unpacked.Sources...)
}
