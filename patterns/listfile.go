package patterns

import (
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// listFilePath resolves the name in {file: NAME} from the folder of the file that holds it.
func listFilePath(name node) string {
	path := filepath.FromSlash(strings.TrimSpace(name.Value))
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(name.file.path), path)
}

// listFilesIn returns the files that the documents' lists are read from.
func listFilesIn(roots []node) (paths []string) {
	under := func(parents []node, key string) (values []node) {
		for _, parent := range parents {
			for _, e := range parent.pairs() {
				if key == "" || e.key.Value == key {
					values = append(values, e.value)
				}
			}
		}
		return values
	}
	for _, root := range roots {
		for _, name := range under(under(under(root.items(), "lists"), ""), "file") {
			if name.Value != "" && !isYAML(name.Value) {
				paths = append(paths, listFilePath(name))
			}
		}
	}
	return paths
}

// itemsInFile reads a list's file: an item a line, but for empty lines and those that start with #.
func (r *report) itemsInFile(list node) (items []node) {
	const what = "a list that is read from a file"
	name := r.require(r.fields(list, what, []string{"file"}), what, "file")
	if r.text(name) == "" {
		return nil
	}
	at := slices.IndexFunc(name.file.beside, func(f File) bool { return f.Path == listFilePath(name) })
	switch {
	case isYAML(name.Value):
		r.fail(name, "a list's file is plain text with an item a line, so its name must not end in .yaml or .yml")
		return nil
	case at < 0:
		r.fail(name, "%q was not loaded: only a pattern file on disk can read a list from a file", name.Value)
		return nil
	}
	text := strings.ReplaceAll(name.file.beside[at].Text, "\r", "\n")
	file := &parsedFile{path: listFilePath(name), lines: strings.Split(text, "\n"), source: name.file.source}
	for i, line := range file.lines {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "#") {
			items = append(items, node{&yaml.Node{Kind: yaml.ScalarNode, Value: line, Tag: tagOfLine(line), Line: i + 1, Column: 1}, file})
		}
	}
	return items
}

// tagOfLine makes a number of what is plainly one, such as a port. All else is text.
func tagOfLine(line string) string {
	const longestExact = 15
	if strings.Trim(line, "0123456789") == "" && line[0] != '0' && len(line) <= longestExact {
		return "!!int"
	}
	return "!!str"
}
