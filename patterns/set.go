// Package patterns loads pattern files, with every error in them, into a Set that the engine runs.
package patterns

import (
	"fmt"
	"slices"

	"github.com/cepd/cepd/internal/core/rule"
	"github.com/cepd/cepd/schemas"
)

// Set is a compiled set of patterns and definitions. It is safe for concurrent use.
type Set struct {
	rules                *rule.Set
	infos                []Info
	lists                map[string][]any
	tunings              map[string]Tuning
	sources              []Source
	bundle               []byte
	hash                 string
	warnings, oversights Diagnostics
}

// Info describes a pattern, with its overrides applied.
type Info struct {
	ID          string           `json:"id"`
	Title       string           `json:"title,omitempty"`
	Description string           `json:"description,omitempty"`
	Guidance    string           `json:"guidance,omitempty"` // for an agent's system prompt
	Tags        []string         `json:"tags,omitempty"`
	Severity    schemas.Severity `json:"severity"`
	Action      schemas.Action   `json:"action"`
	Mode        schemas.Mode     `json:"mode"`
	Canary      int              `json:"canary"` // the percentage of sessions in which Enforce holds
	By          string           `json:"by"`
	Hash        string           `json:"hash"` // of all that decides its matches and actions, its mode aside
	Source      string           `json:"source"`
	File        string           `json:"file"`
	Line        int              `json:"line"`
}

// Role says which agents have a role, and what they may use. An empty Tools or Labels allows all.
type Role struct {
	Name, Description  string
	Agents             []string // globs, as the tools are
	Tools, DenyTools   []string
	Labels, DenyLabels []string
}

// Permits reports whether the role may use a tool with those labels.
func (r Role) Permits(tool string, labels []string) bool {
	return (*rule.Role)(&r).Permits(tool, labels)
}

// Load reads and compiles sources, as Read and Compile do.
func Load(sources ...string) (*Set, error) {
	read, err := Read(sources...)
	if err != nil {
		return nil, err
	}
	return Compile(read...)
}

// Patterns describes the patterns, disabled ones too, by id.
func (s *Set) Patterns() []Info { return slices.Clone(s.infos) }

// Sources returns what the set was compiled from.
func (s *Set) Sources() []Source { return slices.Clone(s.sources) }

// Hash identifies the sources' names and texts.
func (s *Set) Hash() string { return s.hash }

// Warnings returns what is allowed but probably not meant.
func (s *Set) Warnings() Diagnostics { return slices.Clone(s.warnings) }

// Oversights returns the warnings that may change what is judged: all but those about missing tests.
func (s *Set) Oversights() Diagnostics { return slices.Clone(s.oversights) }

// Rules returns the compiled form, which only cepd's own engine can use.
func (s *Set) Rules() *rule.Set { return s.rules }

// Role returns the role with that name.
func (s *Set) Role(name string) (Role, bool) {
	if role := s.rules.Catalogue.Role(name); role != nil {
		return Role(*role), true
	}
	return Role{}, false
}

// Roles returns the roles, by name.
func (s *Set) Roles() []Role {
	var roles []Role
	for _, role := range s.rules.Catalogue.Roles {
		roles = append(roles, Role(role))
	}
	return roles
}

// List returns a named list's items as text.
func (s *Set) List(name string) []string {
	var items []string
	for _, item := range s.lists[name] {
		items = append(items, fmt.Sprint(item))
	}
	return items
}

// ToolLabels returns the labels that the catalogue gives a tool.
func (s *Set) ToolLabels(tool string) []string {
	return slices.Clone(s.rules.Catalogue.Describe(tool).Labels)
}
