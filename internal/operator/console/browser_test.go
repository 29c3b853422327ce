package console_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/proto"

	"github.com/cepd/cepd/internal/testkit/cepdtest"
)

// tab is the console in a browser. The test fails on any complaint that it does not expect.
type tab struct {
	t    *testing.T
	page *rod.Page
	// Exceptions, console messages, the browser's own errors (CSP violations among them), and requests to other origins.
	complaints *cepdtest.Output
	expected   *regexp.Regexp
}

func openConsole(t *testing.T, d *cepdtest.Daemon) *tab {
	t.Helper()
	b := &tab{t: t, complaints: &cepdtest.Output{}}
	browser, err := chromium()
	b.must(err)
	profile, err := browser.Incognito()
	b.must(err)
	t.Cleanup(func() { _ = profile.Close() })
	page, err := profile.Context(t.Context()).Page(proto.TargetCreateTarget{})
	b.must(err)
	b.page = page
	complain := func(format string, args ...any) { _, _ = fmt.Fprintf(b.complaints, format+"\n", args...) }
	go page.EachEvent(
		func(e *proto.RuntimeExceptionThrown) {
			complain("exception: %q", e.ExceptionDetails.Exception.Description)
		},
		func(e *proto.RuntimeConsoleAPICalled) { complain("console.%s was called", e.Type) },
		func(e *proto.LogEntryAdded) {
			if e.Entry.Level != proto.LogLogEntryLevelVerbose {
				complain("%s: %q %s", e.Entry.Source, e.Entry.Text, e.Entry.URL)
			}
		},
		func(e *proto.NetworkRequestWillBeSent) {
			if !strings.HasPrefix(e.Request.URL, d.HTTP+"/") {
				complain("a request to %s", e.Request.URL)
			}
		},
	)()
	t.Cleanup(func() {
		for line := range strings.Lines(b.complaints.String()) {
			if b.expected == nil || !b.expected.MatchString(line) {
				t.Errorf("the browser complained: %s", line)
			}
		}
	})
	b.must(page.Navigate(d.HTTP + "/"))
	return b
}

func signedIn(t *testing.T, d *cepdtest.Daemon) *tab {
	t.Helper()
	b := openConsole(t, d)
	b.signIn(d.OperatorToken("on-call"))
	b.see("aside", "Signed in as on-call")
	return b
}

func (b *tab) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b *tab) eval(function string, args ...any) string {
	b.t.Helper()
	result, err := b.page.Timeout(cepdtest.Patience).Eval(function, args...)
	b.must(err)
	return result.Value.String()
}

// with waits for a shown, enabled element that holds the text, and uses it. It tries again if the page redraws meanwhile.
func (b *tab) with(selector, text string, use func(*rod.Element) error) {
	b.t.Helper()
	const find = `(selector, text) => [...document.querySelectorAll(selector)]
		.find((each) => each.checkVisibility() && !each.matches(':disabled, [aria-busy]') && each.textContent.includes(text)) ?? null`
	for start := time.Now(); ; time.Sleep(20 * time.Millisecond) {
		element, err := b.page.Timeout(10 * time.Second).Sleeper(rod.NotFoundSleeper).ElementByJS(rod.Eval(find, selector, text))
		if err == nil {
			err = use(element)
		}
		if err == nil {
			return
		}
		if time.Since(start) > cepdtest.Patience {
			b.t.Fatalf("%s with %q: %v\nThe page shows:\n%s", selector, text, err, b.eval(`() => document.body.innerText`))
		}
	}
}

func (b *tab) see(selector, text string) {
	b.t.Helper()
	b.with(selector, text, func(*rod.Element) error { return nil })
}

func (b *tab) click(selector, text string) {
	b.t.Helper()
	b.with(selector, text, func(e *rod.Element) error { return e.Click(proto.InputMouseButtonLeft, 1) })
}

// fill types over what a field holds.
func (b *tab) fill(name, text string) {
	b.t.Helper()
	b.with(fmt.Sprintf("[name=%q]", name), "", func(e *rod.Element) error {
		if err := e.SelectAllText(); err != nil {
			return err
		}
		return e.Input(text)
	})
}

func (b *tab) choose(name, value string) {
	b.t.Helper()
	b.with(fmt.Sprintf("select[name=%q]", name), "", func(e *rod.Element) error {
		return e.Select([]string{fmt.Sprintf("[value=%q]", value)}, true, rod.SelectorTypeCSSSector)
	})
}

func (b *tab) pressEnter() {
	b.t.Helper()
	b.must(b.page.Keyboard.Type(input.Enter))
}

func (b *tab) signIn(token string) {
	b.t.Helper()
	b.fill("token", token)
	b.pressEnter()
}

func (b *tab) visit(page string) {
	b.t.Helper()
	b.click("aside a", page)
	b.see("h1", page)
}

// confirm answers the open dialog from the keyboard, and waits for it to close.
func (b *tab) confirm(why string) {
	b.t.Helper()
	b.fill("why", why)
	b.pressEnter()
	b.see("body:not(:has(dialog))", "")
}

func (b *tab) count(selector string) string {
	b.t.Helper()
	return b.eval(`(selector) => String(document.querySelectorAll(selector).length)`, selector)
}
