package client_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cepd/cepd/client"
	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/testkit/agenttest"
	"github.com/cepd/cepd/internal/text/eventjson"
	"github.com/cepd/cepd/schemas"
)

func TestDescribe(t *testing.T) {
	t.Parallel()
	d := agenttest.Start(t)
	c := connect(t, d, client.Options{})
	// batches returns how many definitions each of the session's events holds, if the daemon can read it.
	batches := func(t *testing.T, session string) (sizes []int) {
		t.Helper()
		if err := c.Flush(t.Context()); err != nil {
			t.Fatal(err)
		}
		for _, e := range d.Events(session) {
			data, _ := eventjson.Marshal(e)
			if err := new(event.Event).Decode(data); err != nil {
				t.Error(err)
			}
			sizes = append(sizes, len(e.Tools))
		}
		return sizes
	}
	catalogue := func(count, bytes int) (tools []schemas.ToolDefinition) {
		for i := range count {
			tools = append(tools, schemas.ToolDefinition{Name: fmt.Sprint("tool", i), Description: strings.Repeat("x", bytes)})
		}
		return tools
	}
	nested := func(levels int) (schema map[string]any) {
		for range levels {
			schema = map[string]any{"not": schema}
		}
		return schema
	}

	t.Run("a catalogue is split by count and by size", func(t *testing.T) {
		for name, c2 := range map[string]struct {
			tools []schemas.ToolDefinition
			want  []int
		}{"many": {catalogue(1030, 1), []int{1024, 6}}, "long": {catalogue(4, 300_000), []int{3, 1}}} {
			err := open(t, c, name, client.SessionOptions{}).Describe(c2.tools...)
			if got := batches(t, name); err != nil || !slices.Equal(got, c2.want) {
				t.Errorf("%s: %v, %v", name, got, err)
			}
		}
	})
	t.Run("only what is new or changed is sent again", func(t *testing.T) {
		s, tools := open(t, c, "again", client.SessionOptions{}), catalogue(3, 1)
		err := errors.Join(s.Describe(tools...), s.Describe(tools...))
		tools[1].Description = "changed"
		if err, got := errors.Join(err, s.Describe(tools...)), batches(t, "again"); err != nil || !slices.Equal(got, []int{3, 1}) {
			t.Errorf("%v, %v", got, err)
		}
	})
	t.Run("one that cannot be sent is named, and the rest go", func(t *testing.T) {
		err := open(t, c, "unfit", client.SessionOptions{}).Describe(
			schemas.ToolDefinition{Name: "huge", Description: strings.Repeat("x", schemas.MaxEventBytes)},
			schemas.ToolDefinition{Name: "deep", InputSchema: nested(62)},
			schemas.ToolDefinition{Name: "fits", InputSchema: nested(61)},
		)
		if !errors.Is(err, client.ErrTooLarge) || !strings.Contains(err.Error(), `"huge"`) || !strings.Contains(err.Error(), `"deep"`) {
			t.Error(err)
		}
		if got := batches(t, "unfit"); !slices.Equal(got, []int{1}) {
			t.Error(got)
		}
	})
}
