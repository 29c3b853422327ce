package main

import (
	"cmp"
	"context"
	"errors"

	"github.com/cepd/cepd/internal/operator"
	"github.com/cepd/cepd/internal/operator/remote"
)

const noWebhooks = "the daemon has no webhooks: start it with --alerts FILE"

type alertsCommand struct {
	Daemon remote.Flags `embed:""`

	List alertsList `cmd:"" default:"withargs" help:"List them, with what was sent and what failed."`
	Test alertsTest `cmd:"" help:"Send each a test message."`
}

type alertsList struct{ listFormat }

func (c *alertsList) Run(ctx context.Context, parent *alertsCommand) error {
	var answer struct{ Webhooks []operator.Webhook }
	if err := parent.Daemon.Get(ctx, "/v1/alerts", &answer); err != nil {
		return err
	}
	columns := []string{"name", "format", "severity", "sent", "dropped", "error"}
	return printList(c.listFormat, answer.Webhooks, noWebhooks, columns, func(w operator.Webhook) []any {
		return []any{w.Name, w.Format, string(w.Severity), w.Sent, w.Dropped, w.Error}
	})
}

type alertsTest struct{}

func (alertsTest) Run(ctx context.Context, parent *alertsCommand) (err error) {
	var answer struct{ Results []operator.Delivery }
	if err := parent.Daemon.Post(ctx, "/v1/alerts/test", nil, &answer); err != nil {
		return err
	}
	if len(answer.Results) == 0 {
		return errors.New(noWebhooks)
	}
	for _, result := range answer.Results {
		if say("%s: %s", result.Name, cmp.Or(result.Error, "delivered")); result.Error != "" {
			err = exitStatus(1)
		}
	}
	return err
}
