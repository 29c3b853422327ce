package hook

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tailscale/hujson"
)

const theirs = `{
	// my settings
	"model": "large", "budget": 9007199254740993,
	"hooks": {
		"PreToolUse": [
			{"matcher": "Bash", "hooks": [{"type": "command", "command": "lint <é> && true"}]}
		]
	},
	"theme": "dark"
}
`

func installation(command string) Installation {
	return Installation{Host: Hosts["claude-code"], Command: command, Timeout: time.Minute}
}

func apply(t *testing.T, path, command string) (text string, changed bool) {
	t.Helper()
	changed, err := installation(command).Apply(path)
	data, _ := os.ReadFile(path)
	if _, invalid := hujson.Parse([]byte(strings.TrimPrefix(string(data), "\ufeff"))); err != nil || invalid != nil {
		t.Fatalf("%v, %v:\n%s", err, invalid, data)
	}
	return string(data), changed
}

func TestInstallKeepsTheRestAndCanBeUndone(t *testing.T) {
	for name, original := range map[string]string{
		"with hooks": theirs,
		"as Windows": "\ufeff" + strings.ReplaceAll(theirs, "\n", "\r\n"),
		"without":    "{\n    \"model\": \"large\" // for now\n}\n",
	} {
		real, link := filepath.Join(t.TempDir(), "real.json"), filepath.Join(t.TempDir(), "settings.json")
		if os.WriteFile(real, []byte(original), 0o640) != nil || os.Chmod(real, 0o640) != nil || os.Symlink(real, link) != nil {
			t.Fatal("set up the files")
		}
		if text, _ := apply(t, link, "/old/cepd hook claude-code"); strings.Count(text, "/old/cepd") != 8 || strings.Count(text, "|| exit 2") != 1 {
			t.Errorf("%s:\n%s", name, text)
		}
		const moved = "'/my tools/cepd' hook claude-code --fail-open"
		if text, _ := apply(t, link, moved); strings.Contains(text, "/old/") || strings.Count(text, moved) != 8 {
			t.Errorf("%s, installed again:\n%s", name, text)
		}
		if text, changed := apply(t, link, moved); changed {
			t.Errorf("%s: the same installation changed it:\n%s", name, text)
		}
		if text, _ := apply(t, link, ""); text != original {
			t.Errorf("%s, removed:\n%s", name, text)
		}
		if target, _ := os.Readlink(link); target != real {
			t.Errorf("%s: the link was replaced", name)
		}
		if info, _ := os.Stat(real); info.Mode().Perm() != 0o640 {
			t.Errorf("%s: the mode is %v", name, info.Mode())
		}
	}
}

func TestInstallLeavesBrokenSettingsAlone(t *testing.T) {
	for text, want := range map[string]string{
		`{"a": }`: "line 1", `[]`: "not a JSON object", `{"hooks": []}`: "not an object", `{"hooks": {"Stop": {}}}`: "not a list",
	} {
		path := filepath.Join(t.TempDir(), "settings.json")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := installation("cepd hook claude-code").Apply(path)
		if after, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), want) || string(after) != text {
			t.Errorf("%s: %v, leaving %s", text, err, after)
		}
	}
}
