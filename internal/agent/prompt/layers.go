package prompt

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"go.yaml.in/yaml/v3"

	"github.com/cepd/cepd/schemas"
)

// ReadLayers reads a YAML or JSON file that holds a list of layers.
func ReadLayers(path string) ([]schemas.Layer, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	var all []schemas.Layer
	for {
		var layers []schemas.Layer
		if err := decoder.Decode(&layers); errors.Is(err, io.EOF) {
			return all, nil
		} else if err != nil {
			return nil, fmt.Errorf("%s must be a list of layers, each with name, text, priority and safety: %w", path, err)
		}
		all = append(all, layers...)
	}
}
