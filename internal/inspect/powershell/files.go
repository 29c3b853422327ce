package powershell

import (
	"regexp"
	"slices"
	"strings"

	"github.com/cepd/cepd/internal/inspect/filepaths"
	"github.com/cepd/cepd/internal/inspect/windows"
)

func asItems(v value, kind itemKind) value {
	v.items = kind
	return v
}

// items gives the paths that a cmdlet works on: those that it is given, or else those that are piped to it.
// A key of the registry is given as its path, and what lies on another of PowerShell's drives is left out.
func (c *invocation) items() value {
	named := c.get("path").or(c.input)
	out := value{items: files, recursive: named.recursive}
	for _, w := range named.words {
		if path, found := c.pathOf(w); found {
			out.words = append(out.words, path)
		}
	}
	return out
}

func (c *invocation) pathOf(item windows.Word) (path windows.Word, found bool) {
	if key, isKey := windows.RegistryPath(item); isKey {
		return key, true
	}
	if provider, name, found := strings.Cut(item.Text, "::"); found && strings.HasSuffix(strings.ToLower(provider), "filesystem") {
		return item.With(name), true
	}
	if filepaths.OnWindows(c.Dir()) && rootedFolder.MatchString(item.Text) {
		return item.With(strings.ReplaceAll(item.Text, "/", `\`)), true // the root of the current drive
	}
	drive, _, hasDrive := strings.Cut(strings.ToLower(item.Text), ":")
	return item, !hasDrive || !otherDrives[drive]
}

var (
	otherDrives  = windows.Set("env variable function alias cert wsman")
	rootedFolder = regexp.MustCompile(`(?i)^/(windows|users|program)`)
)

func (c *invocation) paths() []windows.Word { return c.items().words }

// filtered gives the paths, or the names inside them that -Filter or -Include picks.
func (c *invocation) filtered(items value) (picked value, isFiltered bool) {
	names := c.get("filter", "include")
	if names.isEmpty() || slices.ContainsFunc(names.words, func(w windows.Word) bool { return w.Text == "*" || w.Text == "*.*" }) {
		return items, false
	}
	folders := items.each(func(w windows.Word) windows.Word { return w.With(strings.TrimSuffix(w.Text, "*")) })
	return asItems(c.joinPaths(folders, names), files), true
}

func getContent(c *invocation) {
	if !c.showsEnvironment() {
		picked, _ := c.filtered(c.items())
		c.like("cat", picked.words...)
	}
}

func getChildItem(c *invocation) {
	if c.showsEnvironment() {
		return
	}
	folders := c.items().and(c.get("name")) // -Name is a switch here, so what follows it is a path
	if c.get("path", "name").isEmpty() && !c.piped {
		folders = literal(".")
	}
	c.like("ls", folders.words...)
	listed, isFiltered := c.filtered(folders)
	if !isFiltered {
		listed = folders.each(func(w windows.Word) windows.Word {
			// A name with a wildcard or an ending is more likely files than a folder.
			if name := w.Text[strings.LastIndexAny(w.Text, `/\`)+1:]; strings.Contains(name, "*") || strings.Contains(strings.Trim(name, "."), ".") || name == ".env" {
				return w
			}
			return windows.Inside(w, windows.Word{Text: "*"})
		})
		listed.recursive = c.has("recurse")
	}
	c.gives(asItems(listed, files))
}

func getItem(c *invocation) {
	if !c.showsEnvironment() {
		c.like("stat", c.paths()...)
		c.gives(c.items())
	}
}

func testPath(c *invocation) {
	c.like("stat", c.paths()...)
	c.gives(measured())
}

func isKey(path windows.Word) bool { return strings.HasPrefix(path.Text, windows.RegistryRoot+"/") }

func getItemProperty(c *invocation) {
	if paths := c.paths(); slices.ContainsFunc(paths, isKey) {
		c.means(windows.ReadRegistry(windows.RegistryValues(paths, c.get("name").words)))
	} else {
		getItem(c)
	}
}

func (c *invocation) means(meaning windows.Meaning) {
	meaning.Plain = c.meaning.Plain
	c.meaning = meaning
}

func setItemProperty(c *invocation) {
	if c.meaning.Writes = c.paths(); slices.ContainsFunc(c.meaning.Writes, isKey) {
		c.meaning.Writes = windows.RegistryValues(c.meaning.Writes, c.get("name").words)
	}
}

func selectString(c *invocation) {
	var searched []windows.Word
	if c.input.items == files || c.has("path") {
		picked, _ := c.filtered(c.items())
		searched = picked.words
	}
	c.meaning.Like = append(windows.Command("grep -e", windows.Join(c.get("pattern").words, "|")), windows.Operands(searched)...)
	if c.has("quiet") {
		c.meaning.Like = slices.Insert(c.meaning.Like, 1, windows.Word{Text: "-q"})
		c.gives(measured())
	} else if len(searched) == 0 {
		c.gives(derived(c.input))
	}
}

// writes explains putting text in the cmdlet's paths, as a redirection does.
func (c *invocation) writes(text value, paths []windows.Word) {
	c.meaning.Like = windows.Command("echo --", windows.Join(text.words, "\n"))
	c.outputs = append(slices.Clip(c.outputs), paths...)
	c.gives(value{})
}

func setContent(c *invocation) {
	text := c.get("value", "inputobject")
	if c.has("path") {
		text = text.and(c.input)
	}
	switch paths := c.paths(); {
	case c.setsEnvironment(text):
	case len(paths) == 1 && text.source != "" && text.source == filepaths.Join(c.Dir(), paths[0].Text):
		c.like("sed -i s", paths...) // the file's own text goes back into it
		c.input, c.piped = text, true
		c.gives(value{})
	default:
		c.writes(text, paths)
	}
}

func teeObject(c *invocation) {
	c.like("tee", c.get("path").words...)
	c.gives(c.input)
}

func setItem(c *invocation) {
	if !c.setsEnvironment(c.get("value")) {
		c.meaning.Writes = c.paths()
	}
}

func newItem(c *invocation) {
	made := c.items()
	if name := c.get("name"); !name.isEmpty() {
		made = asItems(c.joinPaths(made.or(literal(".")), name), files)
	}
	switch {
	case c.setsEnvironment(c.get("value")):
	case c.is("itemtype", "symboliclink", "junction", "hardlink"):
		c.like("ln -s", c.get("target", "value").and(made).words...)
	case c.is("itemtype", "directory", "dir", "d"):
		c.like("mkdir", made.words...)
	case c.has("value"):
		c.writes(c.get("value"), made.words)
	default:
		c.like("touch", made.words...)
	}
	c.gives(made)
}

func removeItem(c *invocation) {
	items := c.items()
	picked, isFiltered := c.filtered(items)
	// PowerShell refuses rm -rf on Windows, and elsewhere leaves it to the system's rm.
	recursive := items.recursive || c.has("recurse", "rf", "fr", "rfv")
	c.meaning.Like = windows.Delete(picked.words, recursive && !isFiltered)
	c.gives(value{})
}

func clearContent(c *invocation) {
	if c.items().recursive {
		removeItem(c) // emptying every file is no better
	} else {
		c.like("truncate", c.paths()...)
	}
}

func copyItem(c *invocation) {
	if c.has("recurse") {
		c.transfer("cp -r")
	} else {
		c.transfer("cp")
	}
}

func (c *invocation) transfer(command string) {
	if c.piped && !c.has("destination") { // the one operand is where to
		c.like(command, c.input.and(c.get("path")).words...)
		return
	}
	picked, _ := c.filtered(c.items())
	c.like(command, picked.and(c.get("destination").or(literal("."))).words...)
}

func renameItem(c *invocation) { c.means(windows.Rename(c.paths(), c.get("newname").words)) }

func compressArchive(c *invocation) {
	c.like("zip", c.paths()...)
	c.meaning.Writes = c.get("destination").words
}

func expandArchive(c *invocation) {
	c.meaning.Reads, c.meaning.Writes = c.paths(), c.get("destination").words
}

func setLocation(c *invocation) {
	c.like("cd", c.paths()...)
	_, c.meaning.DumpsEnv = c.variableIn() // all that there is to do there is to list it
	c.gives(value{})
}

func joinPath(c *invocation) {
	parts := []value{c.input, c.get("path"), c.get("childpath")}
	for _, w := range c.get("additionalchildpath").words {
		parts = append(parts, single(w))
	}
	c.computes(c.joinPaths(slices.DeleteFunc(parts, value.isEmpty)...))
}

func splitPath(c *invocation) {
	if paths := c.get("path").or(c.input); c.has("leaf", "leafbase", "extension", "qualifier", "noqualifier", "isabsolute") {
		c.computes(derived(paths))
	} else {
		c.computes(parents(paths))
	}
}

func parents(paths value) value {
	paths.recursive = false
	return paths.each(func(w windows.Word) windows.Word {
		if w.Unknown || strings.Contains(w.Text, "*") {
			return w.Plus(windows.Unknown()).With("$_")
		}
		return windows.Inside(w, windows.Word{Text: ".."})
	})
}
