package daemon_test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/internal/testkit/daemontest"
	"github.com/cepd/cepd/schemas"
)

func denying(tool string) string {
	return guard + "---\nid: extra\nwhen: event.tool == \"" + tool + "\"\nthen: {action: deny}\n"
}

func write(t testing.TB, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(text), 0o600))
}

func TestEachWayOfSavingReloadsAndKeepsTheState(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	at := func(name string) string { return filepath.Join(root, name) }
	write(t, at("v1/p.yaml"), guard)
	must(t, os.Symlink("v1", at("current")))
	d := daemontest.Start(t, "--patterns", at("current"))
	post(t, d.URL(), call("s", "pay"), call("s", "pay"), call("s", "pay"))

	for _, way := range []struct {
		name string
		save func(text string)
	}{
		{"in-place", func(text string) { write(t, at("v1/p.yaml"), text) }},
		{"renamed", func(text string) {
			write(t, at("v1/.p.yaml.tmp"), text)
			must(t, os.Rename(at("v1/.p.yaml.tmp"), at("v1/p.yaml")))
		}},
		{"link-swapped", func(text string) {
			write(t, at("v2/p.yaml"), text)
			must(t, os.Symlink("v2", at("next")))
			must(t, os.Rename(at("next"), at("current")))
		}},
		{"moved-deeper", func(text string) {
			write(t, at("v2/team/q.yml"), text)
			must(t, os.Remove(at("v2/p.yaml")))
		}},
	} {
		wantVerdict(t, d.URL(), call("s", way.name), schemas.Allow)
		way.save(denying(way.name))
		eventually(t, way.name+" takes effect", func() bool { return check(t, d.URL(), call("s", way.name)).Action == schemas.Deny })
		wantVerdict(t, d.URL(), call("s", "pay"), schemas.Deny)
	}
}

func TestABadFileKeepsTheOldPatterns(t *testing.T) {
	t.Parallel()
	d := start(t, denying("x"))
	path := d.Flags.Patterns[0]
	for i, c := range []struct {
		spoil func()
		said  string
	}{
		{func() { write(t, path, strings.Replace(guard, "within: 2s", "withn: 2s", 1)) }, "withn"},
		{func() { write(t, path, "") }, "has become empty"},
		{func() { must(t, os.Remove(path)) }, "no such file"},
	} {
		c.spoil()
		d.AwaitSaid(c.said)
		d.AwaitMetric(`cepd_reloads_total{result="failed"}`, float64(i+1))
		wantVerdict(t, d.URL(), call("s", "x"), schemas.Deny)
		if status := d.Status(); d.Metric("cepd_last_reload_successful") != 0 || !strings.Contains(strings.Join(status.Warnings, ""), "pattern files") {
			t.Errorf("the failure does not show: %+v", status)
		}
	}
	write(t, path, guard)
	d.AwaitMetric("cepd_last_reload_successful", 1)
	wantVerdict(t, d.URL(), call("s", "x"), schemas.Allow)
}

func TestSIGHUPReloads(t *testing.T) {
	t.Parallel()
	d := cepdtest.Start(t, cepdtest.Options{Patterns: denying("x")})
	write(t, d.PatternsFile, "") // which only a reload that is asked for accepts
	eventually(t, "the empty file is refused", func() bool { return strings.Contains(d.Log(), "has become empty") })
	wantVerdict(t, d.HTTP, call("s", "x"), schemas.Deny)
	d.Signal(syscall.SIGHUP)
	eventually(t, "the reload takes effect", func() bool { return check(t, d.HTTP, call("s", "x")).Action == schemas.Allow })
}
