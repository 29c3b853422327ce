package patterntest

import (
	"path/filepath"
	"testing"

	"github.com/cepd/cepd/patterns"
)

func TestLanguageCases(t *testing.T) {
	files, _ := filepath.Glob("testdata/language/*.yaml")
	if len(files) == 0 {
		t.Fatal("no cases found")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			set, err := patterns.Load(file)
			if err != nil {
				t.Fatal(err)
			}
			report := Run(set, Options{})
			if len(report.Results) == 0 {
				t.Fatal("the file has no tests")
			}
			for _, result := range report.Results {
				for _, failure := range result.Failures {
					t.Errorf("%s:%d: %s: %s %q", file, failure.Line, result.FullName(), failure.Message, failure.Details)
				}
			}
		})
	}
}
