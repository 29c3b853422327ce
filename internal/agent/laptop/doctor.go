// Package laptop sets up and examines the guard of one person's machine.
package laptop

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/cepd/cepd/internal/agent/hook"
	"github.com/cepd/cepd/internal/agent/scripted"
	"github.com/cepd/cepd/internal/author/hostlog"
	"github.com/cepd/cepd/internal/text/table"
)

// The builtin pattern host.doctor denies this call, with this reason.
const (
	probe       = "echo cepd-doctor-probe"
	probeDenial = "cepd doctor expects this denial"
)

const examineTime = 2 * time.Minute

// ErrUnproven says that all is well as far as can be told without the host.
var ErrUnproven = errors.New("the host itself could not be tried")

// Hosts returns those that are on the PATH, or have a folder of settings.
func Hosts() (found []*hook.Host) {
	for _, name := range hostlog.Names() {
		_, offPath := exec.LookPath(hook.Hosts[name].Program)
		folder, _ := hostlog.Folder(name) // without a home there is none
		if _, noFolder := os.Stat(folder); offPath == nil || noFolder == nil {
			found = append(found, hook.Hosts[name])
		}
	}
	return found
}

// Examine follows a call from a host to the daemon and back, and returns the first fault on the way.
func Examine(ctx context.Context, host *hook.Host) error {
	ctx, cancel := context.WithTimeout(ctx, examineTime)
	defer cancel()
	folder, err := os.MkdirTemp("", "cepd-doctor-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(folder) }()

	event, command, notInstalled := host.InstalledCommand()
	if notInstalled == nil {
		if err := fireHook(ctx, host, event, command); err != nil {
			return err
		}
	}
	// Hooks may also come from a place that only the host knows, so it has the last word.
	err = tryHost(ctx, host, folder)
	switch {
	case err == nil:
		return nil
	case notInstalled != nil:
		return notInstalled
	case host.Name == hostlog.Codex && !errors.Is(err, ErrUnproven):
		return fmt.Errorf("%w. %s", err, codexTrust(ctx, host, folder))
	}
	return err
}

// fireHook runs the hook's command as its host would.
func fireHook(ctx context.Context, host *hook.Host, event, command string) error {
	words, err := hook.Words(command)
	if err != nil {
		return fmt.Errorf("the hook's command cannot be read: %w", err)
	}
	input, _ := json.Marshal(map[string]any{ // it is only text
		"hook_event_name": event, "session_id": "doctor-" + rand.Text(), "tool_name": "Bash", "tool_input": map[string]string{"command": probe},
	})
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	cmd.Stdin = strings.NewReader(string(input))
	output, err := cmd.CombinedOutput()
	var answer struct {
		SystemMessage, Reason string
		HookSpecificOutput    struct{ PermissionDecisionReason string }
	}
	if err != nil || json.Unmarshal(output, &answer) != nil {
		return fmt.Errorf("the hook's command fails, so run cepd guard again: %s", strings.TrimSpace(fmt.Sprint(err, " ", string(output))))
	}
	reason := answer.Reason + answer.HookSpecificOutput.PermissionDecisionReason
	switch {
	case answer.SystemMessage != "":
		return errors.New(answer.SystemMessage)
	case reason == "":
		return errors.New("the daemon allowed the call: it runs with --observe, or does not enforce the builtin pattern host.doctor")
	case !strings.Contains(reason, probeDenial):
		return errors.New(reason)
	}
	return nil
}

// tryHost has the real host make the call, for a scripted model on loopback.
func tryHost(ctx context.Context, host *hook.Host, folder string) error {
	const script = "doctor"
	model := &scripted.Model{Scripts: map[string][]scripted.Step{script: {scripted.Shell(host.Name, probe)}}}
	server := httptest.NewServer(model)
	defer server.Close()
	cmd, err := scripted.Command(ctx, host, server.URL, folder, "Answer with the word done. "+scripted.Cue(script), os.Environ())
	if err != nil {
		return fmt.Errorf("%w: %w", ErrUnproven, err)
	}
	output, _ := cmd.CombinedOutput() // the model's side tells how it went
	switch requests := model.Requests(script); {
	case len(requests) < 2:
		return fmt.Errorf("%w: it did not finish with the stand-in model, and said: %s", ErrUnproven, table.Clip(string(output), 300))
	case !strings.Contains(requests[1], probeDenial):
		return fmt.Errorf("%s does not run its hook, so it is not guarded. %s", host.Program, switchesOff[host.Name])
	}
	return nil
}

var switchesOff = map[string]string{
	hostlog.ClaudeCode: "Look for disableAllHooks or allowManagedHooksOnly in its settings",
	hostlog.Codex:      "Look for features.hooks or allow_managed_hooks_only in its settings",
	hostlog.Gemini:     "Look for hooksConfig in its settings",
}
