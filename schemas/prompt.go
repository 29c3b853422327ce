package schemas

// PromptRequest is the body of POST /v1/prompt. Every field is optional.
type PromptRequest struct {
	Role     string   `json:"role,omitempty"`
	MaxChars int      `json:"max_chars,omitempty"` // in code points; 0 is no limit
	Layers   []Layer  `json:"layers,omitempty"`
	Tools    []string `json:"tools,omitempty"` // names to sort into Prompt.Permitted
}

// Layer is a part of a system prompt that its owner wants merged with the rules.
type Layer struct {
	Name     string `json:"name"`
	Text     string `json:"text"`
	Priority int    `json:"priority,omitempty"` // higher comes first and is cut last
	Safety   bool   `json:"safety,omitempty"`   // never cut
}

// Prompt is the rules in force for a role, as a section of a system prompt.
type Prompt struct {
	Role    string   `json:"role"`
	Text    string   `json:"text"`
	Dropped []string `json:"dropped"` // the layers that did not fit

	// The role's definition. Empty Tools or Labels allow all.
	Tools      []string `json:"tools"`
	DenyTools  []string `json:"deny_tools"`
	Labels     []string `json:"labels"`
	DenyLabels []string `json:"deny_labels"`

	Permitted []string `json:"permitted"` // those of the request's tools that the role may call
}
