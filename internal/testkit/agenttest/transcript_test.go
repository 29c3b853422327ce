package agenttest

import (
	"strings"
	"testing"

	"github.com/cepd/cepd/internal/testkit/cepdtest"
)

func TestReplayKeepsConversationsApart(t *testing.T) {
	t.Parallel()
	const (
		read = `{"role":"assistant","tool_calls":[{"id":"1","function":{"name":"crm_read","arguments":"{}"}}]},{"role":"tool","tool_call_id":"1","content":"Ada"}`
		send = `{"role":"assistant","content":[{"type":"tool_use","id":"2","name":"send_email","input":{}}]}`
	)
	policy := cepdtest.WriteFile(t, "policy.yaml", Policy)
	for log, matches := range map[string]bool{
		"[" + read + "," + send + "]":                                   true,
		"\ufeff{\r\n  \"messages\": [" + read + "," + send + "]\r\n}":   true,
		"[" + read + "]\n[" + send + "]\n":                              false,
		`{"messages":[` + read + "]}\n" + `{"messages":[` + send + "]}": false,
	} {
		result := cepdtest.Run(t, cepdtest.Command(t, "cepd", "replay", "--patterns", policy, "--format", "json", cepdtest.WriteFile(t, "log", log)))
		if strings.Contains(result.Stdout, "read-then-send") != matches || !strings.Contains(result.Stdout, `"verdict"`) || result.Status != 0 {
			t.Errorf("%s: %+v", log, result)
		}
	}
}
