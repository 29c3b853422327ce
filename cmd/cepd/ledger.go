package main

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"net/url"
	"os"
	"slices"
	"time"

	"github.com/cepd/cepd/internal/operator/ledger"
	"github.com/cepd/cepd/internal/operator/remote"
	"github.com/cepd/cepd/internal/text/lines"
	"github.com/cepd/cepd/internal/text/table"
)

type ledgerCommand struct {
	Daemon remote.Flags `embed:""`

	List   ledgerList   `cmd:"" default:"withargs" help:"List the latest entries."`
	Show   ledgerShow   `cmd:"" help:"Show all of one entry, with an edit's diffs."`
	Export ledgerExport `cmd:"" help:"Print every entry as JSON Lines."`
	Verify ledgerVerify `cmd:"" help:"Check the hash chain, and compare it with the archive's copy."`
}

// read returns up to limit entries before a number, oldest first.
func (c *ledgerCommand) read(ctx context.Context, subject, search string, before uint64, limit int) (entries []ledger.Entry, _ error) {
	for more := true; more && len(entries) < limit; {
		var page struct {
			Entries []ledger.Entry
			More    bool
		}
		path := fmt.Sprintf("/v1/ledger?subject=%s&q=%s&before=%d&limit=%d", url.QueryEscape(subject), url.QueryEscape(search), before, min(1000, limit-len(entries)))
		if err := c.Daemon.Get(ctx, path, &page); err != nil {
			return nil, err
		}
		if entries, more = append(entries, page.Entries...), page.More; more {
			before = entries[len(entries)-1].Number
		}
	}
	slices.Reverse(entries)
	return entries, nil
}

type ledgerList struct {
	Subject string `env:"-" help:"Only those about this, such as proposal:3 or files."`
	Search  string `env:"-" placeholder:"TEXT" help:"Only those that hold this text."`
	Limit   int    `default:"50" help:"The most to list."`
	listFormat
}

func (c *ledgerList) Run(ctx context.Context, parent *ledgerCommand) error {
	entries, err := parent.read(ctx, c.Subject, c.Search, math.MaxInt64, c.Limit)
	if err != nil {
		return err
	}
	columns := []string{"number", "time", "who", "action", "subject", "why", "detail"}
	return printList(c.listFormat, entries, "There is no such entry.", columns, func(e ledger.Entry) []any {
		return []any{e.Number, e.Time, e.Who, e.Action, brief(e.Subject), brief(e.Why), brief(e.Detail)}
	})
}

type ledgerShow struct {
	Number uint32 `arg:"" help:"The entry's number."`
}

func (c *ledgerShow) Run(ctx context.Context, parent *ledgerCommand) error {
	entries, err := parent.read(ctx, "", "", uint64(c.Number)+1, 1)
	if err != nil {
		return err
	}
	if len(entries) == 0 || entries[0].Number != uint64(c.Number) {
		return fmt.Errorf("the ledger has no entry %d", c.Number)
	}
	e := entries[0]
	say("%s UTC  %s  %s %s", e.Time.Format(time.DateTime), e.Who, e.Action, e.Subject)
	say("why: %s", e.Why)
	say("hash: %s", e.Hash)
	var fields map[string]json.RawMessage
	var texts struct {
		YAML  string
		Files []struct{ Path, SHA256, Diff string }
	}
	if e.Decode(&fields) != nil || e.Decode(&texts) != nil {
		return fmt.Errorf("entry %d is damaged", e.Number)
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if name != "yaml" && name != "files" {
			say("%s: %s", name, fields[name])
		}
	}
	for _, f := range texts.Files {
		texts.YAML += fmt.Sprintf("\n%s  %s\n%s", table.Safe(f.Path), f.SHA256, f.Diff)
	}
	_, err = fmt.Println(safeLines(texts.YAML))
	return err
}

type ledgerExport struct{}

func (ledgerExport) Run(ctx context.Context, parent *ledgerCommand) error {
	return (&ledgerList{Limit: math.MaxInt, listFormat: listFormat{table.JSON}}).Run(ctx, parent)
}

type ledgerVerify struct {
	File string `arg:"" optional:"" type:"existingfile" help:"Check this export, with no daemon."`
	Head string `env:"-" placeholder:"HASH" help:"A head that an earlier verify printed, which must still be in the chain."`
}

func (c *ledgerVerify) Run(ctx context.Context, parent *ledgerCommand) (err error) {
	var v ledger.Verification
	if c.File == "" {
		err = parent.Daemon.Get(ctx, "/v1/ledger/verify?head="+url.QueryEscape(c.Head), &v)
	} else {
		v, err = c.verifyFile()
	}
	if err != nil {
		return err
	}
	for _, line := range slices.Concat(v.Problems, v.Notes) {
		say("%s", line)
	}
	if !v.OK {
		return exitStatus(1)
	}
	say("The ledger is intact: %d entries, head %s", v.Entries, v.Head)
	return nil
}

func (c *ledgerVerify) verifyFile() (v ledger.Verification, _ error) {
	file, err := os.Open(c.File)
	if err != nil {
		return v, err
	}
	defer file.Close()
	var entries []ledger.Entry
	for line, err := range lines.Read(c.File, file) {
		var e ledger.Entry
		if err != nil {
			return v, err
		}
		if err := json.Unmarshal(line.Data, &e); err != nil {
			return v, fmt.Errorf("%s:%d: %w", c.File, line.Number, err)
		}
		entries = append(entries, e)
	}
	if len(entries) == 0 {
		return v, fmt.Errorf("%s holds no entry", c.File)
	}
	head, err := ledger.ReadHead(entries, c.Head)
	return ledger.Verify(entries, head), err
}
