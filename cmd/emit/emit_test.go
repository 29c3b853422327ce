package main

import (
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/cepd/cepd/internal/access/creds"
	"github.com/cepd/cepd/internal/log/bus"
	"github.com/cepd/cepd/internal/testkit/cepdtest"
)

// eventLog is a real log with no engine behind it.
type eventLog struct {
	t       *testing.T
	bus     *bus.Bus
	streams *bus.Streams
	data    string
}

func startLog(t *testing.T, layout bus.Layout) *eventLog {
	l := &eventLog{t: t, data: filepath.Join(t.TempDir(), "data")}
	var err error
	if l.bus, err = bus.Open(bus.Flags{NATSListen: "127.0.0.1:0"}, l.data, slog.New(slog.DiscardHandler)); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(l.bus.Close)
	if l.streams, err = l.bus.Ensure(t.Context(), layout); err != nil {
		t.Fatal(err)
	}
	return l
}

func (l *eventLog) command(args ...string) *exec.Cmd {
	cmd := cepdtest.Command(l.t, "emit", args...)
	cmd.Env = append(cmd.Env, "CEPD_NATS="+l.bus.URL())
	return cmd
}

func (l *eventLog) emit(stdin string, args ...string) cepdtest.Result {
	cmd := l.command(args...)
	cmd.Stdin = strings.NewReader(stdin)
	return cepdtest.Run(l.t, cmd)
}

func (l *eventLog) stored() (events []string) {
	info, err := l.streams.Log.Info(l.t.Context())
	if err != nil {
		l.t.Fatal(err)
	}
	for sequence := range info.State.Msgs {
		m, err := l.streams.Log.GetMsg(l.t.Context(), sequence+1)
		if err != nil {
			l.t.Fatal(err)
		}
		events = append(events, string(m.Data))
	}
	return events
}

func (l *eventLog) wantStored(want ...string) {
	l.t.Helper()
	if diff := cmp.Diff(want, l.stored()); diff != "" {
		l.t.Errorf("the log (-want +got):\n%s", diff)
	}
}

func wantResult(t *testing.T, got cepdtest.Result, status int, said ...string) {
	t.Helper()
	if got.Status != status {
		t.Errorf("exit status %d, want %d: %s", got.Status, status, got.Stderr)
	}
	for _, text := range said {
		if !strings.Contains(got.Stderr, text) {
			t.Errorf("%q is not in: %s", text, got.Stderr)
		}
	}
}

func input(text string) string {
	return fmt.Sprintf(`{"agent":"a.b","session":"s 1","kind":"input","text":%q}`, text)
}

func TestBadLinesAreReportedAndGoodOnesStillGo(t *testing.T) {
	l := startLog(t, bus.Layout{})
	file := cepdtest.WriteFile(t, "run.jsonl", "\uFEFF"+strings.Join([]string{
		input("1"), "", "not json", `{"agent":"a","session":"s","kind":"toolcall"}`, `{"type":"tick","time":5}`,
		input(strings.Repeat("x", 1_000_000)), `{"agent":"a","session":"s","kind":"input","text":["` + "\u009b" + `2J"]}`, input("2"),
	}, "\r\n"))
	result := l.emit(input("3"), file, "absent.jsonl", "-")
	wantResult(t, result, 1, file+":3: ", file+`:4: unknown kind "toolcall"`, file+":6: the event has", file+":7: ",
		"absent.jsonl: no such file", "stored 3 events", "5 bad lines", "1 tick")
	if strings.Contains(result.Stderr, "\u009b") {
		t.Errorf("a control character reached the terminal: %q", result.Stderr)
	}
	l.wantStored(input("1"), input("2"), input("3"))
}

func TestOneEventFromFlags(t *testing.T) {
	l := startLog(t, bus.Layout{})
	wantResult(t, l.emit("", "--agent", "a", "--session", "s", "--tool", "mail", "--args", `{"n":12345678901234567891}`, "--arg", "to=x=1;y,z",
		"--label", "p,q", "--label", "r", "--user", "u", "--tokens", "3", "--text", "<b>"), 0)
	l.wantStored(`{"agent":"a","session":"s","kind":"tool_call","tool":"mail","args":{"n":12345678901234567891,"to":"x=1;y,z"},` +
		`"text":"<b>","labels":["p","q","r"],"user":{"id":"u"},"usage":{"tokens":3}}`)
}

func TestMistakenFlagsSendNothing(t *testing.T) {
	l := startLog(t, bus.Layout{})
	for args, said := range map[string]string{
		"--tool t": "needs --agent",
		"--agent a --session s --tool t --args [1]":           "--args must be a JSON object",
		`--agent a --session s --tool t --args {"a":1,"a":2}`: "no key twice",
		"--agent a --session s --kind call":                   "unknown kind",
		"--agent a --session s --tool t file":                 "only one of them",
		"--generate 5 --sessions 0":                           "above 0",
		"--generate 5 --rate NaN":                             "negative",
	} {
		if result := l.emit("", strings.Fields(args)...); result.Status == 0 || !strings.Contains(result.Stderr, said) {
			t.Errorf("emit %s: %+v", args, result)
		}
	}
	l.wantStored()
}

