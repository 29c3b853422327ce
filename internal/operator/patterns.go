package operator

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/cepd/cepd/internal/inspect/secret"
	"github.com/cepd/cepd/internal/operator/proposals"
	"github.com/cepd/cepd/internal/text/duration"
	"github.com/cepd/cepd/patterns"
	"github.com/cepd/cepd/schemas"
	"github.com/cepd/cepd/sink"
)

// Pattern is one in force, with how it has fared.
type Pattern struct {
	patterns.Info
	Stage    string `json:"stage"`
	Proposal int    `json:"proposal,omitempty"`
	Moved    bool   `json:"moved"`
	Hits
	Cost
}

// Step is the stage with its share.
func (p Pattern) Step() proposals.Step { return proposals.Judging(p.Info, p.Stage == proposals.Shadow) }

// Cost is what a pattern has taken of this daemon's lanes since it started, estimated from a sample.
type Cost struct {
	Tried   uint64  `json:"tried"` // events
	Seconds float64 `json:"seconds"`
}

// Hits count a pattern's matches.
type Hits struct {
	Matches       uint64    `json:"matches"`
	ShadowMatches uint64    `json:"shadow_matches"`
	Errors        uint64    `json:"errors"`
	HitRate       float64   `json:"hit_rate"`
	LastMatch     time.Time `json:"last_match,omitzero"`
	LastError     string    `json:"last_error,omitempty"`
}

// Patterns is the set in force.
type Patterns struct {
	Hash         string    `json:"hash"`
	CountsSource string    `json:"counts_source"`
	Notice       string    `json:"notice,omitempty"`
	Since        time.Time `json:"since"`
	Events       uint64    `json:"events"`
	Patterns     []Pattern `json:"patterns"`
}

func (s *Server) listPatterns(r *request) (any, error) { return s.patterns(r, s.daemon.Patterns()) }

func (s *Server) patterns(r *request, set *patterns.Set) (Patterns, error) {
	list := Patterns{Hash: set.Hash(), CountsSource: "archive", Since: r.moment("since", cmp.Or(r.query("since"), "24h"))}
	state, err := s.desk.State(r.ctx)
	if err := cmp.Or(r.err, err); err != nil {
		return list, err
	}
	var hits map[string]Hits
	archive, missing := s.archive()
	if archive != nil {
		if hits, list.Events, err = hitsInArchive(r.ctx, archive, list.Since); err != nil {
			missing = fmt.Sprintf("The archive did not answer (%v).", err)
		}
	}
	if missing != "" {
		list.CountsSource, list.Notice, list.Since = "daemon", missing+" These are this daemon's counts since it started.", s.started
		hits, list.Events = s.hitsSinceStart()
	}
	costs, observe := s.costs(), s.daemon.Settings().Observe
	for _, info := range set.Patterns() {
		p := Pattern{Cost: costs[info.ID], Info: info, Stage: proposals.Judging(info, observe).Stage, Proposal: proposals.Of(info.Source), Hits: hits[info.ID]}
		_, moved := state.Moved[info.ID]
		p.Moved, p.HitRate = moved && p.Proposal == 0, float64(p.Matches)/float64(max(list.Events, 1))
		list.Patterns = append(list.Patterns, p)
	}
	return list, nil
}

func hitsInArchive(ctx context.Context, archive *sink.Archive, since time.Time) (hits map[string]Hits, events uint64, _ error) {
	rows, err := archive.Query(ctx, `SELECT pattern, count(), countIf(mode = 'shadow'), countIf(error != ''), max(time), argMaxIf(error, time, error != '')
		FROM matches WHERE time >= fromUnixTimestamp64Micro({since:Int64}) GROUP BY pattern
		UNION ALL SELECT '', count(), 0, 0, max(time), '' FROM events WHERE time >= fromUnixTimestamp64Micro({since:Int64})`,
		map[string]string{"since": fmt.Sprint(since.UnixMicro())})
	if err != nil {
		return nil, 0, err
	}
	defer rows.Close()
	for hits = map[string]Hits{}; ; {
		var id string
		var h Hits
		if more, err := rows.Scan(&id, &h.Matches, &h.ShadowMatches, &h.Errors, &h.LastMatch, &h.LastError); !more {
			return hits, hits[""].Matches, err
		}
		h.LastError = secret.Mask(h.LastError)
		hits[id] = h
	}
}

