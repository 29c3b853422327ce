package sink

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sync/errgroup"

	"github.com/cepd/cepd/internal/testkit/chtest"
	"github.com/cepd/cepd/schemas"
)

var noon = time.Date(2026, 3, 1, 12, 0, 0, 123456789, time.UTC)

func open(t testing.TB, dsn string) *Archive {
	t.Helper()
	a, err := Open(dsn)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = a.Close() })
	return a
}

func insert(t testing.TB, a *Archive, b Batch) {
	t.Helper()
	if err := a.Insert(t.Context(), &b); err != nil {
		t.Fatal(err)
	}
}

func execute(t *testing.T, a *Archive, statement string) {
	t.Helper()
	if err := a.conn.Exec(t.Context(), statement); err != nil {
		t.Fatal(err)
	}
}

// expect compares a query's rows, each printed as fmt prints a slice.
func expect(t *testing.T, a *Archive, query, want string) {
	t.Helper()
	rows, err := a.Query(t.Context(), query, nil)
	if err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	defer rows.Close()
	got := ""
	for values, err := range rows.All() {
		if err != nil {
			t.Fatalf("%s: %v", query, err)
		}
		got += fmt.Sprint(values)
	}
	if got != want {
		t.Errorf("%s\n got %s\nwant %s", query, got, want)
	}
}

func accepted(position uint64, at time.Time, agent, session string) Event {
	return Event{Log: "L", Position: position, Time: at, Status: "accepted", Agent: agent, Session: session}
}

func outcome(of Event, typ schemas.Type, id string) Outcome {
	return Outcome{of.Log, schemas.Outcome{Type: typ, ID: id, Time: of.Time, Position: of.Position, Agent: of.Agent, Session: of.Session}}
}

func TestRedeliveriesCountOnce(t *testing.T) {
	a := open(t, chtest.Start(t).DSN())
	var all Batch
	for i := range uint64(500) {
		e := accepted(i+1, noon.Add(time.Duration(i)*5*time.Minute), "a", "s")
		e.Status, e.Tokens = []string{"accepted", "refused", "retry", "invalid", "approved"}[i%5], 1
		all.Events = append(all.Events, e)
		all.Outcomes = append(all.Outcomes, outcome(e, schemas.TypeMatch, "m1"), outcome(e, schemas.TypeMatch, "m2"),
			outcome(e, schemas.TypeVerdict, "v"), outcome(e, schemas.TypeCommand, "c"))
	}
	all.Quarantines = []Quarantine{{Log: "L", Position: 3, Time: noon, Agent: "a"}}
	all.Ledger = []LedgerEntry{{Log: "L", Number: 1, Time: noon, Hash: "h"}}
	insert(t, a, Batch{})
	execute(t, a, "SYSTEM STOP MERGES stored_events")
	insert(t, a, all)
	random := rand.New(rand.NewPCG(1, 2))
	for range 4 {
		from := random.IntN(400)
		insert(t, a, Batch{all.Events[from : from+random.IntN(100)], all.Outcomes[from:], all.Quarantines, all.Ledger})
	}
	expect(t, a, "SELECT count() > 500 FROM stored_events", "[1]")
	expect(t, a, "SELECT sum(tokens) FROM events WHERE session = 's'", "[200]")
	for view, rows := range map[string]int{
		"events": 200, "retries": 100, "refused_input": 100, "approved_events": 100,
		"matches": 1000, "verdicts": 500, "commands": 500, "quarantines": 1, "ledger": 1,
	} {
		expect(t, a, "SELECT count() FROM "+view, fmt.Sprintf("[%d]", rows))
	}

	again := all.Events[0]
	again.Log = "a log made anew"
	insert(t, a, Batch{Events: []Event{again}})
	expect(t, a, "SELECT count() FROM events", "[201]")
}

