package laptop

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"

	"github.com/cepd/cepd/internal/agent/hook"
)

// CodexHook is a hook as Codex's app server lists it.
type CodexHook struct {
	Key, Command, CurrentHash, TrustStatus string
}

// CodexHooks starts cmd, which must be `codex app-server`, and asks for the hooks that apply in a folder.
func CodexHooks(cmd *exec.Cmd, folder string) ([]CodexHook, error) {
	requests, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	answers, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	defer func() { _, _ = requests.Close(), cmd.Wait() }()

	type object = map[string]any
	for _, request := range []object{
		{"id": 0, "method": "initialize", "params": object{"clientInfo": object{"name": "cepd", "version": "1"}}},
		{"method": "initialized"},
		{"id": 1, "method": "hooks/list", "params": object{"cwds": []string{folder}}},
	} {
		if err := json.NewEncoder(requests).Encode(request); err != nil {
			return nil, err
		}
	}
	for decoder := json.NewDecoder(answers); ; {
		var answer struct {
			ID     int
			Result struct{ Data []struct{ Hooks []CodexHook } }
			Error  struct{ Message string }
		}
		switch err := decoder.Decode(&answer); {
		case err != nil:
			return nil, err
		case answer.ID == 1 && len(answer.Result.Data) == 0:
			return nil, errors.New("hooks/list: " + answer.Error.Message)
		case answer.ID == 1:
			return answer.Result.Data[0].Hooks, nil
		}
	}
}

// codexTrust says whether trust is why Codex skips the hooks. Giving it is left to the person.
func codexTrust(ctx context.Context, host *hook.Host, folder string) string {
	hooks, err := CodexHooks(exec.CommandContext(ctx, host.Program, "app-server"), folder)
	if err != nil {
		return fmt.Sprintf("Or it may not trust the hooks (%v): run /hooks in Codex.", err)
	}
	for _, h := range hooks {
		switch {
		case !host.IsOwnCommand(h.Command):
		case h.TrustStatus == "modified":
			return "The cause here: its trust in the hooks lapsed when their command changed. Run /hooks in Codex, and trust them again."
		case h.TrustStatus == "untrusted":
			return "The cause here: it has not been told to trust the hooks. Run /hooks in Codex, and trust them."
		}
	}
	return "Trust is not the cause."
}
