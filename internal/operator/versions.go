package operator

import (
	"context"
	"encoding/json"
	"time"

	"github.com/cepd/cepd/internal/archive/archiver"
	"github.com/cepd/cepd/internal/daemon"
	"github.com/cepd/cepd/internal/inspect/secret"
	"github.com/cepd/cepd/internal/log/retry"
	"github.com/cepd/cepd/internal/operator/proposals"
	"github.com/cepd/cepd/sink"
)

// versionCopier archives the text behind each pattern's hash. It goes by the log's configurations,
// so it misses none that was in force while the archive was away.
type versionCopier struct {
	*Server
	position uint64    // of the last configuration that was looked at
	since    time.Time // what was in force before this had been archived when the daemon started
	copied   map[[3]string]bool
}

func (s *Server) copyVersions(ctx context.Context) {
	c := versionCopier{Server: s}
	for retry.Sleep(ctx, upkeepEvery) {
		inForce := s.inForce.Load()
		if s.daemon.Status().Archive != archiver.Up || inForce == nil || inForce.Position == c.position {
			continue
		}
		round, cancel := context.WithTimeout(ctx, 10*time.Minute)
		err := c.catchUp(round, inForce)
		if cancel(); ctx.Err() == nil {
			s.daemon.Board.Report("archiving the patterns' versions", err)
		}
	}
}

func (c *versionCopier) catchUp(ctx context.Context, inForce *daemon.InForce) error {
	if c.copied == nil {
		if err := c.readCopied(ctx); err != nil {
			return err
		}
	}
	for record, err := range c.daemon.Store.Configs(ctx, c.position) {
		if err != nil {
			return err
		}
		if record.Position >= inForce.Position || record.Time <= c.since.UnixNano() {
			continue
		}
		if config, ok := readConfig(record, false); ok {
			if err := c.copy(ctx, &config); err != nil {
				return err
			}
		}
	}
	return c.copy(ctx, inForce)
}

func (c *versionCopier) readCopied(ctx context.Context) error {
	rows, err := c.daemon.Archive().Query(ctx, "SELECT pattern, pattern_hash, source, time FROM pattern_versions", nil)
	if err != nil {
		return err
	}
	defer rows.Close()
	copied := map[[3]string]bool{}
	for c.since = time.Unix(0, 0); ; {
		var key [3]string
		var at time.Time
		more, err := rows.Scan(&key[0], &key[1], &key[2], &at)
		if !more {
			if err == nil {
				c.copied = copied
			}
			return err
		}
		if copied[key] = true; at.After(c.since) {
			c.since = at
		}
	}
}

func (c *versionCopier) copy(ctx context.Context, config *daemon.InForce) error {
	state, err := c.desk.State(ctx)
	if err != nil {
		return err
	}
	var versions []sink.PatternVersion
	texts := proposals.Texts{State: state, Set: config.Patterns}
	for _, info := range config.Patterns.Patterns() {
		if c.copied[[3]string{info.ID, info.Hash, info.Source}] {
			continue
		}
		tuning := config.Patterns.Tuning(info.ID)
		around, _ := json.Marshal(object{"exemptions": tuning.Exemptions, "overrides": tuning.Overrides, "definitions": tuning.Definitions}) // plain data
		versions = append(versions, sink.PatternVersion{
			Pattern: info.ID, Hash: info.Hash, Source: info.Source, File: info.File, Time: config.Time,
			YAML: secret.Mask(texts.Of(info)), Context: secret.MaskJSON(string(around)),
		})
	}
	if err := c.daemon.Archive().InsertVersions(ctx, versions); err != nil {
		return err
	}
	for _, v := range versions {
		c.copied[[3]string{v.Pattern, v.Hash, v.Source}] = true
	}
	c.position = config.Position
	return nil
}
