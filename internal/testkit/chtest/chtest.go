// Package chtest gives tests a real ClickHouse.
package chtest

import (
	"log/slog"
	"testing"

	"github.com/cepd/cepd/internal/archive/localch"
)

// Main is the TestMain of a package whose tests start ClickHouse in their own process.
func Main(m *testing.M) {
	localch.BecomeEngineIfAsked()
	m.Run()
}

// Install installs the local ClickHouse if it is missing, or fails the test.
func Install(t testing.TB) {
	t.Helper()
	if _, err := localch.Install(t.Context(), localch.InstallOptions{}); err != nil {
		t.Fatalf("install ClickHouse: %v", err)
	}
}

// Start runs an empty ClickHouse until the test ends.
func Start(t testing.TB) *localch.Server {
	t.Helper()
	return StartIn(t, t.TempDir())
}

// StartIn runs the ClickHouse of a data folder until it is closed or the test ends.
func StartIn(t testing.TB, dataDir string) *localch.Server {
	t.Helper()
	Install(t)
	server, err := localch.Start(t.Context(), dataDir, slog.New(slog.NewTextHandler(t.Output(), nil)))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := server.Close(); err != nil {
			t.Error(err)
		}
	})
	return server
}