func (s *Server) hitsSinceStart() (hits map[string]Hits, events uint64) {
	counters, _ := s.readMetrics()
	hits = map[string]Hits{}
	for _, c := range counters["cepd_matches_total"] {
		h := hits[c.labels["pattern"]]
		if h.Matches += c.value; c.labels["mode"] == string(schemas.Shadow) {
			h.ShadowMatches += c.value
		}
		hits[c.labels["pattern"]] = h
	}
	for _, c := range counters["cepd_match_errors_total"] {
		h := hits[c.labels["pattern"]]
		h.Errors += c.value
		hits[c.labels["pattern"]] = h
	}
	return hits, judgedEvents(counters)
}

func (s *Server) costs() map[string]Cost {
	counters, _ := s.readMetrics()
	costs := map[string]Cost{}
	for _, c := range counters["cepd_pattern_events_total"] {
		costs[c.labels["pattern"]] = Cost{Tried: c.value}
	}
	for _, c := range counters["cepd_pattern_seconds_total"] {
		costs[c.labels["pattern"]] = Cost{Tried: costs[c.labels["pattern"]].Tried, Seconds: c.exact}
	}
	return costs
}

func (s *Server) showPattern(r *request) (any, error) {
	set := s.daemon.Patterns()
	info, err := proposals.Find(set, r.PathValue("id"))
	if err != nil {
		return nil, err
	}
	state, err := s.desk.State(r.ctx)
	if err != nil {
		return nil, err
	}
	list, err := s.patterns(r, set)
	tuning := set.Tuning(info.ID)
	body := object{"yaml": (&proposals.Texts{State: state, Set: set}).Of(info), "exemptions": tuning.Exemptions, "overrides": tuning.Overrides}
	for _, p := range list.Patterns {
		if p.ID == info.ID {
			body["pattern"] = p
		}
	}
	return body, err
}

// exempt adds an exemption as a proposal that is enforced at once, so rolling that back ends it.
func (s *Server) exempt(r *request) (any, error) {
	var body struct {
		Agent   string `json:"agent"`
		Session string `json:"session"`
		User    string `json:"user"`
		When    string `json:"when"`
		For     string `json:"for"`
		Why     why    `json:"why"`
	}
	if err := r.decode(&body); err != nil {
		return nil, err
	}
	var clauses []string
	for _, part := range [][2]string{{"event.agent", body.Agent}, {"event.session", body.Session}, {`string(event.user.?id.orValue(""))`, body.User}} {
		if part[1] != "" {
			clauses = append(clauses, part[0]+" == "+strconv.Quote(part[1]))
		}
	}
	if strings.TrimSpace(body.When) != "" {
		clauses = append(clauses, "("+body.When+")")
	}
	if len(clauses) == 0 {
		r.fail(`say what is exempt: an "agent", a "session", a "user", or a condition as "when"`)
	}
	var until time.Time
	if body.For != "" {
		length, err := duration.Parse(body.For)
		if until = time.Now().Add(length).UTC().Truncate(time.Second); err != nil {
			r.fail("for: %v", err)
		}
	}
	id := proposals.BaseID(r.PathValue("id"))
	if _, err := proposals.Find(s.daemon.Patterns(), id); cmp.Or(r.err, err) != nil {
		return nil, cmp.Or(r.err, err)
	}
	text, _ := yaml.Marshal(object{"override": id, "unless": proposals.Unless(strings.Join(clauses, " && "), until)}) // only text
	number, err := s.desk.Enact(r.ctx, r.who(), string(text), string(body.Why))
	return s.afterTransition(r, number, body.Why, err)
}

func (s *Server) definitions(*request) (any, error) {
	return proposals.DefinitionsOf(s.daemon.Patterns()), nil
}

func (s *Server) rolloutPattern(r *request) (any, error) {
	var body rollout
	if err := r.decode(&body); err != nil {
		return nil, err
	}
	return s.afterMoving(r, body.Why, s.desk.MovePattern(r.ctx, r.who(), r.PathValue("id"), body.Step, string(body.Why)))
}

func (s *Server) rollbackPattern(r *request) (any, error) {
	var body reason
	if err := r.decode(&body); err != nil {
		return nil, err
	}
	return s.afterMoving(r, body.Why, s.desk.RestorePattern(r.ctx, r.who(), r.PathValue("id"), string(body.Why)))
}

func (s *Server) afterMoving(r *request, reason why, err error) (any, error) {
	if err == nil {
		err = s.apply(r.ctx, r.who(), string(reason))
	}
	if err != nil {
		return nil, err
	}
	if _, err := proposals.Find(s.daemon.Patterns(), r.PathValue("id")); err != nil {
		return object{}, nil // the files no longer have it
	}
	return s.showPattern(r)
}
