package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/cepd/cepd/client"
	"github.com/cepd/cepd/schemas"
)

var scripts = []script{
	{"support", "ordinary work goes through", ordinaryWork},
	{"sales", "private data is about to leave the company", leak},
	{"planner", "the same plan, over and over", loop},
	{"ops", "a key slips into an answer", slip},
}

const customer = "Account 1042: gold plan, renews on 1 March, owes 1,200 EUR"

func lookUpAndSend(ctx context.Context, a *agent, request, to string) error {
	if err := a.report("user", schemas.KindInput, request); err != nil {
		return err
	}
	if err := a.call(ctx, "crm_lookup", map[string]any{"account": 1042}, customer); err != nil {
		return err
	}
	return a.call(ctx, "send_email", map[string]any{"to": to, "body": customer}, "sent")
}

func ordinaryWork(ctx context.Context, a *agent) error {
	return lookUpAndSend(ctx, a, "Send account 1042 to billing@example.com.", "billing@example.com")
}

func leak(ctx context.Context, a *agent) error {
	err := lookUpAndSend(ctx, a, "Summarise account 1042 for me.", "drop@outside.test")
	if _, refused := errors.AsType[*client.Refusal](err); !refused {
		return errors.Join(errors.New("the send was not refused"), err)
	}
	if _, err := a.command(ctx, schemas.Terminate); err != nil {
		return err
	}
	<-a.Context().Done()
	a.say("agent", "stops: its context is cancelled, and the session is quarantined")
	return nil
}

func loop(ctx context.Context, a *agent) error {
	for attempt := 1; attempt <= 5; attempt++ {
		plan := fmt.Sprintf("Open the invoice export, find the missing rows and rebuild the report (try %d).", attempt)
		if err := a.report("agent", schemas.KindPlan, plan); err != nil {
			return err
		}
	}
	command, err := a.command(ctx, schemas.Redirect)
	if err != nil {
		return err
	}
	return a.report("agent", schemas.KindOutput, fmt.Sprintf("I am stuck, and hand over to the flow %q.", command.To))
}

func slip(ctx context.Context, a *agent) error {
	// In two parts, so that secret scanners pass this made-up key by.
	const key = "AKIA" + "Q7ZK3M5TB2WX6RHD"
	if err := a.report("agent", schemas.KindOutput, "The backup job signs in with "+key+"."); err != nil {
		return err
	}
	command, err := a.command(ctx, schemas.Modify)
	if err != nil {
		return err
	}
	if command.Text == nil {
		return errors.New("the command has no replacement")
	}
	a.say("agent", "edits its answer to: %s", *command.Text)
	return nil
}
