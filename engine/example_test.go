package engine_test

import (
	"fmt"
	"log"
	"time"

	"github.com/cepd/cepd/engine"
	"github.com/cepd/cepd/patterns"
	"github.com/cepd/cepd/schemas"
)

// must keeps the examples short.
func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// check asks before a tool is called.
func check(tool string, args map[string]any) schemas.Event {
	return schemas.Event{Agent: "shop", Session: "s1", Kind: schemas.KindToolCall, Check: true, Tool: tool, Args: args}
}

func Example() {
	guard := must(engine.Load("builtin"))
	for _, command := range []string{"ls", "rm -rf /"} {
		effects := must(guard.Step(time.Now(), check("Bash", map[string]any{"command": command})))
		fmt.Printf("%s: may run: %t\n", command, !effects.Verdict.Action.AtLeast(schemas.Ask))
	}
	// Output:
	// ls: may run: true
	// rm -rf /: may run: false
}

// Patterns from text, on top of the builtin pack.
func ExampleNew() {
	sources := must(patterns.Read("builtin"))
	sources = append(sources, patterns.Source{Name: "shop", Files: []patterns.File{{Path: "shop.yaml", Text: `
id: no-discounts
when: event.kind == "tool_call" && event.tool == "discount"
then: {action: deny, reason: Discounts are paused.}
`}}})
	guard := must(engine.New(must(patterns.Compile(sources...)), engine.Options{ApprovalTimeout: 15 * time.Minute}))

	verdict := must(guard.Step(time.Now(), check("discount", nil))).Verdict
	fmt.Println(verdict.Action, verdict.Reason)
	// Output: deny Discounts are paused.
}

func ExampleEngine_Approve() {
	guard := must(engine.Load("testdata/shop.yaml"))
	ask := must(guard.Step(time.Now(), check("refund", map[string]any{"amount": 900}))).Verdict
	fmt.Println(ask.Action, ask.Reason)

	answer := must(guard.Approve(time.Now(), ask, "support")).Verdict
	fmt.Println(answer.Action, "by", answer.Operator)
	// Output:
	// ask A refund of 900 needs approval.
	// allow by support
}

func ExampleEngine_Tick() {
	guard := must(engine.Load("testdata/shop.yaml"))
	must(guard.Step(time.Now(), check("search", nil)))

	// A real program would sleep until then.
	due, _ := guard.NextTick()
	for _, outcome := range must(guard.Tick(due)).Outcomes {
		fmt.Println(outcome.Type, outcome.Action, outcome.Reason)
	}
	// Output:
	// match warn The search has not returned.
	// command warn The search has not returned.
}

func ExampleRestore() {
	guard := must(engine.Load("testdata/shop.yaml"))
	must(guard.Step(time.Now(), check("export_customers", nil)))
	snapshot := guard.Snapshot()

	restarted := must(engine.Restore(snapshot))
	verdict := must(restarted.Step(time.Now(), check("send_mail", nil))).Verdict
	fmt.Println(verdict.Action, verdict.Reason)
	// Output: terminate The customer list would leave by mail.
}
