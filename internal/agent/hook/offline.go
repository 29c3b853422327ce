package hook

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cepd/cepd/client"
	"github.com/cepd/cepd/internal/access/fetch"
	"github.com/cepd/cepd/internal/access/private"
	"github.com/cepd/cepd/internal/author/hostlog"
	"github.com/cepd/cepd/internal/text/eventjson"
	"github.com/cepd/cepd/schemas"
)

const (
	policyEvery    = 5 * time.Minute
	maxPolicyBytes = 16 << 20
	// Each lies within the margin that an installation adds to the host's timeout.
	policyTimeout  = 2 * time.Second
	offlineTimeout = 12 * time.Second
)

// OfflineRequest is what a hook hands to `cepd hook offline`, which answers with a verdict for each of Events.
// It stops after the first that it refuses.
type OfflineRequest struct {
	Policy   string          // a file with the daemon's configuration
	Snapshot string          // a file with the engine's state during this outage
	Past     []schemas.Event // the session so far, for an engine that has no snapshot yet
	Reports  []schemas.Event // what no hook showed, for one that has
	Events   []schemas.Event
}

// refreshPolicy asks for the daemon's policy, at most once in policyEvery.
func (f *firing) refreshPolicy(ctx context.Context) {
	if f.PolicyFrom == "" || f.act.Moment == hostlog.SessionEnd {
		return
	}
	tried := f.kept.policy + ".tried"
	if info, err := os.Stat(tried); err == nil && time.Since(info.ModTime()).Abs() < policyEvery {
		return
	}
	if err := cmp.Or(f.FetchPolicy(ctx), os.WriteFile(tried, []byte("\n"), 0o600)); err != nil {
		f.alert("cepd could not renew the policy that it judges by while the daemon is away: %v", err)
	}
}

// FetchPolicy stores the daemon's policy for the hooks.
func (c Config) FetchPolicy(ctx context.Context) error {
	path := newStore(c, "").policy
	if path == "" {
		return errNoState
	}
	if err := private.Dir(filepath.Dir(path)); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, policyTimeout)
	defer cancel()
	daemon := fetch.Daemon{Address: c.PolicyFrom, Token: c.Client.Token, CA: c.Client.CA}
	response, err := daemon.Send(ctx, http.MethodGet, "/v1/policy", nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(io.LimitReader(response.Body, maxPolicyBytes))
	if err != nil {
		return err
	}
	var answer struct{ Error, Patterns string }
	if eventjson.Unmarshal(data, &answer) != nil || answer.Patterns == "" {
		return fmt.Errorf("%s gave no policy, for which it needs --share-policy: %s", c.PolicyFrom, cmp.Or(answer.Error, response.Status))
	}
	return private.WriteFile(path, data)
}

// judgeOffline judges by the last policy that the daemon gave, and keeps the events for it.
func (f *firing) judgeOffline(ctx context.Context, events []schemas.Event) (judgement, error) {
	if sizeOf(f.kept.policy) == 0 {
		return judgement{}, errors.New("it has not had the daemon's policy yet")
	}
	// Only the daemon can end a quarantine.
	ended, isEnded := f.kept.termination()
	outcomes := []schemas.Outcome{ended}
	if !isEnded || !events[0].Check {
		var err error
		if outcomes, err = f.askEngine(ctx, events); err != nil {
			return judgement{}, err
		}
	}
	got := judgement{verdict: allowed(events[0])}
	for i, outcome := range outcomes {
		v := client.Verdict{Outcome: outcome, Event: events[i]}
		v.Event.Tool = cmp.Or(outcome.Tool, v.Event.Tool)
		if outcome.Text != nil {
			v.Event.Text = *outcome.Text
		}
		if outcome.Args != nil {
			v.Event.Args = nil
			if err := eventjson.Unmarshal(outcome.Args, &v.Event.Args); err != nil {
				return got, err
			}
		}
		got.add(v)
		v.Event.Attrs["offline"] = true
		f.reportLater(v.Event, v)
	}
	return got, nil
}

func (f *firing) askEngine(ctx context.Context, events []schemas.Event) (outcomes []schemas.Outcome, err error) {
	request := OfflineRequest{Policy: f.kept.policy, Snapshot: f.kept.snapshot(), Reports: f.reports, Events: events}
	if sizeOf(request.Snapshot) == 0 {
		request.Past = f.past()
		f.alert("The cepd daemon is away. The hook judges by its last policy, and reports once it is back.")
	}
	data, err := eventjson.Marshal(request)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, offlineTimeout)
	defer cancel()
	var complaint strings.Builder
	engine := exec.CommandContext(ctx, f.Cepd, "hook", "offline")
	engine.Stdin, engine.Stderr = bytes.NewReader(data), &complaint
	if data, err = engine.Output(); err != nil {
		return nil, errors.New(cmp.Or(strings.TrimSpace(complaint.String()), err.Error()))
	}
	if eventjson.Unmarshal(data, &outcomes) != nil || len(outcomes) == 0 || len(outcomes) > len(events) {
		return nil, fmt.Errorf("%s gave no verdict", f.Cepd)
	}
	return outcomes, nil
}

// past reads what the session did while the daemon was there, so that an outage does not clear its history.
func (f *firing) past() (events []schemas.Event) {
	logs := slices.Concat([]string{f.input.Log, f.input.ownLog(f.Host)}, f.input.subagentLogs(f.Host))
	slices.Sort(logs)
	for _, log := range slices.Compact(logs) {
		reader := hostlog.NewReader(f.Host.Name, log)
		readLog(log, max(0, sizeOf(log)-maxBacklogBytes), func(line map[string]any) {
			for _, act := range reader.Read(line) {
				more := f.events(act)
				more[0].Usage.Tokens = reader.TakeTokens()
				events = append(events, more...)
			}
		})
	}
	slices.SortStableFunc(events, func(a, b schemas.Event) int { return a.Time.Compare(b.Time) })
	// The log may already hold the call at hand.
	for i, e := range slices.Backward(events) {
		if f.act.Moment == hostlog.BeforeTool && e.CallID == f.act.Call() && e.Kind == schemas.KindToolCall {
			return slices.Delete(events, i, i+1)
		}
	}
	return events
}
