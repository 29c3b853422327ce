package draft

import (
	"testing"

	"github.com/cepd/cepd/internal/access/chat"
	"github.com/cepd/cepd/internal/operator/proposals"
	"github.com/cepd/cepd/patterns"
)

func TestTheGuidesExampleWouldBeAccepted(t *testing.T) {
	base, err := patterns.Compile(patterns.Source{Name: "none"})
	if err != nil {
		t.Fatal(err)
	}
	example, err := proposals.Lint(base, yamlOf(guide), func(*patterns.Set) error { return nil })
	if err != nil {
		t.Fatal(err)
	}
	if example.Test(); !example.OK || len(example.Diagnostics) > 0 {
		t.Error(example.Faults(), example.Diagnostics)
	}
}

func TestTheYAMLIsFoundInAnAnswer(t *testing.T) {
	for _, answer := range []string{
		"id: a", "Here:\n```yaml\nid: a\n```\nRun:\n```sh\ncepd lint\n```", "```\nid: a\n```", "<think>\n```yaml\nid: b\n```\n</think>\nid: a\n",
	} {
		if got := yamlOf(chat.Answer{Text: answer}.Conclusion()); got != "id: a\n" {
			t.Errorf("%q gave %q", answer, got)
		}
	}
}