func TestEveryFieldLandsInItsColumn(t *testing.T) {
	a := open(t, chtest.Start(t).DSN())
	read := Event{
		Log: "L", Position: 7, Time: noon, Status: "refused", Verdict: schemas.Ask, Agent: "agent", Session: "session",
		ID: "id", Kind: "kind", Check: true, ClaimedTime: noon.Add(time.Hour), Tool: "tool", CallID: "call", Args: "args",
		Calls: "calls", Text: "text", Error: "error", Size: 9, Labels: []string{"label"}, Targets: []string{"t1", "t2"},
		Role: "role", User: `{"id":42}`, Env: "env", Root: "root", Tokens: 3, Cost: 0.5, Attrs: "attrs", Raw: "raw",
		Inferred: []string{"i"}, Hosts: []string{"h"}, Paths: []string{"p"}, Recipients: []string{"r"},
	}
	send := accepted(9, noon, "agent", "session")
	send.ID, send.ClaimedTime = "send", time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)
	full := schemas.Outcome{
		Type: schemas.TypeVerdict, ID: "id", Time: noon, Agent: "agent", Session: "session", EventID: "send", Position: 9,
		Action: schemas.Modify, Pattern: "pattern", PatternHash: "hash", Severity: schemas.High, Reason: "reason",
		Evidence: []string{"id", "send"}, EvidencePositions: []uint64{7, 9}, CallID: "call", Tool: "tool", Args: []byte("{}"),
		Text: new("text"), To: "to", Mode: schemas.Shadow, Suppressed: true, Error: "error", Expires: noon, Operator: "operator",
		User: "ann", Passage: &schemas.Passage{EventID: "id", Text: "do it"},
	}
	match := full
	match.Type, match.Text = schemas.TypeMatch, nil
	insert(t, a, Batch{
		Events:   []Event{read, send},
		Outcomes: []Outcome{{"L", full}, {"L", match}},
		Ledger:   []LedgerEntry{{"L", 1, noon, "who", "action", "subject", "why", "{}", "previous", "hash"}},
	})

	at := noon.String()
	expect(t, a, "SELECT * FROM events WHERE position = 7", "[L 7 "+at+" agent session id kind true refused ask tool call "+
		`args calls text error 9 [label] [t1 t2] role {"id":42} env root 3 0.5 attrs `+read.ClaimedTime.String()+" raw 42 [i] [h] [p] [r]]")
	expect(t, a, "SELECT claimed_time FROM events WHERE position = 9", "[<nil>]")
	expect(t, a, "SELECT * FROM verdicts", "[L 9 id "+at+" agent session send modify pattern hash high reason "+
		"[id send] [7 9] call tool {} text to error "+at+" operator ann]")
	expect(t, a, "SELECT mode, suppressed, text, passage FROM matches", `[shadow true <nil> {"event_id":"id","text":"do it"}]`)
	expect(t, a, "SELECT * FROM ledger", "[L 1 "+at+" who action subject why {} previous hash]")
	expect(t, a, `SELECT e.id FROM matches m ARRAY JOIN m.evidence_positions AS p
		JOIN events e ON e.log = m.log AND e.position = p ORDER BY p`, "[id][send]")
}

func TestRecordsComeBackInOrder(t *testing.T) {
	a := open(t, chtest.Start(t).DSN())
	const session = "it's \\N\t? {x:y}\n' OR 1 --"
	var want []Record
	var events []Event
	for i, status := range []string{"accepted", "retry", "refused", "invalid", "accepted"} {
		e := accepted(uint64(i+1), noon.Add(time.Duration(i/2)*24*time.Hour), "a", session)
		e.Status, e.Raw = status, fmt.Sprintf("{\"unknown\":%d}\xff", i)
		events = append([]Event{e}, events...)
		want = append(want, Record{e.Log, e.Position, e.Time, e.Agent, e.Session, e.Status, e.Raw})
	}
	insert(t, a, Batch{Events: append(events, accepted(8, noon, "b", session), accepted(9, noon, "a", "other"))})
	for _, c := range []struct {
		since, until time.Time
		want         []Record
	}{{want: want}, {want[2].Time, want[4].Time, want[2:4]}} {
		var got []Record
		for r, err := range a.Records(t.Context(), Filter{"a", session, c.since, c.until}) {
			if err != nil {
				t.Fatal(err)
			}
			got = append(got, r)
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Error(diff)
		}
	}
}

func TestDaemonsMigrateAtOnce(t *testing.T) {
	dsn := chtest.Start(t).DSN()
	a := open(t, dsn)
	execute(t, a, "DROP DATABASE cepd SYNC")
	var daemons errgroup.Group
	for i := range uint64(6) {
		daemon := open(t, dsn)
		daemons.Go(func() error {
			return daemon.Insert(t.Context(), &Batch{Events: []Event{accepted(i, noon, "a", "s")}})
		})
	}
	if err := daemons.Wait(); err != nil {
		t.Fatal(err)
	}

	// A migration that stopped halfway runs again, and keeps the rows.
	execute(t, a, "TRUNCATE migrations")
	execute(t, a, "DROP VIEW ledger")
	insert(t, a, Batch{})
	expect(t, a, "SELECT (SELECT count() FROM events), (SELECT count() FROM ledger)", "[6 0]")

	// A ClickHouse that comes back empty costs one failed insert.
	execute(t, a, "DROP DATABASE cepd SYNC")
	batch := Batch{Events: []Event{accepted(1, noon, "a", "s")}}
	if a.Insert(t.Context(), &batch) == nil {
		t.Error("an insert without tables succeeded")
	}
	insert(t, a, batch)
}

