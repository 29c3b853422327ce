package agenttest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/schemas"
)

// supervised prepares a shell script to run under cepd, in the test's session and a folder of its own.
func supervised(t *testing.T, d Daemon, script string, flags ...string) *exec.Cmd {
	args := append([]string{"run", "--nats", d.NATS, "--agent", "worker", "--session", t.Name(), patient}, flags...)
	return cepdtest.Command(t, "cepd", append(args, "--", "sh", "-c", script)...)
}

func start(t *testing.T, cmd *exec.Cmd, until string) *cepdtest.Output {
	t.Helper()
	var out cepdtest.Output
	cmd.Stdout, cmd.Stderr = &out, &out
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	cepdtest.Eventually(t, until, func() bool { return strings.Contains(out.String(), until) })
	return &out
}

func TestRun(t *testing.T) {
	t.Parallel()
	d := Start(t)

	t.Run("a private read and then a send is stopped before the send runs", func(t *testing.T) {
		if result := cepdtest.Run(t, supervised(t, d, "echo Ada", "--tool", "crm_read")); result != (cepdtest.Result{Stdout: "Ada\n"}) {
			t.Fatalf("%+v", result)
		}
		send := supervised(t, d, "touch sent", "--tool", "send_email")
		if result := cepdtest.Run(t, send); result.Status != 125 || !strings.Contains(result.Stderr, "crm_read was followed") || exists(filepath.Join(send.Dir, "sent")) {
			t.Errorf("%+v", result)
		}
		if result := cepdtest.Run(t, supervised(t, d, "echo started")); result.Status != 125 || result.Stdout != "" {
			t.Errorf("in quarantine: %+v", result)
		}
		d.Await(t.Name(), func(e schemas.Event) bool { return e.Kind == schemas.KindToolResult && e.Text == "Ada\n" })
	})
	t.Run("a terminate ends an agent that ignores it, and all that it started", func(t *testing.T) {
		cmd := supervised(t, d, `trap "" TERM INT HUP
			sleep 600 & echo $! > pids
			(setsid sleep 600 & echo $! >> pids)
			echo $$ >> pids; echo "ready $CEPD_AGENT $CEPD_SESSION"; sleep 600; touch sent`)
		out := start(t, cmd, "ready worker "+t.Name())
		d.Order(core.Control{Type: core.Terminate, Agent: "worker", Session: t.Name(), Reason: "enough"})
		_ = cmd.Wait()
		pids, _ := os.ReadFile(filepath.Join(cmd.Dir, "pids"))
		if cmd.ProcessState.ExitCode() != 125 || !strings.Contains(out.String(), "enough") || len(strings.Fields(string(pids))) != 3 {
			t.Errorf("%v, %s, %s", cmd.ProcessState, out, pids)
		}
		for pid := range strings.FieldsSeq(string(pids)) {
			if exists("/proc/" + pid) {
				t.Errorf("process %s lives on", pid)
			}
		}
		d.Await(t.Name(), func(e schemas.Event) bool { return e.Kind == schemas.KindAck })
	})
	t.Run("input, output, folder and status pass through", func(t *testing.T) {
		dir := t.TempDir()
		cmd := supervised(t, d, "cat; pwd; exit 7", "--dir", dir)
		cmd.Stdin = strings.NewReader("in\n")
		if result := cepdtest.Run(t, cmd); result.Status != 7 || result.Stdout != "in\n"+dir+"\n" {
			t.Errorf("%+v", result)
		}
		if result := cepdtest.Run(t, d.Command("cepd", "run", patient, "--", "./missing")); result.Status != 127 {
			t.Errorf("%+v", result)
		}
		if result := cepdtest.Run(t, d.Command("cepd", "run", patient, "--tool", "sh", "--", "echo", "loud")); result.Stdout != "quiet\n" {
			t.Errorf("a modified command: %+v", result)
		}
	})
	t.Run("a signal is passed on", func(t *testing.T) {
		cmd := supervised(t, d, `trap "exit 9" TERM; echo ready; sleep 600 & wait`)
		start(t, cmd, "ready")
		if _ = cmd.Process.Signal(syscall.SIGTERM); cmd.Wait() == nil || cmd.ProcessState.ExitCode() != 9 {
			t.Error(cmd.ProcessState)
		}
	})
	t.Run("an interactive command gets the terminal", func(t *testing.T) {
		cmd := supervised(t, d, `read name; exit "$name"`)
		terminal, err := pty.Start(cmd)
		if err != nil {
			t.Fatal(err)
		}
		defer terminal.Close()
		fmt.Fprintln(terminal, "5")
		if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 5 {
			t.Error(cmd.ProcessState)
		}
	})
	t.Run("secrets leave the environment", func(t *testing.T) {
		cmd := supervised(t, d, "env", "--keep-env", "MODEL_*")
		gone := []string{"GH_TOKEN=x", "PGPASSWORD=x", "apiKey=x", "AWS_SECRET_ACCESS_KEY=x", "SSH_AUTH_SOCK=x", "DATABASE=postgres://app:s3cr3tPw9@db/app"}
		kept := []string{"MODEL_API_KEY=x", "KEYBOARD=x", "TOKENIZERS_PARALLELISM=x", "GIT_AUTHOR_NAME=x", "SITE=https://example.com", "PATH=" + os.Getenv("PATH")}
		cmd.Env = append(gone, kept...)
		result := cepdtest.Run(t, cmd)
		for i, variable := range cmd.Env {
			if strings.Contains(result.Stdout, variable+"\n") == (i < len(gone)) {
				t.Errorf("%s: %+v", variable, result)
			}
		}
	})
	// Each of these children stays under the limit that they pass together.
	const holdMemory = `(x=$(head -c 8000000 /dev/zero | tr '\0' x); sleep 600; echo $x) &`
	for _, c := range []struct{ flag, script, want string }{
		{"--timeout=100ms", "sleep 600", "time limit"},
		{"--max-cpu=200ms", `while :; do sh -c 'i=0; while [ $i -lt 9999 ]; do i=$((i+1)); done'; done`, "CPU limit"},
		{"--max-memory=40MB", strings.Repeat(holdMemory, 6) + "wait", "memory limit"},
		{"--max-output=1kB", "yes", "output limit"},
		{"--max-output=1kB", "head -c 1001 /dev/zero", "output limit"},
	} {
		t.Run(c.want, func(t *testing.T) {
			result := cepdtest.Run(t, supervised(t, d, c.script, c.flag))
			if result.Status != 124 || !strings.Contains(result.Stderr, c.want) || (c.want == "output limit") != (len(result.Stdout) == 1000) {
				t.Errorf("%+v", result)
			}
		})
	}
	t.Run("one process cannot take more memory at once", func(t *testing.T) {
		if result := cepdtest.Run(t, supervised(t, d, "dd if=/dev/zero of=/dev/null bs=200M count=1", "--max-memory=40MB")); result.Status == 0 {
			t.Errorf("%+v", result)
		}
	})
}

