package repetition

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/cepd/cepd/internal/core/event"
)

var reruns = [][2]string{
	{"2026-03-01T23:59:58.120Z refused", "2026-03-02T00:00:03.9Z refused"},
	{"2026/03/01 10:00:01 dial failed", "2026/03/01 10:00:44 dial failed"},
	{"[9:59:58 PM] Found 1 error", "[10:00:07 PM] Found 1 error"},
	{"Mar  1 10:00:01 web nginx[812]: bind failed", "Mar  1 10:02:11 web nginx[1044]: bind failed"},
	{"see _logs/2026-03-01T10_00_01_120Z-debug.log", "see _logs/2026-03-01T10_04_51_007Z-debug.log"},
	{"--- FAIL: TestSum (0.00s)\nFAIL\tcart\t0.012s", "--- FAIL: TestSum (0.01s)\nFAIL\tcart\t1.3s"},
	{"Time: 980 ms", "Time: 1.02 s"},
	{"BUILD FAILED in 58s", "BUILD FAILED in 1m 3s"},
	{"real\t0m1.204s", "real\t0m0.998s"},
	{"Time: 00:00.123, took 41µs, 耗时3.2秒", "Time: 00:01.007, took 2ms, 耗时11秒"},
	{"Background PIDs: 4100\nPGID=77", "Background PIDs: 4212\nPGID=912"},
	{"(node:4100) Warning ==4100== leak", "(node:977) Warning ==977== leak"},
	{"[1] 4100\nline 1: 4100 Killed", "[1] 977\nline 1: 977 Killed"},
	{"Chunk ID: 3fa2c1\nWall time: 0.0511 seconds", "Chunk ID: e09b77\nWall time: 0.2 seconds"},
	{`{"requestId":"9f2c41d7-0b1e-4c55","duration_ms":31,"ts":1772359201123}`, `{"requestId":"a0c7e2f1-77aa-41d0","duration_ms":102,"ts":1772359266001}`},
	{"<Cart object at 0x7f3a2c1b9d60>", "<Cart object at 0x7f90aa01c2e0>"},
	{"/tmp/tmpa8x_k2lq/a.py /pytest-12/t /tmp/go-build2291/b", "/tmp/tmp0zz1mmwe/a.py /pytest-13/t /tmp/go-build17/b"},
}

var changes = [][2]string{
	{"3 failed in 0.41s", "2 failed in 0.41s"},
	{"cart.go:10:22:31 undefined", "cart.go:11:22:31 undefined"},
	{"downloaded 41%", "downloaded 58%"},
	{"due 2026-03-01", "due 2026-03-02"},
	{"order id: 4100", "order id: 4101"},
	{"items[100] = 3", "items[101] = 3"},
	{"commit 12ms4f", "commit 13ms4f"},
	{"depth 5 m, rapid 3", "depth 6 m, rapid 3"},
	{"rapid 3", "rapid 4"},
	{"flags 0x0010", "flags 0x0020"},
	{"exit status 1", "exit status 2"},
	{"Process exited with code 1", "Process exited with code 0"},
}

func TestSteadyHidesOnlyWhatChangesOnEveryRun(t *testing.T) {
	for _, pair := range reruns {
		if a, b := Steady(pair[0]), Steady(pair[1]); a != b {
			t.Errorf("%q and %q differ", a, b)
		}
	}
	for _, pair := range changes {
		if Steady(pair[0]) == Steady(pair[1]) {
			t.Errorf("%q and %q are both %q", pair[0], pair[1], Steady(pair[0]))
		}
	}
}

func TestSplicedTextsNeverGrow(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		text := ""
		for range 3 {
			sample := reruns[rng.IntN(len(reruns))][0]
			from := rng.IntN(len(sample))
			text += sample[from : from+rng.IntN(len(sample)-from+1)]
		}
		if got := Steady(text); len(got) > len(text) {
			t.Fatalf("%q became %q", text, got)
		}
	}
}

func TestDigestLeavesOutNarration(t *testing.T) {
	for _, c := range []struct {
		a, b event.Object
		same bool
	}{
		{`{"command":"ls","description":"a"}`, `{"description":"b","command":"ls"}`, true},
		{`{"path":"x","explanation":"a"}`, `{"path":"x","limit":null}`, true},
		{`{"command":"ls a"}`, `{"command":"ls b"}`, false},
		{`{"a":1,"b":2}`, `{"a":2,"b":1}`, false},
		{`{"list":"todo","description":"a"}`, `{"list":"todo","description":"b"}`, false},
		{`{"explanation":"a"}`, `{"explanation":"b"}`, false},
		{`{"command":"kill --pid 4100"}`, `{"command":"kill --pid 4101"}`, false},
	} {
		if same := Digest(&event.Event{Args: c.a}, Outcome{}) == Digest(&event.Event{Args: c.b}, Outcome{}); same != c.same {
			t.Errorf("%s and %s: the same is %v", c.a, c.b, same)
		}
	}
}

func TestPolls(t *testing.T) {
	for want, events := range map[bool][]event.Event{
		true: {
			{Tool: "BashOutput"},
			{Tool: "mcp__ci__get_build_status"},
			{Tool: "job", Args: `{"id":"7","wait_seconds":60}`},
			{Tool: "Bash", Args: `{"command":"sleep 30 && curl -s ci.test/7"}`},
			{Tool: "shell", Args: `{"command":["bash","-lc","kubectl get pods"]}`},
			{Tool: "PowerShell", Args: `{"command":"Start-Sleep 20"}`},
			{Tool: "Bash", Args: `{"command":"tail -n 3 train.log"}`},
			{Tool: "export", Text: `{"id":"7","created_by":"kim@example.com","format":"csv","region":"eu-west-1","state":"IN_PROGRESS"}`},
			{Tool: "inbox", Text: "No new messages."},
			{Tool: "report", Error: "the report is not ready"},
		},
		false: {
			{Tool: "git_status"},
			{Tool: "Bash", Args: `{"command":"pytest jobs/test_status.py"}`},
			{Tool: "Bash", Args: `{"command":"git status"}`},
			{Tool: "Bash", Args: `{"command":"make 2>&1 | tail -5","description":"Wait for the build"}`},
			{Tool: "job", Args: `{"block":false}`},
			{Tool: "test", Text: "running 3 tests: 1 failed"},
			{Tool: "search", Text: "no rows"},
		},
	} {
		for _, e := range events {
			if Polls(&e, OutcomeOf(&e)) != want {
				t.Errorf("%s %s %q %q: want %v", e.Tool, e.Args, e.Text, e.Error, want)
			}
		}
	}
}

func BenchmarkResult(b *testing.B) {
	line := "tests/test_cart.py:41: in test_total\n    assert cart.total(items, rate=0.2) == 12\n1 failed in 0.41s\n"
	e := &event.Event{Tool: "Bash", Args: `{"command":"pytest -q tests/test_cart.py"}`, Text: strings.Repeat(line, 20)}
	b.Run("Digest", func(b *testing.B) {
		b.SetBytes(int64(len(e.Text)))
		for b.Loop() {
			Digest(e, OutcomeOf(e))
		}
	})
	b.Run("Polls", func(b *testing.B) {
		for b.Loop() {
			Polls(e, Outcome{})
		}
	})
}
