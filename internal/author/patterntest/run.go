// Package patterntest runs the tests that are written in pattern files, on virtual time.
package patterntest

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/cepd/cepd/internal/author/offline"
	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/rule"
	"github.com/cepd/cepd/patterns"
	"github.com/cepd/cepd/schemas"
)

// Epoch is the time of a test's `at: 0s`.
var Epoch = time.Date(2026, time.January, 5, 9, 0, 0, 0, time.UTC)

// Options choose the tests. The zero value runs all.
type Options struct {
	Sources []string       // only the tests, and the patterns' coverage, of these sources
	Run     *regexp.Regexp // only the tests whose FullName fits
}

// Report is what the tests gave.
type Report struct {
	Results []Result `json:"results"`
	// The patterns that no test made match, and those that no test showed staying quiet.
	NeverMatched []string `json:"never_matched"`
	NeverQuiet   []string `json:"never_quiet"`
}

// Result is one test's. It passed if it has no failures.
type Result struct {
	Pattern  string    `json:"pattern,omitempty"`
	Name     string    `json:"name"`
	File     string    `json:"file"`
	Line     int       `json:"line"`
	Failures []Failure `json:"failures,omitempty"`
}

// Failure is an entry that gave something other than what it expects.
type Failure struct {
	Line    int      `json:"line"`
	Message string   `json:"message"`
	Details []string `json:"details,omitempty"` // what matched, or why the event was set aside
}

// FullName is the test's name, after its pattern's id.
func (r Result) FullName() string { return strings.TrimPrefix(r.Pattern+": "+r.Name, ": ") }

// Failed counts the tests that failed.
func (r Report) Failed() (count int) {
	for _, result := range r.Results {
		if len(result.Failures) > 0 {
			count++
		}
	}
	return count
}

// RunPath runs the tests of one source, loaded after the base sources. only may be nil.
func RunPath(path string, base []string, only *regexp.Regexp) (Report, error) {
	before, err := patterns.Read(slices.DeleteFunc(slices.Clone(base), func(source string) bool { return source == path })...)
	if err != nil {
		return Report{}, err
	}
	tested, err := patterns.Read(path)
	if err != nil {
		return Report{}, err
	}
	set, err := patterns.Compile(append(before, tested...)...)
	if err != nil {
		return Report{}, err
	}
	options := Options{Run: only}
	for _, source := range tested {
		options.Sources = append(options.Sources, source.Name)
	}
	return Run(set, options), nil
}

// Run runs a set's tests.
func Run(set *patterns.Set, options Options) Report {
	chosen := func(source string) bool { return len(options.Sources) == 0 || slices.Contains(options.Sources, source) }
	var report Report
	seen := coverage{matched: map[string]bool{}, quiet: map[string]bool{}}
	for _, test := range set.Rules().Tests {
		result := Result{Pattern: test.Pattern, Name: test.Name, File: test.File, Line: test.Line}
		if chosen(test.Source) && (options.Run == nil || options.Run.MatchString(result.FullName())) {
			result.Failures = runTest(test, seen)
			report.Results = append(report.Results, result)
		}
	}
	for _, info := range set.Patterns() {
		if !chosen(info.Source) || options.Run != nil {
			continue
		}
		if !seen.matched[info.ID] {
			report.NeverMatched = append(report.NeverMatched, info.ID)
		}
		if !seen.quiet[info.ID] {
			report.NeverQuiet = append(report.NeverQuiet, info.ID)
		}
	}
	return report
}

type coverage struct{ matched, quiet map[string]bool }

// note counts a pattern as quiet where it could have matched: one that needs several
// events only at a check, or at the end of a test.
func (c coverage) note(rules *rule.Set, outcomes []schemas.Outcome, decisive bool) {
	var matched []string
	for _, outcome := range outcomes {
		if outcome.Type == schemas.TypeMatch {
			matched = append(matched, outcome.Pattern)
			c.matched[outcome.Pattern] = c.matched[outcome.Pattern] || outcome.Error == ""
		}
	}
	for _, p := range rules.Patterns {
		if (decisive || !p.Shape.Remembers()) && !slices.Contains(matched, p.ID) {
			c.quiet[p.ID] = true
		}
	}
}

