package laptop

import (
	"context"
	"errors"
	"fmt"
	"html"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
)

// DaemonAddress is where the service answers HTTP.
const DaemonAddress = "127.0.0.1:8470"

// A guard should not take half of a laptop's memory.
const serviceMemory = "2GiB"

const starterPolicy = `# Your patterns and settings, on top of the builtin pack. The daemon reloads this folder as you save.
lists:
  internal_domains+: []
`

// Service is where the user's daemon keeps its parts.
type Service struct{ File, Policy, Data string }

// manager is a system's way to keep a user's program running.
type manager struct {
	file        string // in the home folder
	text        func(command []string) string
	stop, start func(file string) [][]string
}

var managers = map[string]manager{
	"linux": {
		file: ".config/systemd/user/cepd.service", text: systemdUnit,
		stop: func(string) [][]string {
			return [][]string{{"systemctl", "--user", "disable", "--now", "cepd.service"}}
		},
		start: func(file string) [][]string {
			return [][]string{{"systemctl", "--user", "daemon-reload"}, {"systemctl", "--user", "enable", "--now", file}}
		},
	},
	"darwin": {
		file: "Library/LaunchAgents/cepd.plist", text: launchdJob,
		stop:  func(file string) [][]string { return [][]string{{"launchctl", "bootout", launchdDomain(), file}} },
		start: func(file string) [][]string { return [][]string{{"launchctl", "bootstrap", launchdDomain(), file}} },
	},
}

func launchdDomain() string { return fmt.Sprint("gui/", os.Getuid()) }

func systemdUnit(command []string) string {
	var words []string
	for _, word := range command {
		words = append(words, strconv.Quote(strings.NewReplacer("%", "%%", "$", "$$").Replace(word)))
	}
	return "[Unit]\nDescription=cepd, a guard for AI agents\n\n[Service]\nExecStart=" + strings.Join(words, " ") +
		"\nRestart=always\nRestartSec=2\n\n[Install]\nWantedBy=default.target\n"
}

func launchdJob(command []string) string {
	var words strings.Builder
	for _, word := range command {
		words.WriteString("<string>" + html.EscapeString(word) + "</string>")
	}
	return `<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0"><dict>
<key>Label</key><string>cepd</string>
<key>ProgramArguments</key><array>` + words.String() + `</array>
<key>KeepAlive</key><true/>
</dict></plist>
`
}

// InstallService writes the service for the program at that path, and starts it anew.
func InstallService(ctx context.Context, cepd string) (Service, error) {
	const otherwise = "run `cepd serve --share-policy` yourself, and give --no-service --policy-from " + DaemonAddress
	m, known := managers[runtime.GOOS]
	if !known {
		return Service{}, fmt.Errorf("cepd has no user service for %s: %s", runtime.GOOS, otherwise)
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return Service{}, err
	}
	s := Service{
		File: filepath.Join(home, m.file), Policy: filepath.Join(home, ".config/cepd/policy"), Data: filepath.Join(home, ".local/share/cepd/cepd-data"),
	}
	if _, err := os.Stat(s.Policy); errors.Is(err, fs.ErrNotExist) {
		if err := writeFile(filepath.Join(s.Policy, "policy.yaml"), starterPolicy); err != nil {
			return s, err
		}
	}
	_ = runAll(ctx, m.stop(s.File)) // it fails if there was none
	command := []string{cepd, "serve", "--share-policy", "--memory", serviceMemory, "--data", s.Data, "--patterns", "builtin", "--patterns", s.Policy}
	if err := writeFile(s.File, m.text(command)); err != nil {
		return s, err
	}
	if err := runAll(ctx, m.start(s.File)); err != nil {
		return s, errors.Join(fmt.Errorf("%w; or %s", err, otherwise), os.Remove(s.File))
	}
	return s, nil
}

// RemoveService stops and removes the service, if there is one.
func RemoveService(ctx context.Context) error {
	m, known := managers[runtime.GOOS]
	home, err := os.UserHomeDir()
	if err != nil {
		return err
	}
	file := filepath.Join(home, m.file)
	if _, err := os.Stat(file); !known || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err := runAll(ctx, m.stop(file)); err != nil {
		return err
	}
	return os.Remove(file)
}

func writeFile(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o600)
}

func runAll(ctx context.Context, commands [][]string) error {
	for _, words := range commands {
		if output, err := exec.CommandContext(ctx, words[0], words[1:]...).CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w: %s", strings.Join(words, " "), err, strings.TrimSpace(string(output)))
		}
	}
	return nil
}
