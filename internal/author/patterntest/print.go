package patterntest

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"github.com/cepd/cepd/internal/text/table"
)

// Text describes a failure over several lines.
func (f Failure) Text(file string) string {
	lines := []string{table.Safe(fmt.Sprintf("%s:%d: %s", file, f.Line, f.Message))}
	for _, detail := range f.Details {
		lines = append(lines, "  "+table.Safe(detail))
	}
	return strings.Join(lines, "\n")
}

// Print writes the failures, the gaps in coverage and the totals; with verbose, the passes too.
func (r Report) Print(out io.Writer, verbose bool) error {
	var text strings.Builder
	for _, result := range r.Results {
		if len(result.Failures) > 0 {
			fmt.Fprintf(&text, "FAIL %s\n", table.Safe(result.FullName()))
		} else if verbose {
			fmt.Fprintf(&text, "ok   %s\n", table.Safe(result.FullName()))
		}
		for _, failure := range result.Failures {
			fmt.Fprintf(&text, "     %s\n", strings.ReplaceAll(failure.Text(result.File), "\n", "\n     "))
		}
	}
	if len(r.NeverMatched) > 0 {
		fmt.Fprintf(&text, "No matching test: %s\n", strings.Join(r.NeverMatched, ", "))
	}
	if len(r.NeverQuiet) > 0 {
		fmt.Fprintf(&text, "No non-matching test: %s\n", strings.Join(r.NeverQuiet, ", "))
	}
	_, err := fmt.Fprintf(out, "%s%d passed, %d failed\n", text.String(), len(r.Results)-r.Failed(), r.Failed())
	return err
}

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	File    string        `xml:"file,attr"`
	Line    int           `xml:"line,attr"`
	Failure *junitFailure `xml:"failure"`
}

type junitFailure struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// JUnit returns the report as JUnit XML, with a suite for each file.
func (r Report) JUnit() ([]byte, error) {
	document := struct {
		XMLName  xml.Name      `xml:"testsuites"`
		Tests    int           `xml:"tests,attr"`
		Failures int           `xml:"failures,attr"`
		Suites   []*junitSuite `xml:"testsuite"`
	}{Tests: len(r.Results), Failures: r.Failed()}
	suites := map[string]*junitSuite{}
	for _, result := range r.Results {
		suite := suites[result.File]
		if suite == nil {
			suite = &junitSuite{Name: result.File}
			suites[result.File], document.Suites = suite, append(document.Suites, suite)
		}
		test := junitCase{Name: result.Name, Class: cmp.Or(result.Pattern, result.File), File: result.File, Line: result.Line}
		for _, failure := range result.Failures {
			if test.Failure == nil {
				test.Failure = &junitFailure{Message: failure.Message}
				suite.Failures++
			}
			test.Failure.Text += failure.Text(result.File) + "\n"
		}
		suite.Tests, suite.Cases = suite.Tests+1, append(suite.Cases, test)
	}
	text, err := xml.MarshalIndent(document, "", "  ")
	return fmt.Appendf(nil, "%s%s\n", xml.Header, text), err
}
