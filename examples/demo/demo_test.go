package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/internal/testkit/chtest"
)

func TestDemo(t *testing.T) {
	chtest.Install(t)
	cepd := cepdtest.Binary(t, "cepd")
	var out strings.Builder
	if err := run(t.Context(), &out, cepd); err != nil {
		t.Fatalf("%v\n%s", err, &out)
	}
	play, audit, _ := strings.Cut(out.String(), "== The audit")
	for _, c := range []struct{ text, want string }{
		{play, `TERMINATE on cep.control.sales.run-1`},
		{play, `REDIRECT on cep.control.planner.run-1`},
		{play, `edits its answer to: .*REDACTED`},
		{audit, `pattern\nsales +terminate .*\nplanner +redirect .*\nops +modify .*\n\n`},
		{audit, `support +6 +0\nsales +5 +1\n`},
		{audit, `signs in with \[REDACTED`},
	} {
		if !regexp.MustCompile(c.want).MatchString(c.text) {
			t.Errorf("no %s in:\n%s", c.want, c.text)
		}
	}
	if sent := strings.Count(play, "tool   sent"); sent != 1 {
		t.Errorf("%d emails went out", sent)
	}
}