func TestInsertGivesUpOnAHungServer(t *testing.T) {
	server := chtest.Start(t)
	a := open(t, server.DSN())
	batch := Batch{Events: []Event{accepted(1, noon, "a", "s")}}
	insert(t, a, batch)
	if err := syscall.Kill(server.PID(), syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(50*time.Millisecond, cancel)
	if err := a.Insert(ctx, &batch); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if err := syscall.Kill(server.PID(), syscall.SIGCONT); err != nil {
		t.Fatal(err)
	}
	insert(t, a, batch)
	expect(t, a, "SELECT count() FROM events", "[1]")
}

func TestQueriesOnlyRead(t *testing.T) {
	a := open(t, chtest.Start(t).DSN())
	insert(t, a, Batch{Events: []Event{accepted(1, noon, "a", "s")}})
	for _, statement := range []string{
		"TRUNCATE stored_events", "DROP DATABASE cepd", "DELETE FROM stored_events WHERE 1",
		"INSERT INTO stored_events (status) SELECT 'accepted'",
		"INSERT INTO stored_events (status) SETTINGS readonly = 0 SELECT 'accepted'",
	} {
		if _, err := a.Query(t.Context(), statement, nil); err == nil || !strings.Contains(err.Error(), "readonly") {
			t.Errorf("%s: %v", statement, err)
		}
	}
	expect(t, a, "SELECT count() FROM events", "[1]")
	expect(t, a, "SELECT NULL, toDate('2026-03-01'), toInt128(5), [1, 2]", "[<nil> 2026-03-01 5 [1 2]]")
	expect(t, a, "SELECT number + 1 AS n, count() FROM numbers(2) GROUP BY n WITH TOTALS ORDER BY n", "[1 1][2 1][0 2]")
}

func TestBadDSNHidesItsPassword(t *testing.T) {
	for _, dsn := range []string{"clickhouse://u:hunter2@host:port/", "clickhouse://u:hunter2%zz@host", "hunter2", ""} {
		if _, err := Open(dsn); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: %v", dsn, err)
		}
	}
}

func TestRetention(t *testing.T) {
	a := open(t, chtest.Start(t).DSN())
	day := func(n int) time.Time { return noon.AddDate(0, 0, n) }
	var b Batch
	for _, n := range []int{0, 20} {
		for _, key := range [][2]string{{"a", "plain"}, {"a", "held"}, {"b", "held"}, {"freed", "s"}, {"whole", "s"}} {
			e := accepted(uint64(len(b.Events)), day(n), key[0], key[1])
			e.ID = fmt.Sprint(key[0], "/", key[1], "/", n)
			b.Events, b.Outcomes = append(b.Events, e), append(b.Outcomes, outcome(e, schemas.TypeMatch, e.ID))
		}
	}
	b.Quarantines = []Quarantine{
		{"L", 1, day(10), "a", "held", false}, {"L", 2, day(11), "a", "held", true},
		{"L", 3, day(10), "freed", "", false}, {"L", 4, day(11), "freed", "", true},
		{"L", 5, day(10), "whole", "", false},
	}
	insert(t, a, b)
	const held = "[a/held/0][freed/s/0][whole/s/0][a/held/20]"
	for _, step := range []struct {
		today     int
		retention Retention
		columns   string
		want      string
	}{
		{90, DefaultRetention(), "count()", "[10]"},
		{999, Retention{}, "count()", "[10]"},
		{91, DefaultRetention(), "id", held + "[a/plain/20][b/held/20][freed/s/20][whole/s/20]"},
		{999, Retention{Days: 90}, "id", held + "[whole/s/20]"},
		{400, DefaultRetention(), "count()", "[5]"},
		{401, DefaultRetention(), "id", "[a/held/20][whole/s/20]"},
		{421, DefaultRetention(), "count()", "[0]"},
	} {
		if err := a.Expire(t.Context(), day(step.today), step.retention); err != nil {
			t.Fatal(err)
		}
		for _, view := range []string{"events", "matches"} {
			expect(t, a, "SELECT "+step.columns+" FROM (SELECT id FROM "+view+" ORDER BY time, id)", step.want)
		}
	}
}

// twoOldDays leaves a plain session and a quarantined one on one day, and a plain one on the next.
func twoOldDays(t *testing.T, a *Archive) {
	b := Batch{Quarantines: []Quarantine{{"L", 1, noon, "a", "held", false}}}
	for i, e := range []Event{accepted(1, noon, "a", "plain"), accepted(2, noon, "a", "held"), accepted(3, noon.AddDate(0, 0, 1), "a", "plain")} {
		b.Events, b.Outcomes = append(b.Events, e), append(b.Outcomes, outcome(e, schemas.TypeMatch, fmt.Sprint(i)))
	}
	insert(t, a, b)
}

