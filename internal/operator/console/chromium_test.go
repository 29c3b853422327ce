package console_test

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/go-rod/rod"

	"github.com/cepd/cepd/internal/archive/localch"
	"github.com/cepd/cepd/internal/testkit/cepdtest"
)

var (
	chromium     = sync.OnceValues(startChromium) // one for all tests, each of which has a profile of its own
	stopChromium = func() {}
	devToolsURL  = regexp.MustCompile(`DevTools listening on (ws://\S+)\n`)
)

func TestMain(m *testing.M) {
	localch.BecomeEngineIfAsked()
	m.Run()
	stopChromium()
}

func startChromium() (*rod.Browser, error) {
	names := []string{"chromium", "chromium-browser", "google-chrome"}
	found := slices.IndexFunc(names, func(name string) bool { _, err := exec.LookPath(name); return err == nil })
	if found < 0 {
		return nil, fmt.Errorf("the console's tests need one of %v on PATH", names)
	}
	folder, err := os.MkdirTemp("", "cepd-chromium")
	if err != nil {
		return nil, err
	}
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--no-startup-window", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--disable-extensions", "--disable-dev-shm-usage",
		"--window-size=1360,900", "--remote-debugging-port=0", "--user-data-dir=" + folder,
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // it will not start as root otherwise
	}
	said := &cepdtest.Output{}
	cmd := exec.Command(names[found], args...)
	cmd.Stderr, cmd.WaitDelay = said, 5*time.Second
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	stopChromium = func() {
		_ = cmd.Process.Kill() // its children follow
		_ = cmd.Wait()
		_ = os.RemoveAll(folder)
	}
	for start := time.Now(); time.Since(start) < cepdtest.Patience; time.Sleep(20 * time.Millisecond) {
		if url := devToolsURL.FindStringSubmatch(said.String()); url != nil {
			browser := rod.New().NoDefaultDevice().ControlURL(url[1])
			return browser, browser.Connect()
		}
	}
	return nil, fmt.Errorf("%s did not start: %s", names[found], said)
}
