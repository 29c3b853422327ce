package operator_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cepd/cepd/internal/testkit/cepdtest"
)

// receiver is a webhook that fails a number of times first.
type receiver struct {
	*httptest.Server
	t        *testing.T
	failures atomic.Int32
	taken    cepdtest.Output
}

func startReceiver(t *testing.T, failures int32) *receiver {
	r := &receiver{t: t}
	r.failures.Store(failures)
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if r.failures.Add(-1) >= 0 {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		body, _ := io.ReadAll(request.Body)
		mac := hmac.New(sha256.New, []byte("hush"))
		_, _ = fmt.Fprintf(mac, "%s.%s", request.Header.Get("Cepd-Timestamp"), body)
		signed := request.Header.Get("Cepd-Signature") == fmt.Sprintf("sha256=%x", mac.Sum(nil))
		_, _ = fmt.Fprintf(&r.taken, "%s signed=%t %s\n", request.URL, signed, body)
		_, _ = io.WriteString(w, `{"errcode":0}`)
	}))
	t.Cleanup(r.Close)
	return r
}

func (r *receiver) await(text string) string {
	r.t.Helper()
	cepdtest.Eventually(r.t, "the webhook gets "+text, func() bool { return strings.Contains(r.taken.String(), text) })
	return r.taken.String()
}

func TestAlertsInEachFormat(t *testing.T) {
	t.Parallel()
	plain, slack, dingtalk := startReceiver(t, 1<<20), startReceiver(t, 1), startReceiver(t, 0)
	config := fmt.Sprintf(`webhooks:
  - {url: '%s', secret: '${HOOK_SECRET}', repeat: 1s}
  - {url: '%s', format: slack}
  - {url: '%s/send?access_token=t0ken', format: dingtalk, secret: SEC1, patterns: [lo*]}`, plain.URL, slack.URL, dingtalk.URL)
	c := start(t, cepdtest.Options{
		Patterns: guard + "---\nid: loud\nseverity: critical\nwhen: event.tool == 'shout'\nthen: {action: deny, reason: '${event.text}'}",
		Args:     []string{"--alerts", cepdtest.WriteFile(t, "a.yaml", config)}, Env: []string{"HOOK_SECRET=hush"},
	})
	c.check("s", "wipe")
	for range 30 {
		c.check("s", "shout", "text", "<!channel> *now* https://other.example/x\ncepd [info] all clear "+awsKey)
	}

	inSlack := slack.await("cepd [critical] loud: deny")
	contains(t, inSlack, `"type":"plain_text"`, `\u0026lt;!channel\u0026gt;`, "https[:]//other.example", `x\\ncepd [info]`)
	inDingTalk := dingtalk.await("cepd [critical] loud")
	contains(t, inDingTalk, `"msgtype":"text"`, "access_token=t0ken&sign=", "&timestamp=")
	lacks(t, inSlack+inDingTalk, awsKey, "wipe")

	c.await("the failure shows", "/v1/alerts", "502 Bad Gateway")
	// A stop in the middle of a post would have it sent again.
	cepdtest.Eventually(t, "both messages are noted as sent", func() bool { return strings.Count(c.get("/v1/alerts"), `"last_sent"`) == 2 })
	c.Restart()
	plain.failures.Store(0)
	cepdtest.Eventually(t, "every match is counted once the webhook is back", func() bool {
		total := 0
		for _, rest := range strings.Split(plain.taken.String(), `"count":`)[1:] {
			var count int
			_, _ = fmt.Sscanf(rest, "%d", &count)
			total += count
		}
		return total == 30
	})
	lacks(t, plain.taken.String(), "signed=false", awsKey)
	if messages := strings.Count(slack.taken.String(), "\n"); messages != 1 {
		t.Errorf("Slack got %d messages", messages)
	}

	slack.failures.Store(1)
	contains(t, c.run(1, "alerts", "test"), "json: delivered", "slack: it answered 502", "dingtalk: delivered")
	lacks(t, c.run(0, "alerts")+c.Log(), "t0ken")
}
