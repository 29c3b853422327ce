// Package patterntest runs the tests that are written in pattern files from `go test`.
package patterntest

import (
	"testing"

	internal "github.com/cepd/cepd/internal/author/patterntest"
)

// Run runs the tests of a file, a folder or "builtin", each as a subtest, as `cepd test` does.
// The base sources, such as "builtin", are loaded first, and their own tests are not run.
// It fails if the patterns do not load, or hold no test.
func Run(t *testing.T, path string, base ...string) {
	t.Helper()
	report, err := internal.RunPath(path, base, nil)
	if err != nil {
		t.Fatal(err)
	}
	if len(report.Results) == 0 {
		t.Fatalf("%s has no test to run", path)
	}
	for _, result := range report.Results {
		t.Run(result.FullName(), func(t *testing.T) {
			for _, failure := range result.Failures {
				t.Error(failure.Text(result.File))
			}
		})
	}
}
