package inventory

import (
	"io"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/cepd/cepd/internal/inspect/infer"
	"github.com/cepd/cepd/internal/text/table"
)

const heading = `What cepd inferred. Correct it, and load it after builtin. An entry ends inference for its tool.
Take "untrusted" off a tool whose results no stranger can write.
A private result that an external tool sends to a stranger then ends the session, where inference only asks.`

// catalogueLabels are the inferred labels that mean something in a catalogue.
var catalogueLabels = []string{infer.Untrusted, infer.Private, infer.Network, infer.Write, infer.External, infer.Destructive}

var globCharacters = regexp.MustCompile(`[*?\[\]{}\\]`)

type entry struct {
	Match   []string `yaml:"match,flow"`
	Labels  []string `yaml:"labels,flow"`
	Targets []string `yaml:"targets,flow,omitempty"`
}

// WriteYAML writes the inferred tools as a catalogue, with the reasons as comments.
func WriteYAML(out io.Writer, tools []Tool) error {
	entries := &yaml.Node{Kind: yaml.SequenceNode}
	for _, tool := range tools {
		if tool.Basis != Inferred {
			continue
		}
		e := entry{Match: []string{globCharacters.ReplaceAllString(tool.Name, `\$0`)}, Targets: tool.Targets}
		var reasons []string
		for i, label := range tool.Labels {
			if slices.Contains(catalogueLabels, label) {
				e.Labels, reasons = append(e.Labels, label), append(reasons, table.Safe(tool.Why[i]))
			}
		}
		node := new(yaml.Node)
		if err := node.Encode(e); err != nil {
			return err
		}
		node.HeadComment = strings.Join(reasons, "\n")
		entries.Content = append(entries.Content, node)
	}
	key := &yaml.Node{Kind: yaml.ScalarNode, Value: "tools", HeadComment: heading}
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	if err := encoder.Encode(&yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{key, entries}}); err != nil {
		return err
	}
	return encoder.Close()
}
