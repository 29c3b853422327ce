package explain

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/cepd/cepd/internal/author/offline"
	"github.com/cepd/cepd/internal/author/patterntest"
	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/schemas"
)

// WriteTest writes the session as a test document that expects what the rules answer to it alone.
func (x *Explainer) WriteTest(out io.Writer) error {
	name := fmt.Sprintf("%s in the recorded session %s", x.Pattern, x.Session)
	records := append(x.records, offline.Tick().At(x.ended).Record)
	driver := offline.ForRules(x.Rules(), core.DefaultConfig())
	events := &yaml.Node{Kind: yaml.SequenceNode}
	for _, record := range records {
		at := time.Duration(record.Time - records[0].Time).Round(time.Millisecond)
		record.Time, record.Agent = patterntest.Epoch.Add(at).UnixNano(), ""
		entry := &yaml.Node{Kind: yaml.MappingNode, Style: yaml.FlowStyle, Content: []*yaml.Node{scalar("at"), scalar(at.String())}}
		if !record.Control {
			for key, value := range event.Object(record.Data[bytes.IndexByte(record.Data, '{'):]).Members() {
				if key != "time" && key != "at" && !strings.HasPrefix(key, "expect") {
					entry.Content = append(entry.Content, scalar(key), fromJSON(value))
				}
			}
		}
		answer := patterntest.Answer(driver.Feed(offline.Input{Record: record}))
		if answer.Action != schemas.Allow {
			entry.Content = append(entry.Content, scalar("expect"), scalar(string(answer.Action)))
		} else if record.Control {
			continue
		}
		events.Content = append(events.Content, entry)
	}
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	type test struct {
		Name   string     `yaml:"name"`
		Events *yaml.Node `yaml:"events"`
	}
	if err := encoder.Encode(map[string][]test{"tests": {{name, events}}}); err != nil {
		return fmt.Errorf("writing the test: %w", err)
	}
	return encoder.Close()
}

func scalar(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: strings.ToValidUTF8(text, "\ufffd")}
}

func fromJSON(value event.Value) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode}
	switch value.Type() {
	case '"':
		return scalar(value.Text())
	case '{':
		n.Kind = yaml.MappingNode
		for key, member := range event.Object(value).Members() {
			n.Content = append(n.Content, scalar(key), fromJSON(member))
		}
	case '[':
		n.Kind = yaml.SequenceNode
		for item := range value.Items() {
			n.Content = append(n.Content, fromJSON(item))
		}
	default:
		n.Value = string(value)
	}
	return n
}
