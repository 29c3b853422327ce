// Package standin judges for a hook while its daemon is away, with the engine and the daemon's last policy.
package standin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/cepd/cepd/internal/access/private"
	"github.com/cepd/cepd/internal/agent/hook"
	"github.com/cepd/cepd/internal/author/offline"
	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/text/eventjson"
	"github.com/cepd/cepd/patterns"
	"github.com/cepd/cepd/schemas"
)

const lockPause = 10 * time.Millisecond

// Judge returns a verdict for each of the request's events, up to the first refusal. A report is allowed.
func Judge(ctx context.Context, request hook.OfflineRequest, now time.Time) ([]schemas.Outcome, error) {
	if err := private.Dir(filepath.Dir(request.Snapshot)); err != nil {
		return nil, err
	}
	lock := flock.New(request.Snapshot + ".lock")
	if _, err := lock.TryLockContext(ctx, lockPause); err != nil {
		return nil, err
	}
	defer func() { _ = lock.Unlock() }()

	driver, history, err := open(request)
	if err != nil {
		return nil, err
	}
	for _, e := range history {
		if e.Time.IsZero() || e.Time.After(now) {
			e.Time = now
		}
		_, _ = feed(driver, e, e.Time) // one that was too large for the daemon did not count there either
	}
	var verdicts []schemas.Outcome
	for _, e := range request.Events {
		verdict, err := feed(driver, e, now)
		if err != nil {
			return nil, err
		}
		verdict.Action = cmp.Or(verdict.Action, schemas.Allow)
		if verdicts = append(verdicts, verdict); verdict.Action.AtLeast(schemas.Ask) {
			break
		}
	}
	return verdicts, private.WriteFile(request.Snapshot, driver.State().Snapshot())
}

// open returns the engine of this outage, and the events that it has yet to hear of.
func open(request hook.OfflineRequest) (*offline.Driver, []schemas.Event, error) {
	snapshot, err := os.ReadFile(request.Snapshot)
	if err == nil {
		driver, err := offline.Restore(snapshot)
		if err != nil {
			// The next hook starts afresh from the host's log.
			return nil, nil, errors.Join(fmt.Errorf("%s was damaged: %w", request.Snapshot, err), os.Remove(request.Snapshot))
		}
		return driver, request.Reports, nil
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, err
	}
	var config core.Config
	data, err := os.ReadFile(request.Policy)
	if err = cmp.Or(err, json.Unmarshal(data, &config)); err != nil {
		return nil, nil, fmt.Errorf("read the stored policy: %w", err)
	}
	set, err := patterns.Unbundle(config.Patterns)
	if err != nil {
		return nil, nil, fmt.Errorf("the stored policy does not compile with this release: %w", err)
	}
	config.ReviewTimeout = 0 // the reviewer is the daemon's
	driver, err := offline.New(set, config, core.Options{})
	return driver, request.Past, err
}

func feed(driver *offline.Driver, e schemas.Event, at time.Time) (schemas.Outcome, error) {
	data, err := eventjson.Encode(&e)
	if err != nil {
		return schemas.Outcome{}, err
	}
	return offline.Verdict(driver.Feed(offline.Event(data).At(at.UnixNano()))), nil
}
