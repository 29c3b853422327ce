package scan

import (
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/cepd/cepd/internal/author/offline"
	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/inspect/secret"
	"github.com/cepd/cepd/internal/text/table"
	"github.com/cepd/cepd/schemas"
)

// Finding is something that would not have gone ahead as it did. Its secrets are masked.
type Finding struct {
	Time    time.Time      `json:"time"`
	Host    string         `json:"host"`
	Session string         `json:"session"`
	Folder  string         `json:"folder,omitempty"`
	Kind    string         `json:"kind"`
	Tool    string         `json:"tool,omitempty"`
	What    string         `json:"what"`
	Action  schemas.Action `json:"action"`
	Pattern string         `json:"pattern"`
	Reason  string         `json:"reason"`
}

// Report gathers a scan's findings. Its zero value is ready.
type Report struct {
	Sessions, Calls int
	Findings        []Finding

	job   Job
	ended map[string]bool // the job's sessions that were terminated
}

const maxWhatCharacters = 400

// Add counts an event. What follows a termination would not have happened, so it is no further finding.
func (r *Report) Add(job Job, effects *core.Effects) {
	if job != r.job {
		r.job, r.ended = job, map[string]bool{}
		r.Sessions++
	}
	e, verdict := effects.Event, offline.Verdict(effects)
	if e.Kind == event.ToolCall {
		r.Calls++
	}
	if !verdict.Action.AtLeast(schemas.Modify) || r.ended[e.Session] {
		return
	}
	r.ended[strings.Clone(e.Session)] = verdict.Action == schemas.Terminate
	what := e.Text
	if e.Kind == event.ToolCall {
		what = cmp.Or(e.Args.Get("command").Text(), secret.MaskJSON(string(e.Args)))
	}
	r.Findings = append(r.Findings, Finding{
		Time: verdict.Time, Host: job.Host, Session: strings.Clone(e.Session), Folder: strings.Clone(e.Attrs.Get("cwd").Text()),
		Kind: e.Kind.String(), Tool: strings.Clone(e.Tool), What: strings.Clone(table.Clip(secret.Mask(what), maxWhatCharacters)),
		Action: verdict.Action, Pattern: verdict.Pattern, Reason: secret.Mask(verdict.Reason),
	})
}

// Sort puts the latest finding first.
func (r *Report) Sort() {
	slices.SortStableFunc(r.Findings, func(a, b Finding) int { return b.Time.Compare(a.Time) })
}

// Summary is one sentence on it all.
func (r *Report) Summary() string {
	count := map[schemas.Action]int{}
	for _, f := range r.Findings {
		count[f.Action]++
	}
	stopped := len(r.Findings) - count[schemas.Ask] - count[schemas.Modify]
	return fmt.Sprintf("Sessions: %d. Calls: %d. cepd would have stopped %d, asked about %d and changed %d.",
		r.Sessions, r.Calls, stopped, count[schemas.Ask], count[schemas.Modify])
}

//go:embed report.html
var page string

// WriteHTML writes one page that loads nothing and runs nothing.
func (r *Report) WriteHTML(out io.Writer) error {
	t, err := template.New("").Funcs(template.FuncMap{"visible": table.Safe}).Parse(page)
	if err != nil {
		return err
	}
	return t.Execute(out, r)
}
