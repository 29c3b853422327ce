package bus

import (
	"log/slog"
	"testing"
	"time"
)

func TestSyncAlwaysReachesJetStream(t *testing.T) {
	for _, always := range []bool{false, true} {
		e, err := startEmbedded(Flags{SyncAlways: always}, t.TempDir(), false, nil, slog.New(slog.DiscardHandler))
		if err != nil {
			t.Fatal(err)
		}
		if config := e.server.Load().JetStreamConfig(); config.SyncAlways != always || config.SyncInterval != 10*time.Second {
			t.Errorf("with SyncAlways %v, JetStream has %+v", always, config)
		}
		e.close()
	}
}