func runTest(test *rule.Test, seen coverage) (failures []Failure) {
	rules, err := test.Rules()
	if err != nil {
		return []Failure{{Line: test.Line, Message: "its definitions do not load", Details: strings.Split(err.Error(), "\n")}}
	}
	if test.Pattern != "" {
		rules = rules.Alone(test.Pattern)
	}
	driver := offline.ForRules(rules, core.DefaultConfig())
	for i, entry := range test.Entries {
		in := offline.Tick()
		if entry.Event != nil {
			in = offline.Event(entry.Event)
		}
		effects := driver.Feed(in.At(Epoch.Add(entry.At).UnixNano()))
		seen.note(rules, effects.Outcomes, i == len(test.Entries)-1 || effects.Verdict != "")
		if problem := compare(entry, effects); problem != "" {
			message := fmt.Sprintf("event %d, at %s: %s", i+1, entry.At, problem)
			failures = append(failures, Failure{entry.Line, message, details(effects)})
		}
	}
	return failures
}

// Answer returns what a test's expect is compared with: a check's verdict, or else the strongest command.
func Answer(effects *core.Effects) schemas.Outcome {
	if effects.Verdict != "" {
		return offline.Verdict(effects)
	}
	answer := schemas.Outcome{Action: schemas.Allow}
	for _, outcome := range effects.Outcomes {
		if outcome.Type == schemas.TypeCommand && !answer.Action.AtLeast(outcome.Action) {
			answer = outcome
		}
	}
	return answer
}

func compare(entry rule.Entry, effects *core.Effects) (problem string) {
	answer := Answer(effects)
	if !slices.Contains(entry.Expect, answer.Action) {
		return fmt.Sprintf("expected %s, got %s", actionNames(entry.Expect...), actionNames(answer.Action))
	}
	judged := cmp.Or(effects.Event, new(event.Event))
	args := event.Value(cmp.Or(string(answer.Args), string(judged.Args), "{}"))
	if entry.ExpectArgs != "" && args.Hash() != event.Value(entry.ExpectArgs).Hash() {
		return fmt.Sprintf("expected the arguments %s, got %s", entry.ExpectArgs, args)
	}
	if text := *cmp.Or(answer.Text, &judged.Text); entry.ExpectText != nil && text != *entry.ExpectText {
		return fmt.Sprintf("expected the text %q, got %q", *entry.ExpectText, text)
	}
	return ""
}

func actionNames(actions ...schemas.Action) string {
	var names []string
	for _, action := range actions {
		names = append(names, strings.Replace(string(action), string(schemas.Allow), "none", 1))
	}
	return strings.Join(names, " or ")
}

func details(effects *core.Effects) (lines []string) {
	switch effects.Status {
	case core.Invalid:
		lines = append(lines, "the event is invalid: "+effects.Cause)
	case core.Retry:
		lines = append(lines, "the event is a retry of an earlier one with its id")
	}
	for _, outcome := range effects.Outcomes {
		if outcome.Type != schemas.TypeMatch {
			continue
		}
		how := string(outcome.Action)
		if outcome.Suppressed {
			how += ", withheld by its cooldown"
		} else if outcome.Mode == schemas.Shadow {
			how += ", in shadow"
		}
		lines = append(lines, fmt.Sprintf("%s matched (%s): %s", outcome.Pattern, how, outcome.Reason))
	}
	if len(lines) == 0 && effects.Verdict == schemas.Terminate {
		return []string{"the session is quarantined; give this event a session of its own"}
	} else if len(lines) == 0 {
		return []string{"no pattern matched"}
	}
	return lines
}
