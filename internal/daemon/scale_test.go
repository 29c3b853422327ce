package daemon_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/cepd/cepd/internal/archive/export"
	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/daemon"
	"github.com/cepd/cepd/internal/log/bus"
	"github.com/cepd/cepd/internal/log/outputs"
	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/internal/testkit/daemontest"
	"github.com/cepd/cepd/patterns"
	"github.com/cepd/cepd/schemas"
)

func awaitShares(t *testing.T, d *daemontest.Daemon, want ...int) {
	t.Helper()
	eventually(t, fmt.Sprint("the lanes are shared ", want), func() bool {
		status, held := d.Status(), map[string]int{}
		for _, holder := range status.Lanes {
			held[holder.Daemon]++
		}
		var shares []int
		for _, id := range status.Daemons {
			shares = append(shares, held[id])
		}
		slices.Sort(shares)
		return status.Ready && slices.Equal(shares, want)
	})
}

func TestLanesMoveWithTheirStateAsDaemonsJoinAndLeave(t *testing.T) {
	t.Parallel()
	server := daemontest.StartNATS(t)
	first := start(t, guard, "--nats", server.URL, "--partitions", "3")
	for i := range 4 {
		remember(t, first.URL(), fmt.Sprint(i))
	}
	second := start(t, guard, "--nats", server.URL)
	awaitShares(t, second, 2, 2)
	wantRemembered(t, second.URL(), "0")
	third := start(t, guard, "--nats", server.URL, "--cold-standby")
	awaitShares(t, third, 1, 1, 2)
	wantRemembered(t, first.URL(), "1")
	first.Stop()
	awaitShares(t, third, 2, 2)
	wantRemembered(t, third.URL(), "2")
	second.Stop()
	awaitShares(t, third, 4)
	wantRemembered(t, third.URL(), "3")
	third.Stop()

	js, err := jetstream.New(connect(t, server.URL))
	must(t, err)
	if _, err := daemontest.Open(t, "--nats", server.URL, "--patterns", third.Flags.Patterns[0], "--partitions", "2"); err == nil || !strings.Contains(err.Error(), "--partitions 3") {
		t.Errorf("another number of partitions: %v", err)
	}
	for _, stream := range []string{bus.LogStream, bus.JournalStream} {
		must(t, js.DeleteStream(t.Context(), stream))
	}
	anew := start(t, guard, "--nats", server.URL, "--partitions", "2")
	awaitShares(t, anew, 3)
	remember(t, anew.URL(), "0")
	wantRemembered(t, anew.URL(), "0")
}

const perUser = `---
id: budget
by: user
within: 1h
window: {when: 'event.kind == "tool_call" && event.tool == "buy"', having: count > 40}
then: {action: terminate}
`

func TestAKeyThatSpansPartitionsIsCountedInOnePlace(t *testing.T) {
	t.Parallel()
	d := start(t, guard+perUser, "--partitions", "4")
	commands := listen(t, connect(t, d.Bus.URL()), "cep.control.>")
	var events []string
	for i := range 41 {
		events = append(events, call(fmt.Sprint("s", i), "buy", `"user":{"id":"u"}`))
	}
	post(t, d.URL(), events...)
	command := commands.await(1)[0]
	if command.Pattern != "budget" || command.Session != "s40" || command.Action != schemas.Terminate {
		t.Errorf("the command is %+v", command)
	}
	wantVerdict(t, d.URL(), call(command.Session, "x"), schemas.Terminate)
	wantVerdict(t, d.URL(), call(otherSession(d, "fresh"), "x"), schemas.Allow)
	if matches := replayed(t, d, export.Range{}); len(matches) != 1 || matches[0].Position != command.Position {
		t.Errorf("a replay gives %+v", matches)
	}
}

func TestPartitioningByAgentLetsItsQuotaDeny(t *testing.T) {
	t.Parallel()
	d := start(t, strings.Replace(guard, "id: quota", "id: quota\nby: agent", 1), "--partitions", "2", "--partition-by", "agent")
	for i, want := range []schemas.Action{schemas.Allow, schemas.Allow, schemas.Allow, schemas.Deny} {
		wantVerdict(t, d.URL(), call(fmt.Sprint(i), "pay"), want)
	}
}

func TestTheBuiltinPatternsRunOnSeveralPartitions(t *testing.T) {
	t.Parallel()
	d := daemontest.Start(t, "--partitions", "2")
	d.AwaitSaid("sources=builtin")
	wantVerdict(t, d.URL(), call("s", "x"), schemas.Allow)
}

