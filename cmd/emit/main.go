// Command emit sends events to cepd: one from flags, the lines of files, or a generated load.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/alecthomas/kong"
	"github.com/nats-io/nats.go"
	"golang.org/x/term"

	"github.com/cepd/cepd/internal/access/dial"
	"github.com/cepd/cepd/internal/agent/emit"
	"github.com/cepd/cepd/internal/agent/loadgen"
	"github.com/cepd/cepd/internal/text/table"
	"github.com/cepd/cepd/internal/text/version"
	"github.com/cepd/cepd/schemas"
)

const (
	statusFailed  = 1
	statusRefused = 3
)

const description = `Sends events to cepd: the lines of files or standard input, one event from flags, or a generated load.

	emit --follow run.jsonl
	emit --agent mailer --session s1 --tool send_email --arg to=a@example.com --check
	emit --generate 100000 --rate 5000

Exit status: 0 if all was stored; 1 if a line was bad or sending failed; 3 if the verdict on --check was ask or stronger.`

type command struct {
	Files []string `arg:"" optional:"" name:"file" help:"JSON Lines or a JSON array, perhaps gzipped; - is standard input."`

	Agent   string        `help:"The agent, for events that name none."`
	Session string        `help:"The session, for events that name none."`
	Rate    float64       `placeholder:"N" help:"Send at most this many events a second."`
	Follow  bool          `short:"f" help:"Print the commands and verdicts that come back, as JSON Lines."`
	Wait    time.Duration `default:"3s" help:"With --follow, end once all is sent and nothing has come for this long; 0 waits until interrupted."`
	Timeout time.Duration `default:"30s" help:"How long to wait for the log's acknowledgement, and for a verdict."`
	DryRun  bool          `help:"Print the valid events, and send nothing."`
	Quiet   bool          `short:"q" help:"Leave out the closing summary."`

	Event  eventFlags `embed:"" group:"One event"`
	Load   loadFlags  `embed:"" group:"Generated load"`
	Server dial.Flags `embed:"" group:"Connection (default: nats://127.0.0.1:4222)"`

	Version kong.VersionFlag `env:"-" help:"Print the version."`
}

type loadFlags struct {
	Generate int     `env:"-" placeholder:"N" help:"Make up this many events."`
	Seed     uint64  `default:"1" help:"The same seed gives the same events."`
	Agents   int     `default:"10" help:"How many agents there are."`
	Sessions int     `default:"100" help:"How many sessions run at once."`
	Leaks    float64 `default:"0.01" help:"The share of sessions that read private data and send it outside."`
}

var errInterrupted = errors.New("interrupted")

func main() {
	var c command
	kong.Parse(&c, kong.Name("emit"), kong.Description(description), kong.DefaultEnvars("CEPD"), kong.Vars{"version": version.Line("emit")})

	ctx, stop := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		signal.Stop(signals)
		stop(errInterrupted)
	}()

	status, err := c.run(ctx)
	if err != nil {
		fmt.Fprintln(os.Stderr, "emit:", table.Safe(err.Error()))
		status = statusFailed
	}
	os.Exit(status)
}

// Validate is called by kong.
func (c *command) Validate() error {
	switch load := c.Load; {
	case c.Event.given() && (len(c.Files) > 0 || load.Generate > 0), len(c.Files) > 0 && load.Generate > 0:
		return errors.New("give files, or one event's flags, or --generate: only one of them")
	case !(c.Rate >= 0) || c.Wait < 0 || load.Generate < 0:
		return errors.New("--rate, --wait and --generate cannot be negative")
	case c.Timeout <= 0 || load.Agents < 1 || load.Sessions < 1:
		return errors.New("--timeout, --agents and --sessions must be above 0")
	case !(load.Leaks >= 0 && load.Leaks <= 1):
		return errors.New("--leaks must be from 0 to 1")
	}
	return nil
}

