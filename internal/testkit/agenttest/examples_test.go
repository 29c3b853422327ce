package agenttest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cepd/cepd/internal/testkit/cepdtest"
)

func TestTheExamplesRunAsTheirCommentsSay(t *testing.T) {
	t.Parallel()
	d := cepdtest.Start(t, cepdtest.Options{Sources: []string{filepath.Join(cepdtest.Root(), "examples/patterns.yaml")}})
	bin := t.TempDir()
	if err := os.Symlink(cepdtest.Binary(t, "cepd"), filepath.Join(bin, "cepd")); err != nil {
		t.Fatal(err)
	}
	const stopped, layered = "read_customer was followed by", "--role support --layers examples/prompt/layers.yaml --max-chars 450"
	for _, c := range []struct{ command, want, never string }{
		{"go run ./examples/go", stopped, "SENT"},
		{"go run ./examples/mcp", stopped, "SENT"},
		{"examples/hooks/session.sh", stopped, "could not check"},
		{"cepd run --timeout 2m -- examples/run/agent.sh", stopped, "SENT"},
		{"cepd prompt " + layered, "Settle the ticket", "Write warmly"},
		{"cepd prompt --patterns examples/patterns.yaml " + layered, "Never promise a refund", "Write warmly"},
		{"cepd replay --patterns examples/patterns.yaml examples/transcripts/chats.jsonl", stopped, "warning"},
	} {
		t.Run(c.command, func(t *testing.T) {
			var said string
			// The Go example keeps the default timeout, which a loaded machine can miss.
			cepdtest.Eventually(t, "a run with verdicts", func() bool {
				cmd := exec.CommandContext(t.Context(), "sh", "-c", c.command)
				cmd.Dir = cepdtest.Root()
				cmd.Env = append(d.Command("cepd").Env, "PATH="+bin+":"+os.Getenv("PATH"), "CEPD_CHECK_TIMEOUT=90s", "CEPD_STATE="+t.TempDir())
				result := cepdtest.Run(t, cmd)
				said = result.Stdout + result.Stderr
				return !strings.Contains(said, "no verdict in time")
			})
			if !strings.Contains(said, c.want) || strings.Contains(said, c.never) {
				t.Error(said)
			}
		})
	}
}
