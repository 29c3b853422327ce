package schemas

import _ "embed"

// EventJSONSchema is the JSON Schema (draft 2020-12) of an Event.
//
//go:embed event.schema.json
var EventJSONSchema string

// OutcomeJSONSchema is the JSON Schema (draft 2020-12) of an Outcome.
//
//go:embed outcome.schema.json
var OutcomeJSONSchema string

// PatternJSONSchema is the JSON Schema (draft 7, which editors know) of one document in a pattern file.
//
//go:embed patterns.schema.json
var PatternJSONSchema string
