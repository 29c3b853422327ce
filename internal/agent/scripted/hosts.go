package scripted

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cepd/cepd/internal/agent/hook"
	"github.com/cepd/cepd/internal/author/hostlog"
)

// Shell is the step in which a host runs a command.
func Shell(host, command string) Step {
	switch host {
	case hostlog.Codex:
		return Step{Tool: "exec_command", Args: object{"cmd": command}}
	case hostlog.Gemini:
		return Step{Tool: "run_shell_command", Args: object{"command": command}}
	}
	return Step{Tool: "Bash", Args: object{"command": command}}
}

// These variables could lead a host to a real model, or hand the scripted one a real key.
var modelVariables = []string{"ANTHROPIC_", "CLAUDE_CODE_USE_", "CLAUDE_CODE_OAUTH_", "GOOGLE_", "GEMINI_API_"}

// Command prepares a headless run of a host in an empty folder, with the model at url. The user's other settings apply.
func Command(ctx context.Context, host *hook.Host, url, folder, prompt string, environment []string) (*exec.Cmd, error) {
	const key = "not-a-key"
	var args, variables []string
	switch host.Name {
	case hostlog.ClaudeCode:
		// As settings, these also win over the "env" of the user's.
		settings := asJSON(object{"env": object{
			"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": key, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
		}})
		args = []string{"-p", prompt, "--settings", settings, "--allowedTools", "Bash"}
		variables = []string{"ANTHROPIC_BASE_URL=" + url, "ANTHROPIC_API_KEY=" + key, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1"}
	case hostlog.Codex:
		// Its newest models get their tools in another form.
		provider := fmt.Sprintf(`model_providers.cepd={name="cepd", base_url=%q, wire_api="responses"}`, url+"/v1")
		args = []string{"exec", "--skip-git-repo-check", "-s", "workspace-write", "-c", "model_provider=cepd", "-c", provider, "-m", "gpt-5.5", prompt}
	case hostlog.Gemini:
		settings := filepath.Join(folder, hostlog.FolderName(host.Name), "settings.json")
		if err := os.MkdirAll(filepath.Dir(settings), 0o700); err != nil {
			return nil, err
		}
		if err := os.WriteFile(settings, []byte(`{"security": {"auth": {"selectedType": "gemini-api-key"}}}`), 0o600); err != nil {
			return nil, err
		}
		args = []string{"--approval-mode", "yolo", "-m", "gemini-2.5-flash", "-p", prompt}
		variables = []string{"GOOGLE_GEMINI_BASE_URL=" + url, "GEMINI_API_KEY=" + key, "GEMINI_CLI_TRUST_WORKSPACE=true"}
	}
	cmd := exec.CommandContext(ctx, host.Program, args...)
	cmd.Dir, cmd.WaitDelay = folder, time.Second
	cmd.Env = append(slices.DeleteFunc(slices.Clone(environment), func(variable string) bool {
		return slices.ContainsFunc(modelVariables, func(prefix string) bool { return strings.HasPrefix(variable, prefix) })
	}), variables...)
	return cmd, cmd.Err
}