func TestAnOperatorReachesEveryPartitionFromAnyDaemon(t *testing.T) {
	t.Parallel()
	server := daemontest.StartNATS(t)
	start(t, guard, "--nats", server.URL, "--partitions", "3")
	d := start(t, guard, "--nats", server.URL)
	awaitShares(t, d, 2, 2)
	sessions := []string{"s", otherSession(d, "s")}
	for _, session := range sessions {
		// Two of these outgrow one message.
		for _, id := range []string{`"id":"1"`, `"id":"2"`} {
			wantVerdict(t, d.URL(), call(session, "deploy", id, `"text":"`+strings.Repeat("x", 600_000)+`"`), schemas.Ask)
		}
	}
	approvals, err := d.Approvals(t.Context())
	must(t, err)
	if len(approvals) != 4 || approvals[0].Event.Tool != "deploy" {
		t.Fatalf("%d approvals wait", len(approvals))
	}
	order := func(control core.Control) {
		position, err := d.Order(t.Context(), control)
		must(t, err)
		must(t, d.AwaitJudged(t.Context(), control.Agent, control.Session, position))
	}
	cursor, err := outputs.Last(t.Context(), d.Store)
	must(t, err)
	order(core.Control{Type: core.Approve, Agent: "a", Session: "s", EventID: "1", Operator: "op"})
	found := false
	must(t, outputs.Read(t.Context(), d.Store, outputs.ToSession(schemas.TypeVerdict, "a", "s"), cursor, cepdtest.Patience, func(_ uint64, o schemas.Outcome) bool {
		found = o.Operator == "op" && o.Action == schemas.Allow
		return !found
	}))
	if !found {
		t.Error("the approval's verdict did not follow")
	}

	order(core.Control{Type: core.Terminate, Agent: "a"})
	listed, err := d.Sessions(t.Context(), core.SessionQuery{Limit: 10})
	must(t, err)
	for _, session := range sessions {
		if !slices.ContainsFunc(listed, func(s core.SessionInfo) bool { return s.Session == session && s.Quarantined }) {
			t.Errorf("%s is not listed in quarantine: %+v", session, listed)
		}
		wantVerdict(t, d.URL(), call(session, "x"), schemas.Terminate)
	}
}

func TestAManagedPatternIsWarmedAndAnnouncedOnEveryDaemon(t *testing.T) {
	t.Parallel()
	server, file := daemontest.StartNATS(t), cepdtest.WriteFile(t, "p.yaml", guard)
	var managed atomic.Pointer[[]patterns.Source]
	managed.Store(new([]patterns.Source))
	var told sync.Map
	var jobs atomic.Int32
	var daemons []*daemontest.Daemon
	for range 2 {
		d, err := daemontest.Open(t, "--nats", server.URL, "--patterns", file)
		must(t, err)
		d.Manage(daemon.Managed{
			Sources: func(context.Context, []patterns.Source) ([]patterns.Source, error) { return *managed.Load(), nil },
			Without: func(all []patterns.Source) []patterns.Source { return all[:1] },
		})
		d.OnConfig(func(c daemon.InForce) { told.Store(d.ID, c.Operator) })
		d.RunOnOne("test", func(ctx context.Context) {
			jobs.Add(1)
			<-ctx.Done()
			jobs.Add(-1)
		})
		d.Go()
		d.AwaitReady()
		daemons = append(daemons, d)
	}
	d := daemons[1]
	post(t, d.URL(), call("s", "refund"), call("s", "refund"))

	text := "id: refunds\nwithin: 1h\nwindow: {when: 'event.tool == \"refund\"', having: count > 2}\nthen: {action: deny}\n"
	managed.Store(&[]patterns.Source{{Name: "managed", Files: []patterns.File{{Path: "m.yaml", Text: text}}}})
	_, err := d.Reconfigure(t.Context(), daemon.Change{Operator: "op"})
	must(t, err)
	wantVerdict(t, d.URL(), call("s", "refund"), schemas.Deny)
	for _, d := range daemons {
		eventually(t, "each daemon is told", func() bool { who, _ := told.Load(d.ID); return who == "op" })
	}

	managed.Store(&[]patterns.Source{{Name: "managed", Files: []patterns.File{{Path: "m.yaml", Text: "id: ["}}}})
	if _, err := d.Reconfigure(t.Context(), daemon.Change{}); err == nil {
		t.Error("a broken source went into force")
	}
	eventually(t, "one daemon runs the job", func() bool { return jobs.Load() == 1 })
	daemons[0].Stop()
	eventually(t, "the other runs the job", func() bool { return jobs.Load() == 1 })
	wantVerdict(t, d.URL(), call("s", "refund"), schemas.Deny)
}
