package hook

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/tailscale/hujson"
	"mvdan.cc/sh/v3/shell"

	"github.com/cepd/cepd/internal/author/hostlog"
)

// failClosed follows the command that checks a call. Any other status lets the call through, also that of a program that has been moved.
const failClosed = " || exit 2"

// InstalledCommand returns the hook that checks calls in the user's settings, and its event.
func (h *Host) InstalledCommand() (event, command string, _ error) {
	path, err := h.SettingsPath("")
	if err != nil {
		return "", "", err
	}
	var settings struct{ Hooks map[string]json.RawMessage }
	data, err := os.ReadFile(path)
	if err == nil {
		data, err = hujson.Standardize(bytes.TrimPrefix(data, byteOrderMark))
	}
	if err == nil {
		err = json.Unmarshal(data, &settings)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", "", fmt.Errorf("%s cannot be read: %w", path, err)
	}
	for event, value := range settings.Hooks {
		var groups []struct{ Hooks []struct{ Command string } }
		if h.moments[event] != hostlog.BeforeTool || json.Unmarshal(value, &groups) != nil {
			continue
		}
		for _, group := range groups {
			for _, handler := range group.Hooks {
				if h.IsOwnCommand(handler.Command) {
					return event, handler.Command, nil
				}
			}
		}
	}
	return "", "", fmt.Errorf("%s has no hook of cepd's: run cepd guard", path)
}

// Words splits an installed command into a program and its arguments.
func Words(command string) ([]string, error) {
	return shell.Fields(strings.TrimSuffix(command, failClosed), nil)
}
