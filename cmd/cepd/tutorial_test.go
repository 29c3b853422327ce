package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/cepd/cepd/internal/testkit/cepdtest"
)

var fencedBlock = regexp.MustCompile("(?s)```(\\w+)\n(.*?)```")

const endOfStep = "--- end of step ---\n"

// tutorialStep is a block of commands, and the output that the page shows for it.
type tutorialStep struct{ commands, shown string }

// readTutorial leaves out the two blocks that the test kit stands in for: installing and serving.
func readTutorial(t *testing.T) (policy string, steps []tutorialStep) {
	page, err := os.ReadFile(filepath.Join(cepdtest.Root(), "docs", "tutorial.md"))
	if err != nil {
		t.Fatal(err)
	}
	for _, block := range fencedBlock.FindAllStringSubmatch(string(page), -1) {
		language, text := block[1], block[2]
		switch {
		case language == "yaml":
			policy = text
		case language == "text":
			steps[len(steps)-1].shown = text
		case !strings.HasPrefix(text, "go install ") && text != "cepd serve --patterns policy.yaml\n":
			steps = append(steps, tutorialStep{commands: text})
		}
	}
	return policy, steps
}

// fits says whether the output is what the page shows, where "..." stands for anything.
func (s tutorialStep) fits(output string) bool {
	shown := strings.ReplaceAll(regexp.QuoteMeta(s.shown), `\.\.\.`, ".*")
	return regexp.MustCompile("(?s)^" + shown + "$").MatchString(output)
}

func TestTheTutorialGivesTheOutputThatItShows(t *testing.T) {
	policy, steps := readTutorial(t)
	file := cepdtest.WriteFile(t, "policy.yaml", policy)
	daemon := cepdtest.Start(t, cepdtest.Options{Sources: []string{file}})

	var script strings.Builder
	for _, step := range steps {
		script.WriteString(step.commands + "echo " + endOfStep)
	}
	path := filepath.Dir(cepdtest.Binary(t, "cepd")) + ":" + filepath.Dir(cepdtest.Binary(t, "emit"))
	shell := exec.CommandContext(t.Context(), "sh", "-c", script.String())
	shell.Dir = filepath.Dir(file)
	shell.Env = append(daemon.Env(), "HOME="+t.TempDir(), "PATH="+path)
	result := cepdtest.Run(t, shell)

	outputs := strings.Split(result.Stdout, endOfStep)
	if len(steps) == 0 || len(outputs) != len(steps)+1 {
		t.Fatalf("%d steps gave %+v", len(steps), result)
	}
	for i, step := range steps {
		if !step.fits(outputs[i]) {
			t.Errorf("%sprinted:\n%sThe page shows:\n%sStandard error of all steps:\n%s", step.commands, outputs[i], step.shown, result.Stderr)
		}
	}
}
