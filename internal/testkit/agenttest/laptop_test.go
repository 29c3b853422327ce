package agenttest

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/cepd/cepd/internal/testkit/cepdtest"
)

func TestOneCommandGuardsALaptop(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it stands in for systemd")
	}
	t.Parallel()
	d := StartWith(t, cepdtest.Options{Sources: []string{"builtin"}, Args: []string{"--share-policy"}})
	home, bin := filepath.Join(t.TempDir(), "kim's 100%"), t.TempDir()
	write := func(path, text string) {
		t.Helper()
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil || os.WriteFile(path, []byte(text), 0o700) != nil {
			t.Fatal("write", path)
		}
	}
	read := func(path string) string {
		data, _ := os.ReadFile(filepath.Join(home, path))
		return string(data)
	}
	expect := func(status int, text string, args ...string) {
		t.Helper()
		cmd := cepdtest.Command(t, "cepd", args...)
		cmd.Env = []string{"HOME=" + home, "PATH=" + bin}
		if result := cepdtest.Run(t, cmd); result.Status != status || !strings.Contains(result.Stdout+result.Stderr, text) {
			t.Fatalf("cepd %q should say %q: %+v", args, text, result)
		}
	}
	const unit, settings = ".config/systemd/user/cepd.service", ".gemini/settings.json"
	guard := []string{"guard", "--policy-from", d.HTTP}

	expect(1, "found none of", guard...)
	write(filepath.Join(home, settings), `{"theme": "dark"}`)
	expect(1, "has no hook of cepd's", "doctor")
	write(filepath.Join(bin, "systemctl"), "#!/bin/sh\necho no bus; exit 1")
	expect(1, "no hook was installed", guard...)
	if read(unit) != "" || strings.Contains(read(settings), "hook") {
		t.Error("a service that did not start left something behind")
	}

	write(filepath.Join(bin, "systemctl"), "#!/bin/sh\necho \"$@\" >> \"$HOME/asked\"")
	expect(0, "judge by its last policy", guard...)
	if !strings.Contains(read(unit), `kim's 100%%/.local/share/cepd/cepd-data"`) || !strings.Contains(read("asked"), "enable --now") {
		t.Errorf("%s\n%s", read(unit), read("asked"))
	}
	expect(0, "", "lint", "--patterns=builtin", filepath.Join(home, ".config/cepd/policy"))

	expect(0, "Added", append(guard, "--nats", d.NATS, patient)...)
	expect(0, "its hook works, but the host itself could not be tried", "doctor")
	d.Stop()
	expect(1, "The cepd daemon is away", "doctor")

	expect(0, "Removed", "guard", "--remove")
	if read(unit) != "" || strings.Contains(read(settings), "hook") || !strings.Contains(read(settings), "dark") {
		t.Errorf("%s\n%s", read(unit), read(settings))
	}
}
