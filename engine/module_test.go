package engine_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const module = "github.com/cepd/cepd"

func runGo(t *testing.T, dir string, args ...string) string {
	t.Helper()
	var complaints strings.Builder
	command := exec.CommandContext(t.Context(), "go", args...)
	command.Dir, command.Stderr = dir, &complaints
	command.Env = append(os.Environ(), "GOWORK=off")
	output, err := command.Output()
	if err != nil {
		t.Fatalf("go %q: %v\n%s", args, err, &complaints)
	}
	return string(output)
}

func TestNoServerOrDatabaseIsLinked(t *testing.T) {
	linked := runGo(t, "..", "list", "-deps", "./engine", "./patterntest")
	if !strings.Contains(linked, module+"/internal/core\n") {
		t.Fatalf("the core is missing from:\n%s", linked)
	}
	if found := regexp.MustCompile(`(?im)^.*(nats-io|clickhouse).*$`).FindAllString(linked, -1); found != nil {
		t.Errorf("linked: %q", found)
	}
}

func TestTheManualsProgramDeniesACheckFromAnotherModule(t *testing.T) {
	root, dir := must(filepath.Abs("..")), t.TempDir()
	read := func(name string) string { return string(must(os.ReadFile(filepath.Join(root, name)))) }
	program := regexp.MustCompile("(?s)```go\n(package main\n.*?)```").FindStringSubmatch(read("docs/embedding.md"))[1]
	if lines := strings.Count(program, "\n"); lines > 20 {
		t.Errorf("the program has %d lines", lines)
	}
	// With this module's requirements, the build needs nothing that is not downloaded already.
	for name, text := range map[string]string{"main.go": program, "go.mod": read("go.mod"), "go.sum": read("go.sum")} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	runGo(t, dir, "mod", "edit", "-module=example.com/host", "-require="+module+"@v0.0.0", "-replace="+module+"="+root)
	if output := runGo(t, dir, "run", "."); !strings.HasPrefix(output, "deny ") || !strings.HasSuffix(output, " <nil>\n") {
		t.Errorf("the program printed %q", output)
	}
}
