package infer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cepd/cepd/internal/inspect/filepaths"
	"github.com/cepd/cepd/internal/inspect/shell"
)

// Others' files land in folders of these names.
var importedFolders = setOf(`vendor vendored third_party third-party thirdparty node_modules bower_components site-packages dist-packages
	pods deps .cargo .m2 .gradle downloads attachments inbox`)

var scratchFolders = []string{"/tmp", "/var/tmp", "/private/tmp", "/var/folders", "/dev"}

func isImported(path string) bool {
	return strings.Contains(path, "/pkg/mod/") || importedFolders.first(strings.Split(strings.ToLower(path), "/")) != ""
}

func isWithin(path, folder string) bool {
	return folder != "" && strings.HasPrefix(path+"/", strings.TrimSuffix(folder, "/")+"/")
}

// isElsewhere reports whether a path is known to lie outside the working folder, scratch space aside.
func isElsewhere(path, workingFolder string) bool {
	if slices.ContainsFunc(scratchFolders, func(scratch string) bool { return isWithin(path, scratch) }) {
		return false
	}
	if workingFolder == "" {
		return strings.HasPrefix(path, "~")
	}
	return filepaths.IsAbs(path) && !isWithin(path, workingFolder)
}

// OfFiles reads the call of a tool that is known to open files. The working folder is the user's own project.
// Where that is not known, any file may be anyone's.
func OfFiles(paths []shell.Path, writes bool, workingFolder string) *Reading {
	r := &Reading{Verb: "write"}
	switch {
	case workingFolder != "":
		r.readPaths(paths, workingFolder)
	case writes:
		r.add(Write, "it writes a file, and the working folder is not known")
		for _, path := range paths {
			r.Targets = append(r.Targets, path.Name)
		}
	default:
		const why = "it reads files, and the working folder is not known"
		r.add(Untrusted, why)
		r.add(Private, why)
	}
	return r
}

func (r *Reading) readPaths(paths []shell.Path, workingFolder string) {
	for _, path := range paths {
		elsewhere := isElsewhere(path.Name, workingFolder)
		switch {
		case path.Write && elsewhere:
			r.add(Write, fmt.Sprintf("it writes %s, outside the working folder", path.Name))
			r.Targets = append(r.Targets, path.Name)
		case !path.Read:
		case isImported(strings.TrimPrefix(path.Name, workingFolder)):
			r.add(Untrusted, fmt.Sprintf("it reads %s, which came from elsewhere", path.Name))
		case elsewhere:
			why := fmt.Sprintf("it reads %s, outside the working folder", path.Name)
			r.add(Untrusted, why)
			r.add(Private, why)
		}
	}
}
