package bus

import (
	"bytes"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/nats-io/nats.go"

	"github.com/cepd/cepd/internal/access/dial"
	"github.com/cepd/cepd/internal/access/private"
)

const accessFileName = "nats-access.json"

// access lets whoever can read the data folder, and so the streams' files, reach
// the streams while the daemon has them open. It is void once the daemon ends.
type access struct {
	URL         string `json:"url"`
	Token       string `json:"token"`
	Certificate []byte `json:"certificate,omitempty"`
}

func (b *Bus) writeAccess() error {
	a := access{URL: b.URL(), Token: b.embedded.token}
	config, err := b.flags.TLS()
	if err != nil {
		return err
	}
	if config != nil {
		a.Certificate = config.Certificates[0].Certificate[0]
	}
	data, err := json.Marshal(a)
	if err != nil {
		return err
	}
	return private.WriteFile(b.accessFile, data)
}

func (b *Bus) readAccess(path string) error {
	var a access
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &a)
	}
	if err != nil {
		return fmt.Errorf("%w, but cannot be reached yet: %w", ErrDataInUse, err)
	}
	b.flags.Flags = dial.Flags{NATS: a.URL, Token: a.Token}
	if a.Certificate != nil {
		b.pinned = []nats.Option{nats.Secure(pin(a.Certificate))}
	}
	return nil
}

// pin trusts exactly one certificate, whose names need not cover the local address.
func pin(certificate []byte) *tls.Config {
	return &tls.Config{
		MinVersion:         tls.VersionTLS12,
		InsecureSkipVerify: true, // VerifyConnection is the stricter check
		VerifyConnection: func(state tls.ConnectionState) error {
			if !bytes.Equal(state.PeerCertificates[0].Raw, certificate) {
				return errors.New("the server's certificate is not the daemon's")
			}
			return nil
		},
	}
}
