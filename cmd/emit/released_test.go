package main

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/schemas"
)

// buildReleased builds the first release's emit, with its own dependencies. Its source was kept by
//
//	git archive --format=tar.gz -9 -o cmd/emit/testdata/v1.tar.gz c6c3471 go.mod go.sum cmd/emit schemas \
//	  internal/{bus/dial,codec,event,eventjson,lines,table,emit,loadgen} ':!*_test.go'
func buildReleased(t *testing.T) string {
	dir := t.TempDir()
	for _, command := range [][]string{
		{"tar", "-xzf", "testdata/v1.tar.gz", "-C", dir},
		{"go", "build", "-C", dir, "-buildvcs=false", "-ldflags=-w", "-o", "emit", "./cmd/emit"},
	} {
		if output, err := exec.Command(command[0], command[1:]...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %v\n%s", command, err, output)
		}
	}
	return filepath.Join(dir, "emit")
}

func TestTheFirstReleasesEmitWorksWithThisDaemon(t *testing.T) {
	released := buildReleased(t)
	d := cepdtest.Start(t, cepdtest.Options{Patterns: leakPattern})
	token := d.AgentToken("a.b")
	emit := func(session string, args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), released, append(args, "--agent", "a.b", "--session", session)...)
		cmd.Env = append(d.Env(), "CEPD_TOKEN="+token)
		return cmd
	}
	check := func(status int, action schemas.Action) {
		t.Helper()
		result := cepdtest.Run(t, emit("s 1", "--tool", "mail", "--label", "external", "--check"))
		if got := outcomes(t, result.Stdout); result.Status != status || len(got) != 1 || got[0].Action != action {
			t.Errorf("want %s, got %+v", action, result)
		}
	}
	check(0, schemas.Allow)
	wantResult(t, cepdtest.Run(t, emit("s 1", "--kind", "tool_result", "--tool", "crm", "--label", "private")), 0)
	check(statusRefused, schemas.Terminate)

	follower := emit("s 2", "--follow", "--wait", "0")
	var printed cepdtest.Output
	follower.Stdout = &printed
	follower.Stdin = strings.NewReader(`{"kind":"tool_result","tool":"crm","labels":["private"]}
{"kind":"tool_call","tool":"mail","labels":["external"]}`)
	if err := follower.Start(); err != nil {
		t.Fatal(err)
	}
	cepdtest.Eventually(t, "a command is printed", func() bool { return strings.HasSuffix(printed.String(), "\n") })
	_ = follower.Process.Kill()
	_ = follower.Wait()
	if got := outcomes(t, printed.String())[0]; got.Type != schemas.TypeCommand || got.Action != schemas.Terminate || got.Session != "s 2" {
		t.Errorf("printed %+v", got)
	}
}
