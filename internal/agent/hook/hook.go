// Package hook answers the hooks of coding agents, each in its host's dialect.
// It links neither the engine nor a server, so that cepd-hook starts quickly.
package hook

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/cepd/cepd/client"
	"github.com/cepd/cepd/internal/author/hostlog"
	"github.com/cepd/cepd/internal/text/eventjson"
	"github.com/cepd/cepd/schemas"
)

// lastResort is how long after its timeouts a hook that is stuck answers all the same.
const lastResort = time.Second

// Config says whom a hook speaks for.
type Config struct {
	Host           *Host
	Agent, Session string // default to the host's name and its own session id
	SharedSession  bool   // sub-agents get none of their own
	Client         client.Options
	SessionOptions client.SessionOptions
	StateDir       string // keeps what must wait for a later hook

	PolicyFrom string // the daemon's HTTP address, if the hook is to judge while it is away
	Cepd       string // the program that does so
}

// firing is one run of a hook.
type firing struct {
	Config
	input  input
	act    hostlog.Act
	kept   store
	alerts []string // for the user

	reports []schemas.Event // what only the log told, since the last hook
}

// Run reads one hook's input and writes its answer. After an error the caller must exit with Blocks.
func Run(ctx context.Context, c Config, stdin io.Reader, stdout io.Writer) error {
	began := time.Now()
	in, err := within(ctx, c.Client.Timeout+lastResort, func() (input, error) { return readInput(stdin) })
	if err != nil {
		return fmt.Errorf("read the hook's input: %w", err)
	}
	moment, known := c.Host.moments[in.Event]
	if !known {
		if in.Tool != "" && belongsToAnotherHost(in.Event) {
			return fmt.Errorf("%s is not a hook of %s: name the right host in the hook's command", in.Event, c.Host.Name)
		}
		return nil
	}
	c.Agent, c.Session = cmp.Or(c.Agent, c.Host.Name), cmp.Or(c.Session, in.Session)
	if c.Session == "" {
		return errors.New("the hook's input has no session_id")
	}
	f := &firing{Config: c, input: in}
	if f.act, err = in.act(c.Host, moment); err != nil {
		return err
	}
	f.kept = newStore(c, hostlog.Act{Session: c.Session, Subagent: in.Subagent}.SessionName())
	events := f.gather(ctx)

	waits := c.Client.Timeout + c.Client.ReviewTimeout + c.Client.AskTimeout
	got, err := within(ctx, waits+lastResort-time.Since(began), func() (judgement, error) { return f.judge(ctx, events, began.Add(waits)) })
	if err != nil {
		got = f.unanswered(ctx, events, err)
	} else {
		f.kept.forgetOutage()
		f.refreshPolicy(ctx)
	}
	if events[0].Check && f.act.Subagent == "" && (err == nil || got.verdict.Action == schemas.Terminate) {
		f.kept.noteTermination(got.verdict.Outcome)
	}
	if err := f.answer(got, stdout); err != nil {
		return err
	}
	// A headless Claude Code stops without a word. It does print why its last hook failed.
	if moment == hostlog.SessionEnd && c.Host.Name == hostlog.ClaudeCode {
		if ended, ok := f.kept.termination(); ok {
			return &client.Refusal{Outcome: ended}
		}
	}
	return nil
}

// gather returns the hook's events, after keeping for the daemon what only the host's logs tell.
func (f *firing) gather(ctx context.Context) []schemas.Event {
	type gathered struct {
		act hostlog.Act
		news
	}
	if f.act.Moment == hostlog.SessionStart {
		f.kept.prune()
	}
	own := gathered{act: f.act}
	got, err := within(ctx, f.Client.Timeout/2, func() (gathered, error) {
		err := f.kept.follow(f.input.ownLog(f.Host), &own.act, &own.news)
		// A sub-agent's last lines come after its last hook, and those of Gemini CLI have no hooks of their own.
		if own.act.Moment == hostlog.AfterReply || own.act.Moment == hostlog.SessionEnd || own.act.Tool == "invoke_agent" {
			for _, log := range f.input.subagentLogs(f.Host) {
				err = cmp.Or(err, f.kept.follow(log, &hostlog.Act{Host: own.act.Host, Moment: own.act.Moment}, &own.news))
			}
		}
		return own, err
	})
	if got.act.Host != "" {
		f.act = got.act
	}
	for _, act := range got.acts {
		act.Subagent, act.Cwd = f.act.Subagent, f.act.Cwd
		for _, e := range f.events(act) {
			err = cmp.Or(err, f.kept.keepEvent(e))
			f.reports = append(f.reports, e)
		}
	}
	if err != nil {
		f.alert("cepd could not follow the session's log, so usage and what no hook shows may be missing: %v", err)
	}
	if f.act.Moment == hostlog.AfterTool || f.act.Moment == hostlog.AfterFailure {
		f.act.Approved = f.kept.takeAsked(f.act.Call())
	}
	events := f.events(f.act)
	events[0].Usage.Tokens = got.tokens
	return events
}

// events gives an act's events in the name of the agent, the session and the person that the flags say.
func (c Config) events(a hostlog.Act) []schemas.Event {
	a.Session = c.Session
	events := a.Events()
	for i := range events {
		e, o := &events[i], c.SessionOptions
		e.ID, e.Agent, e.Role, e.User, e.Env, e.Root = rand.Text(), c.Agent, o.Role, o.User, o.Env, cmp.Or(o.Root, e.Root)
		if c.SharedSession {
			e.Session = c.Session
			if a.Subagent != "" && e.Kind == schemas.KindInput {
				e.Kind, e.Tool = schemas.KindToolResult, "spawn_agent" // a model wrote it
			}
		}
	}
	return events
}

func (f *firing) alert(format string, args ...any) {
	f.alerts = append(f.alerts, fmt.Sprintf(format, args...))
}

func (f *firing) answer(got judgement, stdout io.Writer) error {
	if name, _ := f.act.HiddenTargets(); name != "" {
		delete(got.verdict.Event.Args, name) // the host does not know it
	}
	r := ruling{
		input: f.input, act: f.act, verdict: got.verdict, alert: strings.Join(f.alerts, "\n"),
		notes: append(f.kept.takeNotes(), got.notices...), ownUserDecides: f.Client.AskTimeout == 0,
	}
	a, told := f.Host.answer(r)
	if !told {
		if err := f.kept.keepNotes(r.notes); err != nil {
			a.SystemMessage = strings.TrimSpace(a.SystemMessage + " cepd: " + strings.Join(r.notes, " "))
		}
	}
	if a.Specific.Permission == "ask" {
		f.kept.noteAsked(f.act.Call())
	}
	data, err := eventjson.Marshal(a)
	if err == nil {
		_, err = fmt.Fprintf(stdout, "%s\n", data)
	}
	return err
}

// within gives up on work that does not return. The process ends soon after, and the work with it.
func within[T any](ctx context.Context, limit time.Duration, work func() (T, error)) (T, error) {
	var value, none T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = work()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-time.After(limit):
		return none, fmt.Errorf("%w: the hook's own deadline passed", client.ErrNoVerdict)
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}
