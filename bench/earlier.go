package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// earlier is this harness as an earlier commit had it, with that commit's engine and pack.
type earlier struct{ commit, folder string }

func buildEarlier(commit, folder string) (*earlier, error) {
	progress("building %s", commit)
	archive := filepath.Join(folder, "source.tar")
	for _, command := range []*exec.Cmd{
		exec.Command("git", "-C", "..", "archive", "--output", archive, "--end-of-options", commit),
		exec.Command("tar", "-C", folder, "-xf", archive),
		exec.Command("go", "-C", filepath.Join(folder, "bench"), "build", "-o", "bench", "."),
	} {
		if _, err := output(command); err != nil {
			return nil, err
		}
	}
	return &earlier{commit, filepath.Join(folder, "bench")}, os.Remove(archive)
}

var builtinRow = regexp.MustCompile(`\| Events per CPU-second, the builtin pack[^|]*\| ([\d,]+) \|`)

// rate returns its events per CPU-second under the builtin pack.
func (e *earlier) rate(b *bench, r recording) (float64, error) {
	arguments := []string{"--parts=builtin", "--peers=none", fmt.Sprint("--scale=", b.Scale), fmt.Sprint("--passes=", b.Passes), "--events", r.path}
	for _, source := range r.sources {
		arguments = append(arguments, "--patterns", source)
	}
	command := exec.Command(filepath.Join(e.folder, "bench"), arguments...)
	command.Dir = e.folder
	table, err := output(command)
	if err != nil {
		return 0, err
	}
	row := builtinRow.FindStringSubmatch(table)
	if row == nil {
		return 0, fmt.Errorf("the harness of %s gave no figure for the builtin pack", e.commit)
	}
	return strconv.ParseFloat(strings.ReplaceAll(row[1], ",", ""), 64)
}
