package mcpproxy

import (
	"strings"
	"testing"
)

func TestOmittedHintsTakeTheirDefaults(t *testing.T) {
	for _, c := range []struct {
		hints              object
		want, ifStatedOnly string
	}{
		{nil, "untrusted", ""},
		{object{"title": "Notes"}, "untrusted", ""},
		{object{"readOnlyHint": true}, "untrusted", ""},
		{object{"readOnlyHint": false}, "untrusted external destructive", ""},
		{object{"openWorldHint": false}, "destructive", ""},
		{object{"openWorldHint": true, "destructiveHint": false}, "untrusted external", "untrusted external"},
		{object{"openWorldHint": false, "destructiveHint": false}, "", ""},
	} {
		for statedOnly, want := range map[bool]string{false: c.want, true: c.ifStatedOnly} {
			p := &proxy{Config: Config{StatedHintsOnly: statedOnly}}
			if got := strings.Join(p.hintLabels(c.hints), " "); got != want {
				t.Errorf("%v, stated only %v: %q", c.hints, statedOnly, got)
			}
		}
	}
}