func (c *command) inputs() (iter.Seq[emit.Input], error) {
	switch l := c.Load; {
	case c.Event.given():
		e, err := c.Event.event(c.Agent, c.Session)
		return emit.Encoded("the event", slices.Values([]schemas.Event{e})), err
	case l.Generate > 0:
		options := loadgen.Options{Events: l.Generate, Seed: l.Seed, Agents: l.Agents, Sessions: l.Sessions, Leaks: l.Leaks}
		return emit.Encoded("a generated event", loadgen.Events(options)), nil
	case len(c.Files) > 0:
		return emit.Files(c.Files, os.Stdin), nil
	case term.IsTerminal(int(os.Stdin.Fd())):
		return nil, errors.New("nothing to send: name a file (- to type events), give --kind or --tool, or see --help")
	}
	return emit.Files([]string{"-"}, os.Stdin), nil
}

func (c *command) run(ctx context.Context) (status int, err error) {
	inputs, err := c.inputs()
	if err != nil {
		return 0, err
	}
	options := emit.Options{Agent: c.Agent, Session: c.Session, Rate: c.Rate, Problems: os.Stderr}
	if c.DryRun {
		counts, err := emit.Run(ctx, inputs, emit.Printer{Out: os.Stdout}, options)
		return min(counts.Bad, statusFailed), err
	}

	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	conn, err := c.connect(fail)
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	var follower *emit.Follower
	if c.Follow || c.Event.Check {
		follower = emit.NewFollower(conn, os.Stdout, c.Follow)
	}
	publisher, err := emit.NewPublisher(conn, c.Timeout, follower)
	if err != nil {
		return 0, err
	}

	start := time.Now()
	counts, err := emit.Run(ctx, inputs, publisher, options)
	stored, finishErr := publisher.Finish(ctx)
	c.summarise(counts, stored, time.Since(start))
	status = min(counts.Bad, statusFailed)
	if err = cmp.Or(err, finishErr); err != nil || follower == nil || stored == 0 {
		return status, err
	}
	refused, err := c.listen(ctx, follower)
	if refused {
		status = statusRefused
	}
	return status, err
}

func (c *command) connect(fail context.CancelCauseFunc) (*nats.Conn, error) {
	conn, err := c.Server.Connect("emit", nats.Timeout(c.Timeout),
		// The server tells of a refused subject only here, and never acknowledges the event.
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			if errors.Is(err, nats.ErrPermissionViolation) {
				err = fmt.Errorf("%w: a token sends and follows only its own agent's events", err)
			}
			fail(err)
		}),
		nats.ClosedHandler(func(*nats.Conn) { fail(errors.New("the connection to NATS is lost")) }))
	if errors.Is(err, nats.ErrNoServers) {
		err = fmt.Errorf("%w: is 'cepd serve' running?", err)
	}
	return conn, err
}

func (c *command) listen(ctx context.Context, follower *emit.Follower) (refused bool, err error) {
	if err = follower.AwaitVerdicts(ctx, c.Timeout); err == nil && c.Follow {
		// All is sent, so an interrupt is an ordinary way to end.
		if err = follower.Linger(ctx, c.Wait); errors.Is(err, errInterrupted) {
			err = nil
		}
	}
	return c.Event.Check && follower.Verdict().AtLeast(schemas.Ask), err
}

func (c *command) summarise(counts emit.Counts, stored int, took time.Duration) {
	if c.Quiet || c.Event.given() {
		return
	}
	summary := fmt.Sprintf("emit: stored %s in %s", plural(stored, "event"), took.Round(time.Millisecond))
	if stored >= 1000 {
		summary += fmt.Sprintf(" (%.0f a second)", float64(stored)/took.Seconds())
	}
	if counts.Bad > 0 {
		summary += "; " + plural(counts.Bad, "bad line") + " not sent"
	}
	if counts.Ticks > 0 {
		summary += "; " + plural(counts.Ticks, "tick") + " skipped, as a live log keeps its own time"
	}
	fmt.Fprintln(os.Stderr, summary)
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
