package replay

import (
	"fmt"

	"github.com/cepd/cepd/internal/core"
)

// maxForeignWarnings bounds what is said of a file's lines until one of them looks like a record.
const maxForeignWarnings = 10

// foreignFiles finds the files that hold something, but nothing that looks like a record.
// Replaying one must not pass for a run in which no pattern matched.
type foreignFiles struct {
	names []string // in the order given
	files map[string]*fileLines
}

type fileLines struct {
	hasRecord bool
	foreign   int // before the first record
}

func newForeignFiles(files []File) foreignFiles {
	f := foreignFiles{files: map[string]*fileLines{}}
	for _, file := range files {
		if f.files[file.Name] == nil {
			f.files[file.Name] = new(fileLines)
			f.names = append(f.names, file.Name)
		}
	}
	return f
}

// note takes an entry into account, and reports whether a warning about it is still of use.
func (f *foreignFiles) note(entry Entry, effects *core.Effects) (worthWarning bool) {
	file := f.files[entry.File]
	file.hasRecord = file.hasRecord || looksLikeRecord(entry, effects)
	if file.hasRecord {
		return true
	}
	file.foreign++
	return file.foreign <= maxForeignWarnings
}

func looksLikeRecord(entry Entry, effects *core.Effects) bool {
	if entry.Exported() || effects.Status != core.Invalid {
		return true
	}
	e := effects.Event
	return e.Agent != "" || e.Session != "" || e.Kind != 0 || e.Check
}

// report warns of empty files and of the lines that were passed over in silence.
// It returns an error for each foreign file.
func (f *foreignFiles) report(warn func(string)) (failures []error) {
	for _, name := range f.names {
		switch file := f.files[name]; {
		case !file.hasRecord && file.foreign == 0:
			warn(name + " gave nothing to judge")
		case !file.hasRecord:
			failures = append(failures, fmt.Errorf("%s holds no event, exported record or chat transcript, so nothing in it was judged", name))
		case file.foreign > maxForeignWarnings:
			warn(fmt.Sprintf("%s: %d more lines before the first event are invalid", name, file.foreign-maxForeignWarnings))
		}
	}
	return failures
}
