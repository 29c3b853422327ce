package patterns

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/cepd/cepd/schemas"
)

func TestSchemaHasTheLoadersKeys(t *testing.T) {
	var schema map[string]any
	if err := json.Unmarshal([]byte(schemas.PatternJSONSchema), &schema); err != nil {
		t.Fatal(err)
	}
	for path, keys := range map[string][]string{
		"pattern": patternKeys, "override": overrideKeys, "definitions": slices.Concat([]string{"tests"}, definitionKeys, audienceKeys),
		"exception": exceptionKeys, "definitions properties for": forKeys,
		"then": thenKeys, "sequenceStep": sequenceStepKeys, "allStep": allStepKeys, "window": windowKeys, "repeat": repeatKeys,
		"tools items": toolKeys, "roles additionalProperties": roleKeys, "tests items": testKeys,
		"tests items properties events items": slices.Concat(entryKeys, eventKeys),
	} {
		at := schema
		for _, step := range strings.Fields("definitions " + path + " properties") {
			at = at[step].(map[string]any)
		}
		if diff := cmp.Diff(slices.Sorted(slices.Values(keys)), slices.Sorted(maps.Keys(at))); diff != "" {
			t.Errorf("%s: -loader +schema\n%s", path, diff)
		}
	}
}

func TestSchemaAcceptsWhatLoads(t *testing.T) {
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(schemas.PatternJSONSchema))
	if err != nil {
		t.Fatal(err)
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("patterns.json", document); err != nil {
		t.Fatal(err)
	}
	schema := compiler.MustCompile("patterns.json")
	validate := func(file File) (errs []error) {
		for _, root := range new(report).parse(file, 0) {
			value, err := jsonschema.UnmarshalJSON(strings.NewReader(string(appendJSON(nil, root))))
			if err == nil {
				err = schema.Validate(value)
			}
			if err != nil {
				errs = append(errs, err)
			}
		}
		return errs
	}
	sources, err := Read("builtin", "../internal/author/patterntest/testdata/language", "../internal/author/starter/files")
	if err != nil {
		t.Fatal(err)
	}
	for _, source := range sources {
		for _, file := range source.Files {
			for _, err := range validate(file) {
				t.Errorf("%s: %v", file.Path, err)
			}
		}
	}
	for _, bad := range []string{"id: a\nwhen: x\nwithn: 3s", "id: a\nsequence: [{when: x}]", "id: a\nwhen: x\nthen: {action: stop}"} {
		if len(validate(File{"bad.yaml", bad})) == 0 {
			t.Errorf("the schema accepts %q", bad)
		}
	}
}
