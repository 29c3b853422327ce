package client

import (
	"context"

	"github.com/cepd/cepd/schemas"
)

// Prompt fetches the rules in force for a role, merged with the request's layers.
func (c *Client) Prompt(ctx context.Context, request schemas.PromptRequest) (schemas.Prompt, error) {
	return c.daemon.Prompt(ctx, request)
}

// PermittedTools returns those of the named tools that the role may call.
func (c *Client) PermittedTools(ctx context.Context, role string, tools ...string) ([]string, error) {
	prompt, err := c.Prompt(ctx, schemas.PromptRequest{Role: role, Tools: tools})
	return prompt.Permitted, err
}
