package console_test

import (
	"fmt"
	"testing"

	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/schemas"
)

func TestTheCardAndTheTimelineShowAReview(t *testing.T) {
	t.Parallel()
	const doubt = `{id: doubt, review: optional, when: 'event.kind == "tool_call"', then: {action: ask}}`
	model := cepdtest.StartReviewer(t)
	d := cepdtest.Start(t, cepdtest.Options{Patterns: doubt, Args: model.Flags()})
	b := signedIn(t, d)
	answered := startAgent(t, d, "support", "s1").begin(call("share", nil))
	b.visit("Approvals")
	b.see(".approval .notice", "The reviewer has not answered yet.")
	q := model.Next()
	q.Say(fmt.Sprintf(`{"reason":"<b>Nobody</b> asked","decision":"ask","code":%q}`, q.Code()))
	b.see(".approval .notice", "<b>Nobody</b> asked")
	b.click("button", "Approve")
	answered(schemas.Allow)
	b.click("main a", "support / s1")
	b.see(".outcome", "by reviewer (scripted)referred: <b>Nobody</b> asked")
}
