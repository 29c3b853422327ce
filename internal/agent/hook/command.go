package hook

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/cepd/cepd/internal/access/dial"
	"github.com/cepd/cepd/internal/agent/shellword"
)

// InstallFlags say what an installed hook does, for kong.
type InstallFlags struct {
	Flags
	ReviewWait time.Duration `env:"-" default:"25s" help:"The most that an ask waits for the daemon's reviewer."`
}

// installMargin covers a slow start and judging offline, so that the hook's deadline always comes before the host's.
const installMargin = 15 * time.Second

// Installation returns the hook that these flags give a host. cepd is the program's path.
func (f InstallFlags) Installation(host *Host, cepd string) (Installation, error) {
	if f.ReviewWait <= 0 {
		return Installation{}, ErrReviewWait
	}
	if dial.Redact(f.NATS) != f.NATS {
		return Installation{}, errors.New(
			"the NATS URL holds a credential, which settings should not: give the URL without it, and set CEPD_TOKEN for the host")
	}
	// The flags are repeated, as the host may lack their variables.
	words := append(program(cepd), host.Name, "--check-timeout", f.CheckTimeout.String(), "--review-wait", f.ReviewWait.String())
	for _, flag := range [][2]string{
		{"agent", f.Agent}, {"session", f.Session}, {"role", f.Role}, {"user", f.User}, {"env", f.Env}, {"root", f.Root}, {"state", f.State},
		{"nats", f.NATS}, {"creds", f.Creds}, {"ca", f.CA}, {"client-cert", f.Cert}, {"client-key", f.Key},
		{"token-file", f.TokenFile}, {"policy-from", f.PolicyFrom},
	} {
		if flag[1] != "" {
			words = append(words, "--"+flag[0], flag[1])
		}
	}
	if f.AskTimeout > 0 {
		words = append(words, "--ask-timeout", f.AskTimeout.String())
	}
	if f.FailOpen {
		words = append(words, "--fail-open")
	}
	if f.SharedSession {
		words = append(words, "--shared-session")
	}
	return Installation{Host: host, Command: shellword.Join(words...), Timeout: f.CheckTimeout + f.ReviewWait + f.AskTimeout + installMargin}, nil
}

// program prefers the small cepd-hook, if it lies beside cepd. Every shell of Windows takes forward slashes.
func program(cepd string) []string {
	small := filepath.Join(filepath.Dir(cepd), "cepd-hook"+filepath.Ext(cepd))
	if _, err := os.Stat(small); err == nil {
		return []string{filepath.ToSlash(small)}
	}
	return []string{filepath.ToSlash(cepd), "hook"}
}