func TestRunIsolates(t *testing.T) {
	t.Parallel()
	d := Start(t)
	hidden, readable := cepdtest.WriteFile(t, "hidden", "x"), cepdtest.WriteFile(t, "readable", "x")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	script := fmt.Sprintf(`cat %s >/dev/null && echo hidden; cat %[2]s >/dev/null && echo read; (echo y >> %[2]s) && echo wrote
		touch own && echo own; bash -c ': </dev/tcp/127.0.0.1/%d' && echo network; true`, hidden, readable, listener.Addr().(*net.TCPAddr).Port)
	for want, flags := range map[string][]string{
		"hidden read wrote own network": nil,
		"hidden read wrote own":         {"--isolate", "network"},
		"read own network":              {"--isolate", "files", "--read", readable},
		"read wrote own":                {"--isolate", "files,network", "--write", readable, "--max-memory=1GB"},
	} {
		if result := cepdtest.Run(t, supervised(t, d, script, flags...)); strings.Join(strings.Fields(result.Stdout), " ") != want {
			t.Errorf("%v: %+v", flags, result)
		}
	}

	cmd := d.Command("cepd", "run", "--isolate", "network", "--", "/bin/sh", "-c", "echo ran")
	cmd.Env = append(cmd.Env, "PATH="+t.TempDir())
	if result := cepdtest.Run(t, cmd); result.Status != 125 || result.Stdout != "" || !strings.Contains(result.Stderr, "bubblewrap") {
		t.Errorf("without bubblewrap: %+v", result)
	}
}

func TestRunRefusesWhileTheDaemonIsAway(t *testing.T) {
	t.Parallel()
	result := cepdtest.Run(t, cepdtest.Command(t, "cepd", "run", "--nats", Absent(t, false), "--", "echo", "ran"))
	if result.Status != 125 || result.Stdout != "" || !strings.Contains(result.Stderr, "cannot be reached") {
		t.Errorf("%+v", result)
	}
}
