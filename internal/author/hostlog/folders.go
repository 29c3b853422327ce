package hostlog

import (
	"cmp"
	"os"
	"path/filepath"
)

// Names lists the hosts.
func Names() []string { return []string{ClaudeCode, Codex, Gemini} }

// FolderName is what a host calls its folder, in the home folder and in a project.
func FolderName(host string) string {
	return map[string]string{ClaudeCode: ".claude", Codex: ".codex", Gemini: ".gemini"}[host]
}

// Folder returns where a host keeps the user's settings and logs.
func Folder(host string) (string, error) {
	moved := map[string]string{ClaudeCode: os.Getenv("CLAUDE_CONFIG_DIR"), Codex: os.Getenv("CODEX_HOME")}[host]
	if home := os.Getenv("GEMINI_CLI_HOME"); host == Gemini && home != "" {
		moved = filepath.Join(home, FolderName(host))
	}
	home, err := os.UserHomeDir()
	if moved != "" {
		err = nil
	}
	return cmp.Or(moved, filepath.Join(home, FolderName(host))), err
}
