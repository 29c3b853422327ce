package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/cepd/cepd/internal/operator/proposals"
	"github.com/cepd/cepd/internal/text/table"
)

// What the operator commands share.

type whyFlag struct {
	Why string `env:"-" placeholder:"TEXT" help:"The reason, for the ledger."`
}

func (f whyFlag) body() map[string]any { return map[string]any{"why": f.Why} }

type listFormat struct {
	Format table.Format `default:"table" enum:"table,json,tsv,csv" help:"One of ${enum}."`
}

const briefCharacters = 60

// printList prints a row for each item or, as JSON, all of it.
func printList[T any](f listFormat, items []T, none string, columns []string, row func(T) []any) error {
	if f.Format == table.JSON {
		for _, item := range items {
			if err := printJSON(item, ""); err != nil {
				return err
			}
		}
		return nil
	}
	if len(items) == 0 && f.Format == table.Text {
		_, err := fmt.Fprintln(os.Stderr, none)
		return err
	}
	out := table.New(os.Stdout, f.Format, columns...)
	for _, item := range items {
		values := row(item)
		for i, value := range values {
			if text, isText := value.(brief); isText && f.Format == table.Text {
				values[i] = table.Clip(string(text), briefCharacters)
			} else if isText {
				values[i] = string(text)
			}
		}
		if err := out.Row(values...); err != nil {
			return err
		}
	}
	return out.Flush()
}

func printJSON(value any, indent string) error {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := fmt.Print(table.SafeJSON(text.String()))
	return err
}

// brief is a cell that a table for people shortens.
type brief string

// say prints a line in which the arguments cannot drive the terminal.
func say(format string, args ...any) { fmt.Println(table.Safe(fmt.Sprintf(format, args...))) }

func safeLines(text string) string {
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	for i, line := range lines {
		lines[i] = table.Safe(line)
	}
	return strings.Join(lines, "\n")
}

// explainUnfit prints all that is wrong with a draft, under the name of its file.
func explainUnfit(err error, file string) error {
	unfit, ok := errors.AsType[*proposals.Unfit](err)
	if !ok {
		return err
	}
	for _, fault := range unfit.Review.Faults() {
		if rest, inDraft := strings.CutPrefix(fault, proposals.DraftFile+":"); inDraft {
			fault = file + ":" + rest
		}
		fmt.Fprintln(os.Stderr, safeLines(fault))
	}
	return exitStatus(1)
}
