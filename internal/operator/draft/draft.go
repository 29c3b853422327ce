// Package draft has a language model write a pattern with tests, and mend what is wrong with it.
package draft

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/cepd/cepd/internal/access/chat"
	"github.com/cepd/cepd/internal/operator/proposals"
)

//go:embed guide.txt
var guide string

const maxFaults = 20

// Request is what to draft.
type Request struct {
	Intent      string
	Definitions proposals.Definitions // of which the model is told only the names
	Tries       int
	// Check returns a *proposals.Unfit for a text that the model should mend.
	Check func(ctx context.Context, text string) error
	// Failed is told of each such try.
	Failed func(try int, faults []string)
}

// Write returns the first text that passes the check, or else the last with an error.
func Write(ctx context.Context, model chat.Model, r Request) (text string, _ error) {
	conversation := []chat.Message{{Role: "system", Content: guide + describe(r.Definitions)}, {Role: "user", Content: r.Intent}}
	for try := 1; try <= r.Tries; try++ {
		answer, err := model.Complete(ctx, conversation)
		if err != nil {
			return text, fmt.Errorf("ask the model: %w", err)
		}
		text = yamlOf(answer.Conclusion())
		err = r.Check(ctx, text)
		unfit, isUnfit := errors.AsType[*proposals.Unfit](err)
		if !isUnfit {
			return text, err
		}
		faults := unfit.Review.Faults()
		faults = faults[:min(len(faults), maxFaults)]
		r.Failed(try, faults)
		conversation = append(conversation, chat.Message{Role: "assistant", Content: answer.Text},
			chat.Message{Role: "user", Content: "That was refused. Mend these faults, and answer with the whole pattern again.\n\n" + strings.Join(faults, "\n")})
	}
	return text, fmt.Errorf("the model gave no sound pattern in %d tries, so nothing was submitted", r.Tries)
}

func describe(d proposals.Definitions) (text string) {
	kinds := map[string][]string{"labels": d.Labels, "lists": d.Lists, "values": d.Values, "roles": d.Roles, "macros": slices.Sorted(maps.Keys(d.Macros))}
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		if len(kinds[kind]) > 0 {
			text += fmt.Sprintf("\nThe %s defined here: %s", kind, strings.Join(kinds[kind], ", "))
		}
	}
	return text
}

var fenced = regexp.MustCompile("(?ms)^```(\\w*)[ \t]*\r?\n(.*?)^```")

// yamlOf takes the last YAML block of an answer, or else all of it.
func yamlOf(answer string) string {
	for _, block := range slices.Backward(fenced.FindAllStringSubmatch(answer, -1)) {
		if slices.Contains([]string{"", "yaml", "yml"}, strings.ToLower(block[1])) {
			return block[2]
		}
	}
	return strings.TrimSpace(answer) + "\n"
}
