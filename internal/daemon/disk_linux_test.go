package daemon_test

import (
	"net/http"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/cepd/cepd/internal/daemon"
	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/internal/testkit/daemontest"
)

// A limit on the size of its files makes the daemon's writes fail as on a full disk, and needs no privileges.
func TestTheDaemonOutlastsAFullDisk(t *testing.T) {
	t.Parallel()
	d := cepdtest.Start(t, cepdtest.Options{Patterns: guard})
	remember(t, d.HTTP, "")
	_, body := daemontest.Request(t, http.MethodGet, d.HTTP+"/readyz", "")
	id := strings.Split(decode[daemon.Status](t, body).Daemon, "-")
	pid, err := strconv.Atoi(id[len(id)-2])
	must(t, err)

	var before unix.Rlimit
	must(t, unix.Prlimit(pid, unix.RLIMIT_FSIZE, nil, &before))
	must(t, unix.Prlimit(pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 1, Max: before.Max}, nil))
	if status, body := daemontest.Request(t, http.MethodPost, d.HTTP+"/v1/events", call("s", "x")); status != http.StatusServiceUnavailable {
		t.Fatalf("an event on a full disk: %d %s", status, body)
	}
	eventually(t, "the daemon says why it is not ready", func() bool {
		status, body := daemontest.Request(t, http.MethodGet, d.HTTP+"/readyz", "")
		return status == http.StatusServiceUnavailable && strings.Contains(body, "waiting for room on the disk")
	})

	must(t, unix.Prlimit(pid, unix.RLIMIT_FSIZE, &before, nil))
	eventually(t, "the daemon is ready again", d.Ready)
	wantRemembered(t, d.HTTP, "")
}
