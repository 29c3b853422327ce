package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/cepd/cepd/internal/access/chat"
	"github.com/cepd/cepd/internal/operator/draft"
	"github.com/cepd/cepd/internal/operator/proposals"
	"github.com/cepd/cepd/internal/operator/refusal"
	"github.com/cepd/cepd/internal/operator/remote"
	"github.com/cepd/cepd/internal/text/table"
)

type draftCommand struct {
	Intent string `arg:"" help:"What the pattern should catch, and what should then happen."`

	Endpoint string        `required:"" env:"CEPD_ENDPOINT,OPENAI_BASE_URL" placeholder:"URL" help:"An OpenAI-compatible API, such as http://localhost:11434/v1."`
	Model    string        `required:"" placeholder:"NAME" help:"The model's name there."`
	APIKey   string        `name:"api-key" env:"CEPD_API_KEY,OPENAI_API_KEY" placeholder:"KEY" help:"Its key, if it needs one. Prefer the variable."`
	Tries    int           `default:"4" help:"How often the model is asked, each time with the errors so far."`
	Timeout  time.Duration `default:"5m" env:"-" help:"How long each answer may take."`
	DryRun   bool          `env:"-" help:"Print the pattern, and submit nothing."`

	Daemon remote.Flags `embed:""`
}

func (c *draftCommand) Run(ctx context.Context) error {
	if strings.TrimSpace(c.Intent) == "" || c.Tries < 1 {
		return errors.New("the intent cannot be empty, nor --tries under 1")
	}
	request := draft.Request{Intent: c.Intent, Tries: c.Tries}
	// An agent's token may propose, but not read the definitions.
	err := c.Daemon.Get(ctx, "/v1/definitions", &request.Definitions)
	if refused, ok := errors.AsType[*refusal.Error](err); err != nil && (!ok || refused.Status != refusal.Forbidden) {
		return err
	}
	request.Check = func(ctx context.Context, text string) error {
		return c.Daemon.Post(ctx, "/v1/proposals", map[string]any{"yaml": text, "dry_run": true}, new(any))
	}
	request.Failed = func(try int, faults []string) {
		fmt.Fprintf(os.Stderr, "Try %d of %d was refused:\n%s\n", try, c.Tries, safeLines(strings.Join(faults, "\n")))
	}
	text, err := draft.Write(ctx, chat.Model{URL: c.Endpoint, Name: c.Model, Key: c.APIKey, Timeout: c.Timeout}, request)
	if text != "" {
		fmt.Println(safeLines(text))
	}
	if err != nil || c.DryRun {
		return err
	}
	var p proposals.Proposal
	why := fmt.Sprintf("Drafted by %s for: %s", table.Clip(c.Model, 80), table.Clip(c.Intent, 400))
	if err := c.Daemon.Post(ctx, "/v1/proposals", map[string]any{"yaml": text, "why": why}, &p); err != nil {
		return explainUnfit(err, proposals.DraftFile)
	}
	fmt.Println()
	sayProposal(p)
	return nil
}
