package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

var grouped = message.NewPrinter(language.English)

// target bounds a ratio. The zero value sets no bound.
type target struct{ atLeast, atMost float64 }

func (t target) judge(ratio float64) (wording, result string) {
	met := ratio >= t.atLeast
	switch {
	case t.atLeast > 0:
		wording = fmt.Sprintf("≥ %.3g×", t.atLeast)
	case t.atMost > 0:
		wording, met = fmt.Sprintf("≤ %.3g×", t.atMost), ratio <= t.atMost
	default:
		return "", ""
	}
	if met {
		return wording, "met"
	}
	return wording, "**missed**"
}

// figure is a value and what it was measured on.
type figure struct {
	of    string
	value float64
}

// report is the Markdown table, and the faults that kept figures out of it.
type report struct {
	rows   []string
	faults []error
}

// compare adds a row whose ratio is our value over the first of the others.
func (r *report) compare(what, format string, goal target, ours float64, others ...figure) {
	var against []string
	for _, other := range others {
		against = append(against, other.of+" "+grouped.Sprintf(format, other.value))
	}
	var ratio, wording, result string
	if len(others) > 0 {
		ratio = fmt.Sprintf("%.2f×", ours/others[0].value)
		wording, result = goal.judge(ours / others[0].value)
	}
	cells := []string{what, grouped.Sprintf(format, ours), strings.Join(against, "; "), ratio, wording, result}
	r.rows = append(r.rows, "| "+strings.Join(cells, " | ")+" |")
}

// ok records a fault, and reports whether there was none.
func (r *report) ok(err error) bool {
	if err != nil {
		progress("%v", err)
		r.faults = append(r.faults, err)
	}
	return err == nil
}

func (r *report) write(out io.Writer, setting string) {
	fmt.Fprintf(out, "%s\n\n| measure | cepd | against | ratio | target | |\n|---|--:|---|--:|---|---|\n", setting)
	fmt.Fprintln(out, strings.Join(r.rows, "\n"))
	if len(r.faults) > 0 {
		fmt.Fprint(out, "\nLeft out:\n\n")
	}
	for _, fault := range r.faults {
		headline, _, _ := strings.Cut(fault.Error(), "\n")
		fmt.Fprintf(out, "- %s\n", headline)
	}
}

// setting names the hardware and the versions, as far as this system tells them.
func (b *bench) setting() string {
	hardware := []string{
		found(fileText("/proc/cpuinfo"), `model name\s*: (.+)`, "%s"),
		fmt.Sprintf("%d cores", runtime.NumCPU()),
		found(fileText("/proc/meminfo"), `MemTotal:\s*(\d+)\d{6} kB`, "%s GB"),
		runtime.GOOS + "/" + runtime.GOARCH,
	}
	java, _ := output(exec.Command(b.Java, "-version"))
	pom := fileText("peers/pom.xml")
	build, _ := debug.ReadBuildInfo()
	software := []string{
		runtime.Version(),
		found(java, `version "(.+?)"`, "Java %s (`"+b.JavaFlags+"`)"),
		found(pom, `<drools.version>(.+?)<`, "Drools %s"),
		found(pom, `<flink.version>(.+?)<`, "Flink %s"),
		found(build.String(), `open-policy-agent/opa\sv(\S+)`, "OPA %s"),
	}
	return fmt.Sprintf("%s.\n%s.\nSeed %d, scale %g, best of %d passes or more.", list(hardware), list(software), b.Seed, b.Scale, b.Passes)
}

func fileText(path string) string {
	text, _ := os.ReadFile(path)
	return string(text)
}

func found(text, pattern, format string) string {
	if match := regexp.MustCompile(pattern).FindStringSubmatch(text); match != nil {
		return fmt.Sprintf(format, match[1])
	}
	return ""
}

func list(items []string) string {
	return strings.Join(slices.DeleteFunc(items, func(item string) bool { return item == "" }), ", ")
}

func progress(format string, arguments ...any) { fmt.Fprintf(os.Stderr, format+"\n", arguments...) }
