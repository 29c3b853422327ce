package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/cepd/cepd/internal/author/explain"
	"github.com/cepd/cepd/internal/author/replay"
	"github.com/cepd/cepd/internal/core/rule"
	"github.com/cepd/cepd/internal/text/suggest"
	"github.com/cepd/cepd/internal/text/table"
)

type explainCommand struct {
	recordingFlags
	Pattern string   `arg:"" help:"The pattern's id."`
	Files   []string `arg:"" name:"file" help:"As for replay."`
	Session string   `help:"The session. Default: the first in the files."`
	Agent   string   `help:"Its agent, if several have a session of that name."`
	AsTest  bool     `help:"Print the session as a test that expects what happens now, not the explanation."`
}

func (c *explainCommand) Run() error {
	r := new(replay.Replay)
	x := &explain.Explainer{Pattern: c.Pattern, Agent: c.Agent, Session: c.Session, Rules: func() *rule.Set { return r.InForce().Rules() }}
	r.Engine.Trace, r.Each = x.Trace, x.Finish
	if err := c.run(r, c.Files); err != nil {
		return err
	}
	var ids []string
	for _, info := range r.InForce().Patterns() {
		ids = append(ids, info.ID)
	}
	switch {
	case !slices.Contains(ids, c.Pattern):
		return fmt.Errorf("no pattern %q is loaded%s", c.Pattern, suggest.Hint(c.Pattern, ids))
	case x.Events == 0 && c.Session == "":
		return errors.New("the files hold no valid event")
	case x.Events == 0:
		return fmt.Errorf("the files hold no event of the session %q", c.Session)
	case c.AsTest:
		return x.WriteTest(os.Stdout)
	}
	fmt.Printf("%s in the session %s of %s\n\n%s\nevents: %d, matches: %d\n", c.Pattern, table.Safe(x.Session), table.Safe(x.Agent), x, x.Events, x.Matches)
	return nil
}
