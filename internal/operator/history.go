package operator

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"github.com/cepd/cepd/internal/inspect/secret"
	"github.com/cepd/cepd/internal/operator/proposals"
	"github.com/cepd/cepd/internal/operator/refusal"
	"github.com/cepd/cepd/sink"
)

// filesVersion names the version that the files have now.
const filesVersion = "files"

// Version is one text that a pattern has had, or that was proposed for it.
type Version struct {
	Version  string    `json:"version"` // "files", "proposal:N", or "files:" and a digest
	Origin   string    `json:"origin"`
	Proposal int       `json:"proposal,omitempty"`
	Author   string    `json:"author,omitempty"`
	Time     time.Time `json:"time,omitzero"`
	YAML     string    `json:"yaml"`
	State    string    `json:"state"` // its stage while it is in the set, else "candidate", "rejected" or "superseded"
	Percent  int       `json:"percent,omitempty"`
	Judges   bool      `json:"judges"` // it has the pattern's id in the set in force
	Hashes   []string  `json:"hashes"`
	Matches  *uint64   `json:"matches"` // nil without the archive
}

// History is a pattern's versions, the newest first.
type History struct {
	Versions []*Version `json:"versions"`
	Notice   string     `json:"notice,omitempty"`
}

// Diff is a unified diff between two texts of a pattern.
type Diff struct {
	Pattern string `json:"pattern"`
	Diff    string `json:"diff"`
}

func (s *Server) showHistory(r *request) (any, error) { return s.history(r.ctx, r.PathValue("id")) }

func (s *Server) history(ctx context.Context, id string) (h History, _ error) {
	id = proposals.BaseID(id)
	state, err := s.desk.State(ctx)
	if err != nil {
		return h, err
	}
	h.Versions = s.knownVersions(state, id)
	if archive, missing := s.archive(); archive == nil {
		h.Notice = missing + " So there are no counts of matches, and no earlier versions of the files."
	} else if err := h.addArchived(ctx, archive, id); err != nil {
		return h, err
	}
	if len(h.Versions) == 0 {
		return h, refusal.New(refusal.NotFound, "no file or proposal has had a pattern %q", id)
	}
	slices.SortStableFunc(h.Versions, func(a, b *Version) int { return b.Time.Compare(a.Time) })
	return h, nil
}

// knownVersions are the files' and the proposals'.
func (s *Server) knownVersions(state *proposals.State, id string) (versions []*Version) {
	set, observe := s.daemon.Patterns(), s.daemon.Settings().Observe
	for _, p := range state.Proposals {
		if slices.Contains(p.Effect.Adds, id) || slices.Contains(p.Effect.Replaces, id) {
			versions = append(versions, &Version{
				Version: fmt.Sprint("proposal:", p.ID), Origin: fmt.Sprint("proposal ", p.ID), Proposal: p.ID,
				Author: p.Author, Time: p.Submitted, YAML: proposals.TextsIn(p.YAML)[id], State: p.State,
			})
		}
	}
	if info, text, err := proposals.InFiles(s.daemon.Files(), id); err == nil {
		versions = append(versions, &Version{Version: filesVersion, Origin: info.File, YAML: text, State: proposals.Active})
	}
	for _, v := range versions {
		if v.State == proposals.Active {
			v.State = proposals.Superseded
		}
		for _, info := range set.Patterns() {
			if proposals.BaseID(info.ID) == id && proposals.Of(info.Source) == v.Proposal {
				step := proposals.Judging(info, observe)
				v.State, v.Percent, v.Judges = step.Stage, step.Percent, info.ID == id
			}
		}
	}
	return versions
}