func TestRetentionDropsADayOfAnySize(t *testing.T) {
	a := open(t, chtest.Start(t).DSN()+"?max_partition_size_to_drop=1")
	twoOldDays(t, a)
	if err := a.conn.Exec(t.Context(), "ALTER TABLE stored_events DROP PARTITION '2026-03-02'"); err == nil {
		t.Fatal("the limit of one byte is not in force")
	}
	if err := a.Expire(t.Context(), noon.AddDate(0, 0, 999), DefaultRetention()); err != nil {
		t.Fatal(err)
	}
	expect(t, a, "SELECT count() FROM events", "[0]")
}

func TestADayThatCannotExpireHoldsUpNoOther(t *testing.T) {
	a := open(t, chtest.Start(t).DSN())
	twoOldDays(t, a)
	execute(t, a, "DROP VIEW quarantines") // which only the younger day needs
	execute(t, a, "RENAME TABLE stored_events TO elsewhere")
	err := a.Expire(t.Context(), noon.AddDate(0, 0, 401), DefaultRetention())
	if err == nil || !strings.Contains(err.Error(), "stored_events") || !strings.Contains(err.Error(), "2026-03-02") {
		t.Errorf("the error is %v", err)
	}
	expect(t, a, "SELECT position FROM matches", "[3]")
}

// BenchmarkInsert writes batches of 30,000 events of about 400 bytes.
func BenchmarkInsert(b *testing.B) {
	a := open(b, chtest.Start(b).DSN())
	random := rand.New(rand.NewPCG(1, 2))
	batch := Batch{Events: make([]Event, 30_000)}
	for i := range batch.Events {
		e := accepted(uint64(i), noon, fmt.Sprint("agent-", i%50), fmt.Sprint("session-", random.IntN(5000)))
		e.ID, e.Kind, e.Tool, e.Labels = fmt.Sprint("e", i), "tool_call", "send_email", []string{"external"}
		e.Args = fmt.Sprintf(`{"to":"%x@example.com","body":"%s"}`, random.Uint32(), strings.Repeat(fmt.Sprintf("order %d is late; ", random.Uint32()), 10))
		e.Raw = fmt.Sprintf(`{"id":%q,"agent":%q,"session":%q,"kind":%q,"tool":%q,"args":%s}`, e.ID, e.Agent, e.Session, e.Kind, e.Tool, e.Args)
		batch.Events[i] = e
	}
	insert(b, a, Batch{})
	b.ReportAllocs()
	for b.Loop() {
		for i := range batch.Events {
			batch.Events[i].Position += uint64(len(batch.Events))
		}
		insert(b, a, batch)
	}
	b.ReportMetric(float64(b.N*len(batch.Events))/b.Elapsed().Seconds(), "events/s")
}

func TestTheFirstReleasesTablesAreMigrated(t *testing.T) {
	dsn := chtest.Start(t).DSN()
	old := open(t, dsn)
	if err := old.createDatabase(t.Context()); err != nil {
		t.Fatal(err)
	}
	if _, err := old.appliedMigration(t.Context()); err != nil {
		t.Fatal(err)
	}
	if err := old.apply(t.Context(), 1, "migrations/0001_tables.sql"); err != nil {
		t.Fatal(err)
	}
	execute(t, old, `INSERT INTO stored_events (log, position, time, agent, session, user, kind, status, check, verdict, labels, targets)
		VALUES ('L', 1, now(), 'a', 's', '{"id":"ann"}', 'tool_call', 'refused', true, 'ask', ['external'], ['bo@b.test'])`)
	execute(t, old, `INSERT INTO stored_outcomes (type, log, position, id, time, agent, session, action, operator)
		VALUES ('verdict', 'L', 1, '1', now(), 'a', 's', 'ask', ''), ('verdict', 'L', 1, '2', now(), 'a', 's', 'allow', 'op')`)

	a := open(t, dsn)
	insert(t, a, Batch{Events: []Event{accepted(2, noon, "a", "other")}})
	expect(t, a, "SELECT position, recipients, hosts FROM events ORDER BY position", "[1 [bo@b.test] []][2 [] []]")
	expect(t, a, "SELECT outcome, decided_by, user_id FROM checks", "[approved op ann]")
	if err := a.Erase(t.Context(), "ann"); err != nil {
		t.Fatal(err)
	}
	expect(t, a, "SELECT (SELECT count() FROM verdicts), count() FROM events", "[0 1]")
}
