package bus

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/cepd/cepd/internal/access/private"
)

const minKeyBytes = 32

// encryptionKey reads the key, and holds it to the one that the data folder was
// encrypted with. Given another key, or none, the server would skip the streams
// that it cannot read, and cepd would start afresh over them.
func encryptionKey(keyFile, dataDir string) (string, error) {
	checkFile := filepath.Join(dataDir, "nats.keycheck")
	stored, err := os.ReadFile(checkFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	if keyFile == "" {
		if stored != nil {
			return "", fmt.Errorf("%s is encrypted: name its key with --encryption-key-file", dataDir)
		}
		return "", nil
	}
	key, err := os.ReadFile(keyFile)
	if err != nil {
		return "", err
	}
	key = bytes.TrimSpace(bytes.TrimPrefix(key, []byte("\uFEFF")))
	if len(key) < minKeyBytes {
		return "", fmt.Errorf("the key in %s must have at least %d bytes: make one with 'openssl rand -hex 32'", keyFile, minKeyBytes)
	}
	check := fmt.Appendf(nil, "v1 %x\n", sha256.Sum256(append([]byte("cepd key check\x00"), key...)))
	if stored == nil {
		return string(key), private.WriteFile(checkFile, check)
	}
	if !bytes.Equal(stored, check) {
		return "", fmt.Errorf("%s was encrypted with another key than the one in %s", dataDir, keyFile)
	}
	return string(key), nil
}