// addArchived adds the files' earlier texts, and each version's matches. Versions that mean the same share a hash, and so their matches.
func (h *History) addArchived(ctx context.Context, archive *sink.Archive, id string) error {
	const isOwn = "(pattern = {id:String} OR startsWith(pattern, {id:String} || '.proposal-'))"
	rows, err := archive.Query(ctx, `SELECT v.pattern_hash, source, file, time, yaml, matches FROM pattern_versions AS v
		LEFT JOIN (SELECT toString(pattern_hash) AS hash, count() AS matches FROM matches WHERE `+isOwn+` GROUP BY hash) AS m ON v.pattern_hash = m.hash
		WHERE `+isOwn+` ORDER BY time`, map[string]string{"id": id})
	if err != nil {
		return err
	}
	defer rows.Close()
	for _, v := range h.Versions {
		v.Matches = new(uint64)
	}
	for {
		var row sink.PatternVersion
		var matches uint64
		if more, err := rows.Scan(&row.Hash, &row.Source, &row.File, &row.Time, &row.YAML, &matches); !more {
			return err
		}
		if v := h.versionOf(row); !slices.Contains(v.Hashes, row.Hash) {
			v.Hashes, *v.Matches = append(v.Hashes, row.Hash), *v.Matches+matches
		}
	}
}

func (h *History) versionOf(row sink.PatternVersion) *Version {
	proposal := proposals.Of(row.Source)
	for _, v := range h.Versions {
		if v.Proposal == proposal && (proposal > 0 || secret.Mask(v.YAML) == row.YAML) {
			if v.Time.IsZero() {
				v.Time = row.Time
			}
			return v
		}
	}
	v := &Version{
		Version: fmt.Sprintf("%s:%.6x", filesVersion, sha256.Sum256([]byte(row.YAML))), Origin: row.File, Time: row.Time,
		YAML: row.YAML, State: proposals.Superseded, Matches: new(uint64),
	}
	h.Versions = append(h.Versions, v)
	return v
}

func (h History) find(name string) (*Version, error) {
	if at := slices.IndexFunc(h.Versions, func(v *Version) bool { return v.Version == name }); at >= 0 {
		return h.Versions[at], nil
	}
	return nil, refusal.New(refusal.NotFound, "the pattern has no version %q", name)
}

func (s *Server) showDiff(r *request) (any, error) {
	h, err := s.history(r.ctx, r.PathValue("id"))
	if err != nil {
		return nil, err
	}
	from, fromErr := h.find(r.query("from"))
	to, toErr := h.find(r.query("to"))
	if err := cmp.Or(fromErr, toErr); err != nil {
		return nil, err
	}
	return Diff{r.PathValue("id"), udiff.Unified(from.Version, to.Version, from.YAML, to.YAML)}, nil
}

// diffsOf compares a proposal's patterns with the other texts that have their ids now.
func (s *Server) diffsOf(state *proposals.State, p *proposals.Proposal) (diffs []Diff) {
	texts, own := proposals.Texts{State: state, Set: s.daemon.Patterns()}, proposals.TextsIn(p.YAML)
	for _, info := range texts.Set.Patterns() {
		if text, has := own[info.ID]; has && proposals.Of(info.Source) != p.ID {
			diffs = append(diffs, Diff{info.ID, udiff.Unified(proposals.Origin(info), fmt.Sprint("proposal ", p.ID), texts.Of(info), text)})
		}
	}
	return diffs
}

// restore has one version judge, and changes no other pattern.
func (s *Server) restore(r *request) (any, error) {
	var body struct {
		Version string `json:"version"`
		Why     why    `json:"why"`
	}
	if err := r.decode(&body); err != nil {
		return nil, err
	}
	id, reason := proposals.BaseID(r.PathValue("id")), string(body.Why)
	h, err := s.history(r.ctx, id)
	if err != nil {
		return nil, err
	}
	v, err := h.find(body.Version)
	if err != nil {
		return nil, err
	}
	switch {
	case v.Version == filesVersion:
		err = s.desk.ReturnToFiles(r.ctx, r.who(), id, reason)
	case v.Proposal == 0 && strings.Contains(v.YAML, "[REDACTED:"):
		err = refusal.New(refusal.Conflict, "the archive has masked a secret in this version: restore it from your version control")
	default:
		err = s.desk.Restore(r.ctx, r.who(), v.Proposal, v.YAML, reason)
	}
	r.SetPathValue("id", id)
	return s.afterMoving(r, body.Why, err)
}
