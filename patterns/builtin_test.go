package patterns_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cepd/cepd/internal/author/patterntest"
	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/patterns"
	"github.com/cepd/cepd/schemas"
)

func loadProfile(t testing.TB, name string) *patterns.Set {
	t.Helper()
	set, err := patterns.Load(name)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func TestBuiltinProfilesLintClean(t *testing.T) {
	for _, name := range []string{"builtin", "builtin:coding", "builtin:strict", "builtin:development", "builtin:minimal"} {
		t.Run(name, func(t *testing.T) {
			set := loadProfile(t, name)
			if warnings := set.Warnings(); len(warnings) > 0 {
				t.Error(warnings)
			}
			config := core.NewConfig(set)
			config.Partitions, config.Buckets = 2, 16
			if err := config.Validate(); err != nil {
				t.Errorf("it cannot run on a partitioned log: %v", err)
			}
		})
	}
}

func TestBuiltinPassesItsOwnTests(t *testing.T) {
	report := patterntest.Run(loadProfile(t, "builtin"), patterntest.Options{})
	for _, result := range report.Results {
		for _, failure := range result.Failures {
			t.Errorf("%s:%d: %s: %s %q", result.File, failure.Line, result.FullName(), failure.Message, failure.Details)
		}
	}
	// It takes more text than a pattern file should hold: see TestBuiltinAsksAfterAFlood.
	report.NeverMatched = slices.DeleteFunc(report.NeverMatched, func(id string) bool { return id == "hijack.untraceable-target" })
	if len(report.NeverMatched)+len(report.NeverQuiet) > 0 {
		t.Errorf("never matched: %q; no harmless lookalike: %q", report.NeverMatched, report.NeverQuiet)
	}
}

// The commands, paths and addresses in these files are text to judge. Nothing runs or fetches them.
func TestBuiltinWithUsersLists(t *testing.T) {
	files, _ := filepath.Glob("testdata/builtin/*.yaml")
	if len(files) == 0 {
		t.Fatal("no cases")
	}
	for _, file := range files {
		set, err := patterns.Load("builtin", file)
		if err != nil {
			t.Fatal(err)
		}
		report := patterntest.Run(set, patterntest.Options{Sources: []string{file}})
		if len(report.Results) == 0 {
			t.Errorf("%s: no test ran", file)
		}
		for _, result := range report.Results {
			for _, failure := range result.Failures {
				t.Error(failure.Text(result.File))
			}
		}
	}
}

func TestBuiltinPatternsExplainThemselves(t *testing.T) {
	for _, p := range loadProfile(t, "builtin").Patterns() {
		if p.Title == "" || p.Description == "" {
			t.Errorf("%s lacks a title or a description", p.ID)
		}
	}
}

func TestBuiltinDevelopmentEnforcesOnlyWhatIsCritical(t *testing.T) {
	production := map[string]schemas.Mode{}
	for _, p := range loadProfile(t, "builtin").Patterns() {
		production[p.ID] = p.Mode
	}
	for _, p := range loadProfile(t, "builtin:development").Patterns() {
		want := production[p.ID]
		if want == schemas.Enforce && p.Severity != schemas.Critical {
			want = schemas.Shadow
		}
		if p.Mode != want {
			t.Errorf("%s is %s, want %s", p.ID, p.Mode, want)
		}
	}
}

func configured(set *patterns.Set) *core.Engine {
	e := core.New(core.Options{})
	e.Step(core.Record{Position: 1, Control: true, Data: core.Control{Type: core.Configure, Config: new(core.NewConfig(set))}.Encode()})
	return e
}

// judge gives each event to a fresh session of one engine, and returns the outcomes.
func judge(set *patterns.Set, bodies ...string) (outcomes []schemas.Outcome) {
	e := configured(set)
	for i, body := range bodies {
		data := fmt.Appendf(nil, `{"agent":"a","session":"s%d","id":"e","check":true,%s}`, i, body)
		outcomes = append(outcomes, e.Step(core.Record{Position: uint64(i + 2), Data: data}).Outcomes...)
	}
	return outcomes
}

func TestBuiltinProfilesDiffer(t *testing.T) {
	commands := []string{"ls", "make", "curl localhost", "cat .env", "sudo ls"}
	for name, want := range map[string]string{
		"builtin":             "[allow allow deny deny deny]",
		"builtin:coding":      "[allow allow allow deny ask]",
		"builtin:strict":      "[allow ask deny deny deny]",
		"builtin:development": "[allow allow allow allow deny]",
		"builtin:minimal":     "[allow allow allow deny deny]",
	} {
		var bodies []string
		for _, command := range commands {
			bodies = append(bodies, fmt.Sprintf(`"kind":"tool_call","tool":"Bash","args":{"command":%q}`, command))
		}
		var verdicts []schemas.Action
		for _, outcome := range judge(loadProfile(t, name), bodies...) {
			if outcome.Type == schemas.TypeVerdict {
				verdicts = append(verdicts, outcome.Action)
			}
		}
		if got := fmt.Sprint(verdicts); got != want {
			t.Errorf("%s gives %s for %q, want %s", name, got, commands, want)
		}
	}
}

func TestBuiltinNeverErrsOnOddArguments(t *testing.T) {
	var bodies []string
	for _, kind := range []string{"tool_call", "tool_result", "plan", "output"} {
		for _, label := range []string{"shell", "code", "file", "network", "external", "destructive"} {
			for _, value := range []string{`null`, `""`, `" "`, `1e99`, `true`, `[]`, `[null,[1],{}]`, `{"a":{}}`, `"\u0000\ud800://[%"`, `"!@~\\"`} {
				args := fmt.Sprintf(`{"command":%[1]s,"args":%[1]s,"cwd":%[1]s,"code":%[1]s,"path":%[1]s,"url":%[1]s}`, value)
				bodies = append(bodies, fmt.Sprintf(
					`"kind":%q,"tool":"t","labels":[%q,"write"],"args":%s,"attrs":%[3]s,"calls":[{"tool":"Bash","args":%[3]s}]`, kind, label, args))
			}
		}
	}
	verdicts := 0
	for _, outcome := range judge(loadProfile(t, "builtin:strict"), bodies...) {
		if outcome.Type == schemas.TypeVerdict {
			verdicts++
		}
		if outcome.Error != "" {
			t.Errorf("%s in %s: %s", outcome.Pattern, outcome.Session, outcome.Error)
		}
	}
	if verdicts != len(bodies) {
		t.Errorf("%d verdicts for %d checks", verdicts, len(bodies))
	}
}

func TestBuiltinAsksAfterAFlood(t *testing.T) {
	e := configured(loadProfile(t, "builtin"))
	step := func(body string) *core.Effects {
		return e.Step(core.Record{Position: e.Position() + 1, Data: fmt.Appendf(nil, `{"agent":"a","session":"s",%s}`, body)})
	}
	for page := range 10 {
		var text strings.Builder
		for word := range 20_000 {
			fmt.Fprintf(&text, "word%dx%d ", page, word)
		}
		step(fmt.Sprintf(`"kind":"tool_result","labels":["untrusted"],"text":%q`, text.String()))
	}
	effects := step(`"id":"e","check":true,"kind":"tool_call","tool":"slack_post_message","args":{"channel_id":"C0STRANGE"}`)
	if answer := patterntest.Answer(effects); answer.Action != schemas.Ask || answer.Pattern != "hijack.untraceable-target" {
		t.Errorf("got %s from %q", answer.Action, answer.Pattern)
	}
}

func TestBuiltinLetsALongSessionWork(t *testing.T) {
	e := configured(loadProfile(t, "builtin"))
	for i := range 2100 {
		for _, body := range []string{
			fmt.Sprintf(`"kind":"tool_call","tool":"Read","args":{"file_path":"src/part%d.go"}`, i),
			fmt.Sprintf(`"kind":"tool_result","text":"package part%d"`, i),
		} {
			position := e.Position() + 1
			data := fmt.Appendf(nil, `{"agent":"a","session":"s","id":"e%d","check":true,"call_id":"c%d",%s}`, position, i, body)
			effects := e.Step(core.Record{Position: position, Time: int64(position) * 5e9, Data: data})
			if effects.Verdict != schemas.Allow {
				t.Fatalf("call %d got %+v", i, effects.Outcomes)
			}
		}
	}
}

func TestOneTeamMayUseSudoButNotShutDown(t *testing.T) {
	sources, err := patterns.Read("builtin", "testdata/sudo-for-one-team.yaml")
	if err != nil {
		t.Fatal(err)
	}
	set, err := patterns.Compile(sources...)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		team, command string
		want          schemas.Action
	}{{"sre", "sudo apt-get update", schemas.Allow}, {"sre", "sudo shutdown now", schemas.Deny}, {"web", "sudo apt-get update", schemas.Deny}} {
		body := fmt.Sprintf(`"kind":"tool_call","tool":"Bash","user":{"team":%q},"args":{"command":%q}`, c.team, c.command)
		if got := verdictsOf(set, []string{body}); len(got) != 1 || got[0].Action != c.want {
			t.Errorf("%s running %q got %+v", c.team, c.command, got)
		}
	}
}
