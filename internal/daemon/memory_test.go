package daemon_test

import (
	"strings"
	"testing"

	"github.com/cepd/cepd/internal/log/store"
	"github.com/cepd/cepd/internal/testkit/daemontest"
)

func TestTheLimitsOnStateFitTheMemory(t *testing.T) {
	t.Parallel()
	const MiB = 1 << 20
	for flags, want := range map[string][2]int64{
		"--memory=2GiB":                          {384 * MiB, 96 * MiB},
		"--memory=2GiB --partitions=3":           {96 * MiB, 24 * MiB},
		"--memory=64GiB":                         {2048 * MiB, 512 * MiB},
		"--memory=2GiB --max-agent-bytes=200MiB": {384 * MiB, 200 * MiB},
		"--memory=2GiB --max-total-bytes=3GiB":   {3072 * MiB, 512 * MiB},
	} {
		d := start(t, guard, strings.Fields(flags)...)
		record, err := d.Store.ConfigAt(t.Context(), 1<<32)
		must(t, err)
		config, err := store.DecodeConfig(record)
		must(t, err)
		if got := [2]int64{config.Limits.TotalBytes, config.Limits.AgentBytes}; got != want {
			t.Errorf("%s: got %v, want %v", flags, got, want)
		}
	}
	if _, err := daemontest.Open(t, "--memory=100MiB"); err == nil || !strings.Contains(err.Error(), "at least 640 MiB") {
		t.Errorf("too little memory: %v", err)
	}
}
