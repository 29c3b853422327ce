package operator

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cepd/cepd/internal/core/outcome"
	"github.com/cepd/cepd/internal/core/rule"
	"github.com/cepd/cepd/internal/log/outputs"
	"github.com/cepd/cepd/internal/operator/refusal"
	"github.com/cepd/cepd/internal/operator/timeline"
	"github.com/cepd/cepd/schemas"
	"github.com/cepd/cepd/sink"
)

// matches gives the latest matches or, after a cursor, those that follow.
func (s *Server) matches(r *request) (any, error) {
	limit, following := r.limit(100), r.query("after") != ""
	after := r.number("after", 0, math.MaxInt64)
	var wait time.Duration
	if text := r.query("wait"); text != "" {
		var err error
		if wait, err = time.ParseDuration(text); err != nil || wait < 0 || wait > time.Minute {
			r.fail("wait is a duration of up to a minute, such as 25s")
		}
	}
	if r.err != nil {
		return nil, r.err
	}
	last, err := outputs.Last(r.ctx, s.daemon.Store)
	if err != nil {
		return nil, err
	}
	var matches []schemas.Outcome
	if !following || after > last {
		latest, err := outputs.Latest(r.ctx, s.daemon.Store, outputs.Matches, last, limit, func(*schemas.Outcome) bool { return true })
		for _, stored := range latest {
			matches = append(matches, stored.Outcome)
		}
		if after = last; err != nil || len(matches) > 0 || wait == 0 {
			return object{"matches": matches, "cursor": after}, err
		}
	}
	ctx, cancel := s.untilStopped(r.Context(), wait+requestTimeout)
	defer cancel()
	err = outputs.Read(ctx, s.daemon.Store, outputs.Matches, after, wait, func(cursor uint64, match schemas.Outcome) bool {
		matches, after = append(matches, match), cursor
		return len(matches) < limit
	})
	return object{"matches": matches, "cursor": after}, err
}

// matchSearch asks for a page of matches.
type matchSearch struct {
	text, hash, page string
	below            []schemas.Severity // are left out
	enforcedOnly     bool
	limit            int
}

// Found is a page of matches, the newest first.
type Found struct {
	Source  string            `json:"source"`
	Notice  string            `json:"notice,omitempty"`
	Matches []schemas.Outcome `json:"matches"`
	Next    string            `json:"next,omitempty"` // the page that follows
}

func mentions(wanted string, texts ...string) bool {
	wanted = strings.ToLower(strings.TrimSpace(wanted))
	return slices.ContainsFunc(texts, func(text string) bool { return wanted == "" || strings.Contains(strings.ToLower(text), wanted) })
}

func (s *Server) searchMatches(r *request) (any, error) {
	q := matchSearch{text: strings.TrimSpace(r.query("q")), hash: r.query("hash"), page: r.query("page"), enforcedOnly: r.flag("enforced"), limit: r.limit(100)}
	least := slices.Index(rule.Severities, schemas.Severity(cmp.Or(r.query("severity"), "info")))
	if least < 0 {
		r.fail("the severity is info, low, medium, high or critical")
	}
	if r.err != nil {
		return nil, r.err
	}
	q.below = rule.Severities[:least]
	archive, missing := s.archive()
	if archive != nil {
		return q.inArchive(r.ctx, archive)
	}
	found, err := q.inOutputs(r.ctx, s)
	found.Notice = missing + " These are the matches that NATS still holds."
	return found, err
}

var errPage = refusal.New(refusal.Invalid, "this page is not of this search, or the archive has come or gone since: search again")

func (q matchSearch) inOutputs(ctx context.Context, s *Server) (Found, error) {
	through, err := strconv.ParseUint(cmp.Or(q.page, fmt.Sprint(math.MaxInt64)), 10, 64)
	if err != nil {
		return Found{}, errPage
	}
	latest, err := outputs.Latest(ctx, s.daemon.Store, outputs.Matches, through, q.limit+1, func(o *schemas.Outcome) bool {
		return !slices.Contains(q.below, o.Severity) && (!q.enforcedOnly || o.Mode != schemas.Shadow) &&
			(q.hash == "" || slices.Contains(strings.Split(q.hash, ","), o.PatternHash)) &&
			mentions(q.text, o.Pattern, o.Agent, o.Session, o.User, o.Reason, string(o.Action))
	})
	found := Found{Source: "log"}
	if len(latest) > q.limit {
		found.Next, latest = fmt.Sprint(latest[0].Cursor), latest[1:]
	}
	for _, stored := range slices.Backward(latest) {
		found.Matches = append(found.Matches, stored.Outcome)
	}
	return found, err
}

func (q matchSearch) inArchive(ctx context.Context, archive *sink.Archive) (Found, error) {
	nanos, id, isOwn := strings.Cut(cmp.Or(q.page, fmt.Sprint(math.MaxInt64, "/")), "/")
	if _, err := strconv.ParseInt(nanos, 10, 64); err != nil || !isOwn {
		return Found{}, errPage
	}
	matches, err := timeline.ReadOutcomes(ctx, archive, `type = 'match' AND (toUnixTimestamp64Nano(time), id) <= ({nanos:Int64}, {id:String})
		AND (severity = '' OR position({below:String}, severity) = 0) AND (mode != 'shadow' OR NOT {enforced:Bool})
		AND ({hash:String} = '' OR has(splitByChar(',', {hash:String}), pattern_hash))
		AND positionCaseInsensitiveUTF8(concatWithSeparator('\n', pattern, agent, session, user_id, reason, action), {text:String}) > 0
		ORDER BY time DESC, id DESC LIMIT {limit:UInt64}`, map[string]string{
		"nanos": nanos, "id": id, "below": fmt.Sprint(q.below), "enforced": fmt.Sprint(q.enforcedOnly),
		"hash": q.hash, "text": q.text, "limit": fmt.Sprint(q.limit + 1),
	})
	found := Found{Source: "archive"}
	for i, match := range matches {
		if i == q.limit {
			found.Next = fmt.Sprint(match.Time.UnixNano(), "/", match.ID)
		} else {
			found.Matches = append(found.Matches, outcome.Masked(match))
		}
	}
	return found, err
}