func TestAgentAndSessionFillInButNeverReplace(t *testing.T) {
	l := startLog(t, bus.Layout{})
	wantResult(t, l.emit(`{"kind":"input","session":"own"}`+"\n"+input("1"), "--agent", "flag", "--session", "flag"), 0)
	l.wantStored(`{"kind":"input","session":"own","agent":"flag"}`, input("1"))
}

func TestGeneratedLoadArrivesWholeAndInOrder(t *testing.T) {
	l := startLog(t, bus.Layout{})
	printed := l.emit("", "--generate", "3000", "--seed", "7", "--dry-run")
	wantResult(t, printed, 0)
	l.wantStored()
	wantResult(t, l.emit("", "--generate", "3000", "--seed", "7"), 0, "stored 3000 events")
	l.wantStored(strings.Split(strings.TrimSpace(printed.Stdout), "\n")...)
}

func TestRateHoldsEventsBack(t *testing.T) {
	l := startLog(t, bus.Layout{})
	cepdtest.Binary(t, "emit")
	start := time.Now()
	wantResult(t, l.emit("", "--generate", "11", "--rate", "20"), 0, "stored 11 events")
	if took := time.Since(start); took < 500*time.Millisecond {
		t.Errorf("11 events at 20 a second took %s", took)
	}
}

func TestFailureToStoreIsExplained(t *testing.T) {
	t.Run("full log", func(t *testing.T) {
		l := startLog(t, bus.Layout{LogBytes: 1000})
		wantResult(t, l.emit(input("1")+"\n"+input(strings.Repeat("x", 2000))), 1, "stdin:2: not stored", "maximum bytes", "stored 1 event ")
	})
	t.Run("no log", func(t *testing.T) {
		l := startLog(t, bus.Layout{})
		if err := l.bus.JS.DeleteStream(t.Context(), bus.LogStream); err != nil {
			t.Fatal(err)
		}
		wantResult(t, l.emit(input("1")), 1, "stdin:1: not stored", "start 'cepd serve'")
	})
	t.Run("another agent's token", func(t *testing.T) {
		l := startLog(t, bus.Layout{})
		token, err := bus.Flags{}.Store(l.data).Issue(creds.Identity{Kind: creds.Agent, Name: "a.b"})
		if err != nil {
			t.Fatal(err)
		}
		wantResult(t, l.emit(input("1"), "--token", token), 0)
		wantResult(t, l.emit(`{"agent":"bob","session":"s","kind":"input"}`, "--token", token), 1, "cep.events.bob.s", "only its own agent")
		l.wantStored(input("1"))
	})
	t.Run("no verdict", func(t *testing.T) {
		result := startLog(t, bus.Layout{}).emit("", "--agent", "a", "--session", "s", "--tool", "t", "--check", "--timeout", "3s")
		wantResult(t, result, 1, "no verdict within")
	})
}

func TestPipeIsSentAsItComesAndAnInterruptEndsIt(t *testing.T) {
	l := startLog(t, bus.Layout{})
	cmd := l.command()
	var said cepdtest.Output
	cmd.Stderr = &said
	stdin, _ := cmd.StdinPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	_, _ = fmt.Fprintln(stdin, input("1"))
	cepdtest.Eventually(t, "the line is stored", func() bool { return len(l.stored()) == 1 })
	_ = cmd.Process.Signal(os.Interrupt)
	if err := cmd.Wait(); err == nil || !strings.Contains(said.String(), "interrupted") {
		t.Errorf("%v: %s", err, &said)
	}
}

func TestFollowPrintsOnlyWellFormedOutcomesOfItsOwnSessions(t *testing.T) {
	l := startLog(t, bus.Layout{})
	cmd := l.command("--follow", "--wait", "0")
	var printed cepdtest.Output
	cmd.Stdin, cmd.Stdout = strings.NewReader(input("1")), &printed
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	cepdtest.Eventually(t, "the line is stored", func() bool { return len(l.stored()) == 1 })

	command := func(id, session string) string {
		return fmt.Sprintf(`{"type":"command","id":%q,"agent":"a.b","session":%q,"action":"warn","reason":"\u009b2J"}`, id, session)
	}
	for _, message := range [][2]string{
		{"s%201", `{"stream":"CEPD_LOG","seq":1}`}, {"other", command("x", "other")}, {"other", command("y", "s 1")},
		{"s%201", command("1", "s 1")}, {"s%201", command("1", "s 1")}, {"s%201", strings.ReplaceAll(command("2", "s 1"), `\u009b`, "\u009b")},
	} {
		if err := l.bus.Conn.Publish("cep.control.a%2Eb."+message[0], []byte(message[1])); err != nil {
			t.Fatal(err)
		}
	}
	cepdtest.Eventually(t, "the last command is printed", func() bool { return strings.Contains(printed.String(), `"id":"2"`) })
	_ = cmd.Process.Signal(os.Interrupt)
	_ = cmd.Wait()
	if want := command("1", "s 1") + "\n" + command("2", "s 1") + "\n"; printed.String() != want {
		t.Errorf("printed %q, want %q", &printed, want)
	}
}
