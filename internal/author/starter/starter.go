// Package starter writes the folder that a team's own patterns begin from.
package starter

import (
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/cepd/cepd/schemas"
)

//go:embed files
var files embed.FS

// Write fills a folder and returns the paths that it wrote. If any exists already, it writes none.
func Write(folder string) ([]string, error) {
	texts := map[string][]byte{filepath.Join(folder, "patterns.schema.json"): []byte(schemas.PatternJSONSchema)}
	entries, _ := files.ReadDir("files")
	for _, entry := range entries {
		texts[filepath.Join(folder, entry.Name())], _ = fs.ReadFile(files, "files/"+entry.Name())
	}
	paths := slices.Sorted(maps.Keys(texts))
	for _, path := range paths {
		if _, err := os.Lstat(path); err == nil {
			return nil, fmt.Errorf("%s exists already; nothing was written", path)
		}
	}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return nil, err
	}
	for _, path := range paths {
		if err := os.WriteFile(path, texts[path], 0o666); err != nil {
			return nil, err
		}
	}
	return paths, nil
}
