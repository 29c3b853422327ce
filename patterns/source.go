package patterns

import (
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/cepd/cepd/internal/text/suggest"
)

// Source is a group of files. A later source replaces an earlier one's
// patterns and definitions; within one source, each name is defined once.
type Source struct {
	Name  string `json:"name"`
	Files []File `json:"files"`
}

// File is a pattern file, or one that an earlier file of its source reads a list from.
type File struct {
	Path string `json:"path"`
	Text string `json:"text"`
}

const (
	builtinName    = "builtin"
	maxFileBytes   = 2 << 20
	maxFolderDepth = 16
)

//go:embed builtin/*.yaml builtin/core/*.yaml
var builtin embed.FS

// Read reads sources: each a file, a folder of .yaml and .yml files, "builtin",
// or a profile such as "builtin:strict". The error is a Diagnostics.
func Read(names ...string) ([]Source, error) {
	var r reader
	for _, name := range names {
		r.sources = append(r.sources, Source{Name: name})
		if name == builtinName || strings.HasPrefix(name, builtinName+":") {
			r.readBuiltin(name)
			continue
		}
		before := len(r.problems)
		if r.readPath(name, 0); len(r.sources[len(r.sources)-1].Files) == 0 && len(r.problems) == before {
			r.fail(name, errors.New("the folder holds no .yaml or .yml file"))
		}
	}
	if len(r.problems) > 0 {
		return nil, r.problems
	}
	return r.sources, nil
}

type reader struct {
	sources  []Source
	problems Diagnostics
}

func (r *reader) fail(path string, err error) {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	r.problems = append(r.problems, Diagnostic{File: path, Message: err.Error()})
}

func (r *reader) readBuiltin(name string) {
	r.sources[len(r.sources)-1].Name = builtinName
	core, _ := fs.Glob(builtin, "builtin/core/*.yaml")
	for _, file := range core {
		r.readFile(file, builtin.Open)
	}
	profile := strings.ToLower(strings.TrimPrefix(name, builtinName+":"))
	if name == builtinName || profile == "production" {
		return
	}
	profiles := []string{"production"}
	files, _ := fs.Glob(builtin, "builtin/*.yaml")
	for _, file := range files {
		profiles = append(profiles, strings.TrimSuffix(path.Base(file), ".yaml"))
		if profiles[len(profiles)-1] == profile {
			r.sources = append(r.sources, Source{Name: name})
			r.readFile(file, builtin.Open)
			return
		}
	}
	r.fail(name, fmt.Errorf("no profile is named %q%s", profile, suggest.OrList(profile, profiles)))
}

// readPath follows symbolic links, and passes over the hidden files that editors and Kubernetes leave.
func (r *reader) readPath(name string, depth int) {
	info, err := os.Stat(name)
	switch {
	case depth > 0 && !isYAML(name) && (err != nil || !info.IsDir()):
	case err != nil:
		r.fail(name, err)
	case !info.IsDir():
		r.readWithLists(name)
	case depth == maxFolderDepth:
		r.fail(name, fmt.Errorf("folders nest deeper than the limit of %d", maxFolderDepth))
	default:
		entries, err := os.ReadDir(name)
		if err != nil {
			r.fail(name, err)
		}
		for _, entry := range entries {
			if !strings.HasPrefix(entry.Name(), ".") {
				r.readPath(filepath.Join(name, entry.Name()), depth+1)
			}
		}
	}
}

func isYAML(name string) bool {
	return strings.EqualFold(filepath.Ext(name), ".yaml") || strings.EqualFold(filepath.Ext(name), ".yml")
}

var mayNameFile = regexp.MustCompile(`\bfile["']? *:`)

// readWithLists reads a pattern file, and after it the files that its lists name.
func (r *reader) readWithLists(name string) {
	open := func(name string) (fs.File, error) { return os.Open(name) }
	source, before := &r.sources[len(r.sources)-1], len(r.problems)
	if r.readFile(name, open); len(r.problems) > before {
		return
	}
	// The daemon reads its files several times a second, so most are not parsed here.
	if file := source.Files[len(source.Files)-1]; mayNameFile.MatchString(file.Text) {
		for _, path := range listFilesIn(new(report).parse(file, 0)) {
			if !slices.ContainsFunc(source.Files, func(f File) bool { return f.Path == path }) {
				r.readFile(path, open)
			}
		}
	}
}

func (r *reader) readFile(name string, open func(string) (fs.File, error)) {
	file, err := open(name)
	if err != nil {
		r.fail(name, err)
		return
	}
	defer func() { _ = file.Close() }()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxFileBytes+1))
	if err != nil {
		r.fail(name, err)
		return
	}
	source := &r.sources[len(r.sources)-1]
	source.Files = append(source.Files, File{name, strings.ReplaceAll(string(text), "\r\n", "\n")})
	if len(text) > maxFileBytes {
		r.fail(name, errFileTooLarge)
	}
}

var errFileTooLarge = fmt.Errorf("the file is larger than the limit of %d MiB; split it", maxFileBytes>>20)
