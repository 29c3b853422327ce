package guard

import (
	"errors"
	"log/slog"
	"os"
	"time"

	"github.com/cepd/cepd/client"
	"github.com/cepd/cepd/internal/access/dial"
)

// Flags are those of the subcommands that speak for an agent.
type Flags struct {
	dial.Flags `group:"Connection"`

	Role string `placeholder:"ROLE" help:"The agent's role."`
	User string `placeholder:"ID" help:"The person that the agent acts for."`
	Env  string `placeholder:"NAME" help:"The environment, such as production."`
	Root string `placeholder:"JOB" help:"The job that this session shares with others."`

	CheckTimeout time.Duration `default:"2s" help:"How long a check waits for its verdict before it is denied."`
	AskTimeout   time.Duration `placeholder:"DURATION" help:"How long an ask waits for an operator's answer."`
	FailOpen     bool          `help:"Go on without a verdict while the daemon is away, and report it afterwards."`
}

// Validate is called by kong.
func (f Flags) Validate() error {
	if f.CheckTimeout <= 0 || f.AskTimeout < 0 {
		return errors.New("--check-timeout must be above zero, and --ask-timeout not below it")
	}
	return nil
}

// ClientOptions are those that the flags give.
func (f Flags) ClientOptions() client.Options {
	return client.Options{
		NATS: f.NATS, Token: f.Token, Creds: f.Creds, CA: f.CA, Cert: f.Cert, Key: f.Key,
		Timeout: f.CheckTimeout, AskTimeout: f.AskTimeout, FailOpen: f.FailOpen,
		Logger: slog.New(slog.NewTextHandler(os.Stderr, nil)),
	}
}

// SessionOptions are those that the flags give.
func (f Flags) SessionOptions() client.SessionOptions {
	o := client.SessionOptions{Role: f.Role, Env: f.Env, Root: f.Root}
	if f.User != "" {
		o.User = map[string]any{"id": f.User}
	}
	return o
}
