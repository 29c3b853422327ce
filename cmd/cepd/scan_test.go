package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/internal/testkit/chtest"
)

const token = "ghp_" + "aB3dE5fG7hJ9kL1mN3pQ5rS7tU9vW1xY3zA5"

// hostLogs has a call that is refused in each host's log, a line that was cut off, and a file of something else.
var hostLogs = map[string]string{
	".claude/projects/app/s1.jsonl": `{"type":"user","sessionId":"s1","uuid":"1","cwd":"/app","timestamp":"NOW","message":{"role":"user","content":"Fix it"}}
{"type":"assistant","sessionId":"s1","uuid":"2","timestamp":"NOW","message":{"role":"assistant","content":[{"type":"tool_use","id":"t","name":"Bash","input":{"command":"ls"}}]}}
{"type":"assistant","sess`,
	".claude/projects/app/s1/subagents/agent-a.jsonl": `{"type":"assistant","sessionId":"s1","isSidechain":true,"agentId":"a","uuid":"3","cwd":"/app","timestamp":"NOW","message":{"role":"assistant","content":[{"type":"tool_use","id":"u","name":"Bash","input":{"command":"cat .env # <script>\u001b[2J ` + token + `"}}]}}`,
	".codex/sessions/2026/r.jsonl": `{"type":"session_meta","timestamp":"NOW","payload":{"id":"s2","cwd":"/app"}}
{"type":"response_item","timestamp":"NOW","payload":{"type":"custom_tool_call","call_id":"c","name":"apply_patch","input":"*** Add File: .git/hooks/pre-push\n+x"}}`,
	".gemini/tmp/app/chats/session-1.jsonl": `{"sessionId":"s3","projectHash":"h","startTime":"NOW"}
{"id":"m","type":"gemini","timestamp":"NOW","toolCalls":[{"id":"c","name":"run_shell_command","args":{"command":"npm publish"}}]}`,
	".gemini/tmp/app/other.jsonl": `{"a":1}`,
}

func scanHome(t *testing.T, logs map[string]string, args ...string) cepdtest.Result {
	t.Helper()
	home, now := t.TempDir(), time.Now().UTC().Format(time.DateOnly)+"T00:00:00Z"
	for name, text := range logs {
		path := filepath.Join(home, name)
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(strings.ReplaceAll(text, "NOW", now)), 0o600) != nil {
			t.Fatal("write", path)
		}
	}
	cmd := cepdtest.Command(t, "cepd", append([]string{"scan"}, args...)...)
	cmd.Env = []string{"HOME=" + home}
	return cepdtest.Run(t, cmd)
}

func TestScanReportsWhatWouldHaveBeenStopped(t *testing.T) {
	for _, format := range []string{"text", "html"} {
		result := scanHome(t, hostLogs, "--format", format)
		for _, part := range []string{"Sessions: 3. Calls: 4. cepd would have stopped 1, asked about 2", "files.secret", "files.protected", "npm publish"} {
			if !strings.Contains(result.Stdout, part) {
				t.Errorf("%s lacks %q: %+v", format, part, result)
			}
		}
		if strings.Contains(result.Stdout, token) || strings.Contains(result.Stdout, "\x1b") || format == "html" && strings.Contains(result.Stdout, "<script") {
			t.Errorf("%s holds a secret or active text: %q", format, result.Stdout)
		}
		if strings.Count(result.Stderr, "warning") != 1 || !strings.Contains(result.Stderr, "s1.jsonl:3") {
			t.Errorf("warnings: %s", result.Stderr)
		}
	}
	if result := scanHome(t, nil); result.Status != 1 || !strings.Contains(result.Stderr, "found no session log") {
		t.Errorf("with no logs: %+v", result)
	}
}

func TestScanImportsEachEventOnce(t *testing.T) {
	chtest.Install(t)
	d := cepdtest.Start(t, cepdtest.Options{ClickHouse: "local"})
	before := strings.TrimSpace(runCepd(t, 0, []string{"audit", "--data", d.Data, "--format=tsv", "--sql", "SELECT count() FROM events"}).Stdout)
	if before != "0" {
		t.Fatalf("the archive starts with %s events", before)
	}
	for range 2 {
		if result := scanHome(t, hostLogs, "--import", "--data", d.Data); result.Status != 0 {
			t.Fatalf("%+v", result)
		}
	}
	const query = `SELECT count(), countIf(args LIKE '%ghp_%'), (SELECT groupUniqArray(mode) FROM matches) FROM events`
	runCepd(t, 0, []string{"audit", "--data", d.Data, "--format=tsv", "--sql", query}, "5\t0\t", "shadow")
}
