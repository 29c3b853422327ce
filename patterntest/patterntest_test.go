package patterntest_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/cepd/cepd/patterntest"
)

func TestPassingPatterns(t *testing.T) {
	patterntest.Run(t, "testdata/passing.yaml")
}

// The failures happen in a second run of this test, in a process of its own.
func TestFailuresFailTheGoTest(t *testing.T) {
	const variable = "PATTERNTEST_PATH"
	if path := os.Getenv(variable); path != "" {
		patterntest.Run(t, path, "testdata/passing.yaml")
		return
	}
	for path, parts := range map[string][]string{
		"testdata/failing.yaml": {
			"--- PASS: " + t.Name() + "/right", "--- FAIL: " + t.Name() + "/wrong",
			"testdata/failing.yaml:3: event 1, at 0s: expected ask, got deny",
		},
		"testdata/untested.yaml": {"has no test to run"},
		"testdata/absent.yaml":   {"testdata/absent.yaml"},
	} {
		command := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
		command.Env = append(os.Environ(), variable+"="+path)
		output, err := command.CombinedOutput()
		for _, part := range parts {
			if err == nil || !strings.Contains(string(output), part) {
				t.Errorf("%s: want a failure with %q, got %v:\n%s", path, part, err, output)
			}
		}
	}
}
