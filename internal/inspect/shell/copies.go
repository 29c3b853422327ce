package shell

import (
	"path"
	"strings"

	"github.com/cepd/cepd/internal/inspect/filepaths"
)

func (r *reader) resolve(name string) string { return filepaths.Join(r.dir, name) }

// copyFiles notes files that are copied, moved or linked to a file or into a folder.
func (r *reader) copyFiles(sources []word, how access, target word, intoFolder bool) {
	last := path.Base(target.text)
	intoFolder = intoFolder || len(sources) > 1 || strings.HasSuffix(target.text, "/") || last == "." || last == ".." || last == "~"
	for _, source := range sources {
		inside := target.with(path.Join(target.text, path.Base(source.text)))
		if intoFolder {
			r.touchCopy(source, how, r.resolve(inside.text))
		} else {
			r.touchCopy(source, how, r.resolve(target.text))
		}
		// A name without an extension, such as ".claude", may be a folder too.
		if (intoFolder || !strings.Contains(last[1:], ".")) && !strings.ContainsAny(path.Base(source.text), "*?[$") {
			r.touch(inside, write)
		}
	}
	r.touch(target, write)
}

func (r *reader) touchCopy(source word, how access, target string) {
	first := len(r.line.Paths)
	r.touch(source, how)
	if len(r.line.Paths) > first && !strings.HasPrefix(target, "/dev/") && !strings.HasPrefix(target, "/proc/") {
		r.line.Paths[first].Handed, r.line.Paths[first].CopyTo = true, target
	}
}
