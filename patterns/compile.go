package patterns

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/cepd/cepd/internal/core/rule"
	"github.com/cepd/cepd/internal/text/suggest"
	"github.com/cepd/cepd/schemas"
)

var (
	shapes      = []string{"when", "sequence", "all", "window", "repeat"}
	tunableKeys = []string{"mode", "canary", "severity", "priority", "within", "cooldown", "review", "then", "unless"}
	patternKeys = slices.Concat([]string{"id", "title", "description", "guidance", "tags", "on_error", "scope", "by", "having", "consume", "tests"},
		tunableKeys, shapes)
	overrideKeys = slices.Concat([]string{"override", "description"}, tunableKeys)
	documentKeys = slices.Concat(definitionKeys, audienceKeys, []string{"tests", "id", "override"})

	// patternID keeps an id usable in a subject.
	patternID = regexp.MustCompile(`^[A-Za-z0-9_-]+(\.[A-Za-z0-9_-]+)*$`)
)

const maxIDLength = 128

// draft is a pattern as written, with what overrides have changed.
type draft struct {
	fields
	id          string
	unless      []node
	firstSource int      // that had the id
	overrides   []fields // that have been applied
}

type loader struct {
	report
	sources     []Source
	definitions definitions
	drafts      map[string]*draft
	overrides   []fields
	suites      []node // of documents that hold tests for everything
}

// Compile compiles sources, a later one replacing what an earlier one defined.
// The error is a Diagnostics.
func Compile(sources ...Source) (*Set, error) {
	l := loader{sources: slices.Clone(sources), definitions: newDefinitions(), drafts: map[string]*draft{}}
	for i := range sources {
		l.readSource(i)
	}
	for _, override := range l.overrides {
		l.applyOverride(override)
	}
	set := &Set{sources: l.sources, lists: l.definitions.lists}
	rules, builders := l.build(&l.report, &l.definitions, slices.Sorted(maps.Keys(l.drafts)))
	set.rules, set.tunings = rules, map[string]Tuning{}
	for _, b := range builders {
		set.infos = append(set.infos, b.info(sources[b.draft.file.source].Name))
		set.tunings[b.ID] = l.tuningOf(b)
		rules.Tests = append(rules.Tests, l.readTests(b.draft.get("tests"), b.ID, rules)...)
	}
	for _, suite := range l.suites {
		rules.Tests = append(rules.Tests, l.readTests(suite, "", rules)...)
	}
	if len(l.errors) > 0 {
		return nil, l.errors.sorted()
	}
	if err := set.pack(); err != nil {
		return nil, Diagnostics{{File: sources[len(sources)-1].Name, Message: err.Error()}}
	}
	l.lint(builders)
	l.lintDefinitions(rules.Compiler.Usage())
	set.oversights = l.warnings.sorted()
	l.warnings = nil
	l.lintTests(builders)
	set.warnings = slices.Concat(set.oversights, l.warnings).sorted()
	return set, nil
}

func (l *loader) readSource(source int) {
	var defining []fields
	files := l.sources[source].Files
	var listFiles []string
	for _, file := range files {
		if slices.Contains(listFiles, file.Path) {
			continue
		}
		roots := l.parse(file, source)
		listFiles = append(listFiles, listFilesIn(roots)...)
		for _, root := range roots {
			root.file.beside = files
			for _, document := range root.items() {
				if f, defines := l.readDocument(document); defines {
					defining = append(defining, f)
				}
			}
		}
	}
	l.definitions.define(&l.report, defining, l.sources[source].Name == builtinName)
}

func (l *loader) readDocument(document node) (_ fields, defines bool) {
	switch {
	case document.Kind != yaml.MappingNode:
		l.fail(document, `a document must be a mapping: a pattern with an "id", an override, definitions or tests`)
	case document.has("override"):
		l.overrides = append(l.overrides, l.fields(document, "an override", overrideKeys))
	case document.has("id") || slices.ContainsFunc(shapes, document.has):
		l.addDraft(l.fields(document, "a pattern", patternKeys))
	default:
		f := l.fields(document, "a document of definitions", documentKeys)
		l.suites = append(l.suites, f.get("tests"))
		return f, true
	}
	return fields{}, false
}

func (l *loader) addDraft(f fields) {
	at := l.require(f, "a pattern", "id")
	id := l.text(at)
	switch earlier := l.drafts[id]; {
	case at.absent():
		return
	case !patternID.MatchString(id) || len(id) > maxIDLength:
		l.fail(at, "an id is up to %d letters, digits, - and _, with single dots between its parts", maxIDLength)
	case strings.HasPrefix(id, "cepd."):
		l.fail(at, `ids that start with "cepd." are kept for the engine's own matches`)
	case earlier != nil && earlier.file.source == f.file.source:
		l.fail(at, "the pattern %q is already defined at %s", id, earlier.get("id").place())
	}
	d := &draft{fields: f, id: id, unless: f.get("unless").items(), firstSource: f.file.source}
	if replaced := l.drafts[id]; replaced != nil {
		d.firstSource = replaced.firstSource
	}
	l.drafts[id] = d
}

// applyOverride tunes one pattern of any source. A glob tunes those loaded so far,
// and switches on none that is disabled.
func (l *loader) applyOverride(override fields) {
	at := l.require(override, "an override", "override")
	target := l.text(at)
	isGlob, found := strings.ContainsAny(target, "*?[{"), at.absent()
	for id, d := range l.drafts {
		fits := id == target || isGlob && d.firstSource <= override.file.source && rule.Fits([]string{target}, id)
		// A glob whose patterns have all been replaced since is no mistake.
		if found = found || fits; !fits || id != target && d.file.source > override.file.source {
			continue
		}
		d.overrides = append(d.overrides, override)
		mode := d.get("mode")
		staysOff := isGlob && !mode.absent() && strings.EqualFold(mode.Value, string(schemas.Disabled))
		for _, key := range tunableKeys {
			if value := override.get(key); key == "unless" {
				d.unless = slices.Concat(d.unless, value.items())
			} else if !value.absent() && (key != "mode" || !staysOff) {
				d.values[key] = value
			}
		}
	}
	if !found {
		l.fail(at, "no pattern %q is loaded to override%s", target, suggest.Hint(target, slices.Sorted(maps.Keys(l.drafts))))
	}
}

// build compiles some of the drafts under the given definitions.
func (l *loader) build(r *report, d *definitions, ids []string) (*rule.Set, []*builder) {
	rules := d.compile(r)
	var builders []*builder
	for _, id := range ids {
		b := &builder{report: r, Pattern: &rule.Pattern{ID: id}, draft: l.drafts[id], compiler: rules.Compiler}
		b.build(d.actions)
		builders, rules.Patterns = append(builders, b), append(rules.Patterns, b.Pattern)
	}
	slices.SortStableFunc(rules.Patterns, func(a, b *rule.Pattern) int { return cmp.Compare(b.Priority, a.Priority) })
	return rules, builders
}
