package hook

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tailscale/hujson"

	"github.com/cepd/cepd/internal/access/private"
	"github.com/cepd/cepd/internal/author/hostlog"
)

// Installation is the hook that a host's settings should name.
type Installation struct {
	Host    *Host
	Command string        // a shell command; empty removes the hook
	Timeout time.Duration // the host's own, which must be later than the hook's
}

// SettingsPath returns the host's settings file for a project or, without one, for the user.
func (h *Host) SettingsPath(project string) (string, error) {
	if project != "" {
		return filepath.Join(project, hostlog.FolderName(h.Name), h.settings), nil
	}
	folder, err := hostlog.Folder(h.Name)
	return filepath.Join(folder, h.settings), err
}

// Preview returns a settings file as it is, and as Apply would leave it.
func (in Installation) Preview(path string) (before, after []byte, err error) {
	before, err = os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, err
	}
	if after, err = in.merge(before); err != nil {
		return nil, nil, fmt.Errorf("%s was left as it is: %w", path, err)
	}
	return before, after, nil
}

// Apply changes a settings file, keeping its comments, order, mode and any link to it.
func (in Installation) Apply(path string) (changed bool, err error) {
	before, after, err := in.Preview(path)
	if err != nil || bytes.Equal(before, after) {
		return false, err
	}
	info, err := os.Stat(path)
	if err != nil {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return false, err
		}
		return true, os.WriteFile(path, after, 0o600)
	}
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return false, err
	}
	if err := private.WriteFile(path, after); err != nil {
		return false, err
	}
	return true, os.Chmod(path, info.Mode().Perm())
}

