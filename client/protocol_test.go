package client_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/cepd/cepd/client"
	"github.com/cepd/cepd/internal/testkit/agenttest"
	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/schemas"
)

func wantFields(t *testing.T, outcome schemas.Outcome, want map[string]any) {
	t.Helper()
	var got map[string]any
	data, _ := json.Marshal(outcome)
	if err := json.Unmarshal(data, &got); err != nil {
		t.Fatal(err)
	}
	for name, value := range want {
		if !reflect.DeepEqual(got[name], value) {
			t.Errorf("%s is not %v in %s", name, value, data)
		}
	}
}

func TestTheProtocolCases(t *testing.T) {
	t.Parallel()
	folder := filepath.Join(cepdtest.Root(), "schemas", "testdata")
	var cases []struct {
		Name  string
		Steps []struct {
			Check, Emit     *schemas.Event
			Pad             int
			Expect, Command map[string]any
		}
	}
	data, err := os.ReadFile(filepath.Join(folder, "protocol.json"))
	if err != nil || json.Unmarshal(data, &cases) != nil || len(cases) == 0 {
		t.Fatal("read the cases:", err)
	}
	c := connect(t, agenttest.StartWith(t, cepdtest.Options{Sources: []string{filepath.Join(folder, "protocol.yaml")}}), client.Options{})
	for _, test := range cases {
		t.Run(test.Name, func(t *testing.T) {
			commands := make(chan schemas.Outcome, len(test.Steps))
			session, err := c.Session(t.Context(), test.Name, client.SessionOptions{OnCommand: func(o schemas.Outcome) { commands <- o }})
			if err != nil {
				t.Fatal(err)
			}
			for _, step := range test.Steps {
				if step.Check != nil {
					step.Check.Text += strings.Repeat("x", step.Pad)
					wantFields(t, session.Check(t.Context(), *step.Check).Outcome, step.Expect)
				} else if err := session.Emit(*step.Emit); err != nil {
					t.Fatal(err)
				}
				if step.Command != nil {
					cepdtest.Eventually(t, "a command", func() bool { return len(commands) > 0 })
					wantFields(t, <-commands, step.Command)
				}
			}
		})
	}
}
