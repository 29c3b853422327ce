package patterntest

import (
	"os"
	"regexp"
	"testing"

	"github.com/cepd/cepd/patterns"
)

var yamlBlock = regexp.MustCompile("(?s)```yaml\n(.*?)```")

func TestTheManualsExamplesPass(t *testing.T) {
	for _, page := range []string{"../../../README.md", "../../../docs/patterns.md", "../../../docs/cookbook.md"} {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		blocks := yamlBlock.FindAllStringSubmatch(string(text), -1)
		if len(blocks) == 0 {
			t.Errorf("%s has no example", page)
		}
		for _, block := range blocks {
			set, err := patterns.Compile(patterns.Source{Name: page, Files: []patterns.File{{Path: page, Text: block[1]}}})
			if err != nil {
				t.Error(err)
			} else if report := Run(set, Options{}); len(report.Results) == 0 || report.Failed() > 0 || len(report.NeverMatched) > 0 {
				t.Errorf("%s:\n%s\n%+v", page, block[1], report)
			}
		}
	}
}
