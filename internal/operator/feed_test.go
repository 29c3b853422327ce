package operator_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/schemas"
)

const secretResults = `
---
id: secret-result
when: event.kind == "tool_result" && event.text == "top secret"
then: {action: log}
`

func TestAFeedDropsNothing(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	received, status, refused := map[string]string{}, http.StatusBadRequest, 0
	siem := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		var body struct{ Matches []json.RawMessage }
		if json.NewDecoder(r.Body).Decode(&body) != nil || r.Header.Get("Authorization") != "Splunk abc" || status != http.StatusOK {
			refused++
			w.WriteHeader(max(status, http.StatusBadRequest))
			return
		}
		for _, text := range body.Matches {
			var match schemas.Outcome
			_ = json.Unmarshal(text, &match)
			received[match.Session] = string(text)
		}
	}))
	defer siem.Close()
	locked := func(holds func() bool) func() bool {
		return func() bool {
			mu.Lock()
			defer mu.Unlock()
			return holds()
		}
	}
	alerts := cepdtest.WriteFile(t, "alerts.yaml", "webhooks: [{format: feed, url: '"+siem.URL+"', headers: {Authorization: 'Splunk ${KEY}'}}]")
	c := start(t, cepdtest.Options{Patterns: guard + secretResults, Args: []string{"--alerts", alerts}, Env: []string{"KEY=abc"}})
	for i := range 30 {
		c.want(schemas.Deny, fmt.Sprint("s", i), "wipe", "user", object{"id": "ann"}, "args", object{"disk": i, "key": awsKey})
	}
	cepdtest.Eventually(t, "the receiver has refused a message", locked(func() bool { return refused > 0 }))
	c.Stop()
	locked(func() bool { status = http.StatusOK; return true })()
	c.Restart()
	cepdtest.Eventually(t, "all 30 arrive", locked(func() bool { return len(received) == 30 }))
	contains(t, received["s29"], `"user":"ann"`, `"tool":"wipe"`, `"disk":29`)
	lacks(t, received["s29"], awsKey)

	c.check("reader", "read_file", "call_id", "c1", "args", object{"path": "plans.txt", "key": awsKey})
	c.check("reader", "", "kind", "tool_result", "call_id", "c1", "text", "top secret")
	cepdtest.Eventually(t, "the match on a result arrives", locked(func() bool { return received["reader"] != "" }))
	contains(t, received["reader"], `"tool":"read_file"`, `"path":"plans.txt"`)
	lacks(t, received["reader"], awsKey)
}
