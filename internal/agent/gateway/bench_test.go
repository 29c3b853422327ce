package gateway_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cepd/cepd/internal/testkit/cepdtest"
)

// BenchmarkAddedLatency sends each request to the upstream and then through the gateway, and
// reports the difference. A conversation has 20 tools and 20 turns, each of which brings
// a new result of 2 kB and gets a call. The daemon has the builtin patterns.
func BenchmarkAddedLatency(b *testing.B) {
	const turns = 20
	d := cepdtest.Start(b, cepdtest.Options{})
	var tools []string
	for i := range 20 {
		tools = append(tools, fmt.Sprintf(`{"type":"function","function":{"name":"get_page%d","description":%q,`+
			`"parameters":{"type":"object","properties":{"page":{"type":"integer"}}}}}`, i, strings.Repeat("Reads a page. ", 20)))
	}
	for _, mode := range []string{"whole", "streamed"} {
		b.Run(mode, func(b *testing.B) {
			r := start(b, d.NATS)
			var added []time.Duration
			var messages string
			for n := 0; b.Loop(); n++ {
				if n%turns == 0 {
					messages = fmt.Sprintf(`{"role":"user","content":"Sum up report %d."}`, n)
				}
				call := fmt.Sprintf(`{"id":"call_%024d","type":"function","function":{"name":"get_page%d","arguments":"{\"page\":%d}"}}`, n, n%turns, n)
				said := `{"role":"assistant","tool_calls":[` + call + `]}`
				if r.says(`{"choices":[{"finish_reason":"tool_calls","message":` + said + `}]}`); mode == "streamed" {
					r.says(`data: {"choices":[{"finish_reason":"tool_calls","delta":` + said + "}]}\n\ndata: [DONE]\n\n")
				}
				body := fmt.Sprintf(`{"stream":%t,"tools":[%s],"messages":[%s]}`, mode == "streamed", strings.Join(tools, ","), messages)

				began := time.Now()
				send(b, http.MethodPost, r.upstream.URL+chat, body)
				direct := time.Since(began)
				got := r.post(chat, body)
				added = append(added, time.Since(began)-2*direct)
				if !strings.Contains(got.body, fmt.Sprintf("call_%024d", n)) {
					b.Fatalf("%+v", got)
				}
				page := strings.Repeat(fmt.Sprintf("Sales in region %d rose a little over the quarter. ", n), 40)
				messages += fmt.Sprintf(`,%s,{"role":"tool","tool_call_id":"call_%024d","content":%q}`, said, n, page)
			}
			slices.Sort(added)
			b.ReportMetric(added[len(added)/2].Seconds()*1000, "p50-ms")
			b.ReportMetric(added[len(added)*99/100].Seconds()*1000, "p99-ms")
			b.ReportMetric(0, "ns/op")
		})
	}
}
