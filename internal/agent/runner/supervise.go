//go:build unix

package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"
)

const (
	samplePeriod = 100 * time.Millisecond
	// signalGrace is how long a command has to end after it is asked to.
	signalGrace = 10 * time.Second
)

type ending struct {
	status     int
	cause      error
	output     string
	outputSize int64 // set if output was cut
}

// supervise returns once the command and all that it started are gone.
func supervise(session context.Context, c Config, argv []string) ending {
	// The signal that a child gets at its parent's death follows the thread that started it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGQUIT)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	defer signal.Stop(signals)

	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Dir, append(c.Env, "PWD="+c.Dir), os.Stdin, os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	family, err := adoptFamily(cmd.SysProcAttr)
	if err != nil {
		return ending{status: StatusRefused, cause: err}
	}
	out := newOutput(c.Limits.OutputBytes, c.Tool != "")
	if err := out.attach(cmd); err != nil {
		return ending{status: StatusRefused, cause: err}
	}
	tty := foregroundTerminal()
	tty.lend(cmd.SysProcAttr)
	err = cmd.Start()
	out.started()
	if err != nil {
		tty.reclaim()
		return ending{status: StatusCannotRun, cause: err}
	}

	group := cmd.Process.Pid
	exited := make(chan int, 1)
	go reap(group, tty, exited)
	e := watch(session, c.Limits, group, family, out, signals, exited)

	_ = syscall.Kill(-group, syscall.SIGKILL) // fails if the group is already empty
	survivors := family.kill()
	tty.reclaim()
	if survivors != nil {
		// They may hold the output open for ever.
		return ending{status: StatusRefused, cause: errors.Join(e.cause, survivors)}
	}
	e.output, e.outputSize = out.finish()
	if e.cause == nil && out.isOver() {
		e.status, e.cause = StatusLimit, out.limitError()
	}
	return e
}

// watch returns when the command has exited, or must be ended.
func watch(session context.Context, l Limits, group int, family *family, out *output, signals chan os.Signal, exited chan int) ending {
	var deadline, sample, grace <-chan time.Time
	if l.Time > 0 {
		deadline = time.After(l.Time)
	}
	if l.CPU > 0 || l.MemoryBytes > 0 {
		sample = time.Tick(samplePeriod)
	}
	for {
		select {
		case status := <-exited:
			return ending{status: status}
		case <-session.Done():
			return ending{status: StatusRefused, cause: context.Cause(session)}
		case <-deadline:
			return ending{status: StatusLimit, cause: fmt.Errorf("ended at the time limit of %v", l.Time)}
		case <-out.over:
			return ending{status: StatusLimit, cause: out.limitError()}
		case <-sample:
			if cpu, memory := family.usage(); l.CPU > 0 && cpu > l.CPU {
				return ending{status: StatusLimit, cause: fmt.Errorf("ended at the CPU limit of %v", l.CPU)}
			} else if l.MemoryBytes > 0 && memory > l.MemoryBytes {
				return ending{status: StatusLimit, cause: fmt.Errorf("ended at the memory limit of %s", humanize.IBytes(l.MemoryBytes))}
			}
		case received := <-signals:
			_ = syscall.Kill(-group, received.(syscall.Signal)) // fails only if it has just exited
			if grace == nil {
				grace = time.After(signalGrace)
			}
		case <-grace:
			return ending{status: 128 + int(syscall.SIGKILL), cause: fmt.Errorf("killed, as it was still running %v after a signal", signalGrace)}
		}
	}
}

// reap waits for every child, adopted orphans included, and sends the command's exit status.
func reap(command int, tty terminal, exited chan<- int) {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WUNTRACED, nil)
		switch {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return
		case pid != command:
		case status.Stopped():
			tty.suspend(command, status.StopSignal())
		case status.Signaled():
			exited <- 128 + int(status.Signal())
		default:
			exited <- status.ExitStatus()
		}
	}
}