func (in Installation) merge(settings []byte) ([]byte, error) {
	text := bytes.TrimPrefix(settings, byteOrderMark)
	if len(bytes.TrimSpace(text)) == 0 {
		if in.Command == "" {
			return settings, nil
		}
		text = []byte("{}\n")
	}
	root, err := hujson.Parse(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")))
	if err != nil {
		return nil, fmt.Errorf("it is not valid JSON: %w", err)
	}
	top, ok := root.Value.(*hujson.Object)
	if !ok {
		return nil, errors.New("it is not a JSON object")
	}
	if in.Command == "" && member(top, "hooks") == nil {
		return settings, nil
	}
	l := layout{indent: "  "}
	if len(top.Members) > 0 {
		space := top.Members[0].Name.BeforeExtra
		if indent := space[len(bytes.TrimRight(space, " \t")):]; len(indent) > 0 && bytes.ContainsRune(space, '\n') {
			l.indent = string(indent)
		}
	}
	hooks, ok := l.ensure(top, 0, "hooks", &hujson.Object{}).(*hujson.Object)
	if !ok {
		return nil, errors.New(`its "hooks" is not an object`)
	}
	events := slices.SortedFunc(maps.Keys(in.Host.moments), func(a, b string) int { return int(in.Host.moments[a] - in.Host.moments[b]) })
	for _, event := range events {
		if err := in.mergeEvent(l, hooks, event); err != nil {
			return nil, err
		}
	}
	if len(hooks.Members) == 0 && len(bytes.TrimSpace(hooks.AfterExtra)) == 0 {
		removeMember(top, "hooks")
	}
	merged := root.Pack()
	if bytes.Contains(text, []byte("\r\n")) {
		merged = bytes.ReplaceAll(merged, []byte("\n"), []byte("\r\n"))
	}
	return slices.Concat(settings[:len(settings)-len(bytes.TrimPrefix(settings, byteOrderMark))], merged), nil
}

func (in Installation) mergeEvent(l layout, hooks *hujson.Object, event string) error {
	groups, ok := l.ensure(hooks, 1, event, &hujson.Array{}).(*hujson.Array)
	if !ok {
		return fmt.Errorf(`its "hooks"."%s" is not a list`, event)
	}
	groups.Elements = slices.DeleteFunc(groups.Elements, in.removeOwn)
	if in.Command == "" {
		if len(groups.Elements) == 0 {
			removeMember(hooks, event)
		}
		return nil
	}
	type handler struct {
		Type    string `json:"type"`
		Command string `json:"command"`
		Timeout int64  `json:"timeout"`
	}
	own := handler{Type: "command", Command: in.Command, Timeout: int64(in.Timeout / in.Host.timeoutUnit)}
	if in.Host.moments[event] == hostlog.SessionEnd && in.Host.endTimeout > 0 {
		own.Timeout = int64(in.Host.endTimeout / in.Host.timeoutUnit)
	}
	if in.Host.moments[event] == hostlog.BeforeTool {
		own.Command += failClosed
	}
	// A group without a matcher applies to every tool.
	data, err := json.MarshalIndent(map[string][]handler{"hooks": {own}}, strings.Repeat(l.indent, 3), l.indent)
	if err != nil {
		return err
	}
	group, err := hujson.Parse(data)
	if err != nil {
		return err
	}
	group.BeforeExtra = l.open(&groups.AfterExtra, 2)
	groups.Elements = append(groups.Elements, group)
	return nil
}

// removeOwn takes cepd's handlers out of a group, and reports whether they were all that it held.
func (in Installation) removeOwn(group hujson.Value) bool {
	fields, _ := group.Value.(*hujson.Object)
	handlers, _ := member(fields, "hooks").(*hujson.Array)
	if handlers == nil || len(handlers.Elements) == 0 {
		return false
	}
	handlers.Elements = slices.DeleteFunc(handlers.Elements, func(handler hujson.Value) bool {
		fields, _ := handler.Value.(*hujson.Object)
		command, _ := member(fields, "command").(hujson.Literal)
		text := strings.TrimSuffix(command.String(), failClosed)
		return in.Host.IsOwnCommand(text) || text != "" && text == in.Command
	})
	return len(handlers.Elements) == 0
}

// IsOwnCommand reports whether a hook's command is cepd's.
func (h *Host) IsOwnCommand(command string) bool {
	return regexp.MustCompile(`cepd(-hook[^/\s]*|[^/\s]*\s+hook)\s+` + h.Name + `(\s|$)`).MatchString(command)
}

// layout writes new parts of a file the way that its old ones are written.
type layout struct{ indent string }

// ensure returns the value of a member, which it adds if need be.
func (l layout) ensure(object *hujson.Object, depth int, name string, empty hujson.ValueTrimmed) hujson.ValueTrimmed {
	if value := member(object, name); value != nil {
		return value
	}
	object.Members = append(object.Members, hujson.ObjectMember{
		Name:  hujson.Value{BeforeExtra: l.open(&object.AfterExtra, depth), Value: hujson.String(name)},
		Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: empty},
	})
	return empty
}

// open starts a line for a new last entry. A comment after the old last entry stays with it.
func (l layout) open(closing *hujson.Extra, depth int) hujson.Extra {
	comments := bytes.TrimRight(*closing, " \t\n")
	*closing = hujson.Extra("\n" + strings.Repeat(l.indent, depth))
	return slices.Concat(comments, []byte(*closing), []byte(l.indent))
}

// member returns the last member of that name, which is the one that hosts read.
func member(object *hujson.Object, name string) hujson.ValueTrimmed {
	if object != nil {
		for _, m := range slices.Backward(object.Members) {
			if m.Name.Value.(hujson.Literal).String() == name {
				return m.Value.Value
			}
		}
	}
	return nil
}

func removeMember(object *hujson.Object, name string) {
	object.Members = slices.DeleteFunc(object.Members, func(m hujson.ObjectMember) bool {
		if m.Name.Value.(hujson.Literal).String() != name {
			return false
		}
		object.AfterExtra = slices.Concat(bytes.TrimRight(m.Name.BeforeExtra, " \t\n"), object.AfterExtra)
		return true
	})
}
