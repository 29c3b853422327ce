package gateway_test

import (
	"strings"
	"testing"

	"github.com/cepd/cepd/internal/testkit/agenttest"
)

func TestAToolCallWaitsForTheReviewer(t *testing.T) {
	t.Parallel()
	r := start(t, agenttest.StartReviewed(t, 0).NATS)
	cleared := calling("echo", `{"text":"please-allow"}`)
	if got := r.says(cleared).post(chat, history("One")); got.body != cleared {
		t.Errorf("%+v", got)
	}
	got := r.says(calling("echo", `{"text":"please-ask"}`)).post(chat, history("Two"))
	if strings.Contains(got.body, "call_0") || !strings.Contains(got.body, "The reviewer says") {
		t.Errorf("%+v", got)
	}
}
