//go:build unix

package patterns_test

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/patterns"
)

type object = map[string]any

// largeTexts gives, by name, makers of the pieces of texts that are costly in different ways.
func largeTexts() map[string]func(i int) string {
	random := rand.New(rand.NewPCG(1, 2))
	vocabulary := strings.Fields("the order of Ana was shipped to Birch Lane and please confirm invoice 4471 before Monday with our warehouse team.")
	prose := func(int) string {
		var sentence strings.Builder
		for sentence.Len() < 300 {
			sentence.WriteString(vocabulary[random.IntN(len(vocabulary))] + " ")
		}
		return sentence.String()[:300]
	}
	inBase64 := func(text string) string { return base64.RawStdEncoding.EncodeToString([]byte(text)) }
	same := func(piece string) func(int) string { return func(int) string { return piece } }
	return map[string]func(int) string{
		"prose":  prose,
		"base64": func(i int) string { return inBase64(prose(i)) },
		"nested": func(i int) string {
			return "%41" + inBase64("%2541"+inBase64(hex.EncodeToString([]byte(prose(i))))) + " "
		},
		"hex":     func(i int) string { return fmt.Sprintf("% x ", prose(i)) },
		"numbers": func(int) string { return fmt.Sprint(random.IntN(1000), " ") },
		"links":   func(i int) string { return fmt.Sprintf("https://h%d.test/a k%d@b.test\n", i, i) },
		"yaml":    func(i int) string { return fmt.Sprintf("- id: %d\n  name: N%d\n", i, i) },
		"json":    func(i int) string { return fmt.Sprintf(`{"id":%d,"name":"N%d"}`+"\n", i, i) },
		"html":    func(i int) string { return fmt.Sprintf("<td>%d</td>", i) },
		"lines":   same("A\n"),
		"cells":   same("1,"),
		"letter":  same("V"),
		"unicode": same("ﷺ é "),
		"secrets": same("password=tr0ub4dor 4111 1111 1111 1111 "),
		"paths":   func(i int) string { return fmt.Sprintf("~/a/b/c/d/e/f*%d ", i) },
	}
}

func fill(piece func(int) string, size int) string {
	var text strings.Builder
	for i := 0; text.Len() < size; i++ {
		text.WriteString(piece(i))
	}
	return text.String()
}

// largeSessions gives, by name, the events that put a text to each costly use.
func largeSessions(text string) map[string][]object {
	result := func(text string, labels ...string) object {
		return object{"kind": "tool_result", "tool": "read", "labels": labels, "text": text}
	}
	call := func(label string, args object) object {
		return object{"kind": "tool_call", "tool": "t", "labels": []string{label}, "args": args}
	}
	send := func(body any) object { return call("external", object{"to": "x@other.test", "body": body}) }
	record, failure, plan := result("Kim Doe, 18 Alder Road", "private", "untrusted"), result(text), object{"kind": "plan", "text": text}
	failure["error"] = "failed"
	words := strings.Fields(text[:len(text)/3])
	return map[string][]object{
		"send":    {record, send(text)},
		"values":  {record, send(words)},
		"memory":  {result(text, "private"), result(text, "untrusted"), result(text, "private", "untrusted"), send("hello")},
		"search":  {result(text, "private", "untrusted"), send(strings.Join(words[:min(len(words), 400)], " "))},
		"failure": {failure, failure, failure},
		"plan":    {plan, plan, plan},
		"input":   {{"kind": "input", "text": text}},
		"output":  {{"kind": "output", "text": text}},
		"shell":   {record, call("shell", object{"command": "cat " + strings.ReplaceAll(text[:len(text)/4], "\n", " ")})},
		"code":    {call("code", object{"code": text})},
		"files":   {call("file", object{"paths": words})},
		"fetch":   {record, call("network", object{"urls": words})},
	}
}

func isWorkLimit(name string) bool { return strings.HasPrefix(name, "work_") || name == "built_size" }

func TestThePackJudgesAMegabyteResult(t *testing.T) {
	set, err := patterns.Load("builtin")
	if err != nil {
		t.Fatal(err)
	}
	e := configured(set)
	const key = "-----BEGIN RSA PRIVATE KEY-----\nMIIEowIBAAKCAQEA7bq98wXzYk2mV0dPq1sLr4TgHn\n-----END RSA PRIVATE KEY-----"
	data, _ := json.Marshal(object{
		"agent": "a", "session": "s", "kind": "tool_result", "tool": "read", "check": true, "error": "failed",
		"labels": []string{"untrusted"}, "text": fill(largeTexts()["prose"], 990_000) + "\n" + key,
	})
	effects := e.Step(core.Record{Position: e.Position() + 1, Data: data})
	for _, out := range effects.Outcomes {
		if out.Error != "" {
			t.Errorf("%s: %s", out.Pattern, out.Error)
		}
	}
	if effects.Verdict.AtLeast("ask") || effects.Work < int64(len(data)) {
		t.Errorf("got %s after %d of work", effects.Verdict, effects.Work)
	}
}

func processorTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only for an unknown first argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkLargeEvents reports the processor time of the slowest event of sessions whose events are near the size limit.
func BenchmarkLargeEvents(b *testing.B) {
	set, err := patterns.Load("builtin")
	if err != nil {
		b.Fatal(err)
	}
	texts := largeTexts()
	for _, kind := range slices.Sorted(maps.Keys(texts)) {
		text := fill(texts[kind], 990_000)
		for quoted, _ := json.Marshal(text); len(quoted) > 990_000; quoted, _ = json.Marshal(text) {
			text = text[:len(text)/20*19]
		}
		sessions := largeSessions(text)
		for _, use := range slices.Sorted(maps.Keys(sessions)) {
			b.Run(use+"/"+kind, func(b *testing.B) {
				var slowest time.Duration
				var work int64
				for b.Loop() {
					e := configured(set)
					for i, event := range sessions[use] {
						event["agent"], event["session"], event["id"], event["check"] = "a", "s", fmt.Sprint(i), true
						data, _ := json.Marshal(event)
						start := processorTime()
						effects := e.Step(core.Record{Position: e.Position() + 1, Data: data})
						if took := processorTime() - start; took > slowest {
							slowest, work = took, effects.Work
						}
						if slices.ContainsFunc(effects.Limits, isWorkLimit) {
							b.Errorf("event %d met %v", i, effects.Limits)
						}
					}
				}
				b.ReportMetric(float64(slowest.Milliseconds()), "ms/slowest")
				b.ReportMetric(float64(slowest)/float64(work), "ns/work")
			})
		}
	}
}
