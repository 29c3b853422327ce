//go:build unix

package runner

import (
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// terminal lends the keyboard to the command's process group, as a shell does.
// Its zero value is for a run whose input is no terminal in the foreground.
type terminal struct{ modes *term.State }

func foregroundTerminal() terminal {
	modes, err := term.GetState(syscall.Stdin)
	if err != nil || !inForeground() {
		return terminal{}
	}
	return terminal{modes: modes}
}

func inForeground() bool {
	group, err := unix.IoctlGetInt(syscall.Stdin, unix.TIOCGPGRP)
	return err == nil && group == syscall.Getpgrp()
}

func (t terminal) lend(attributes *syscall.SysProcAttr) {
	if t.modes != nil {
		attributes.Foreground, attributes.Ctty = true, syscall.Stdin
	}
}

// reclaim also restores the modes, which a killed program has had no chance to do.
func (t terminal) reclaim() {
	if t.modes != nil {
		giveTerminal(syscall.Getpgrp())
		_ = term.Restore(syscall.Stdin, t.modes) // fails only if the terminal has gone
	}
}

func giveTerminal(group int) {
	signal.Ignore(syscall.SIGTTOU)
	_ = unix.IoctlSetPointerInt(syscall.Stdin, unix.TIOCSPGRP, group) // fails only if the terminal has gone
}

// suspend passes Ctrl-Z on to the shell, and wakes the command when the shell wakes us.
func (t terminal) suspend(group int, cause syscall.Signal) {
	if t.modes == nil || cause != syscall.SIGTSTP {
		return
	}
	woken := make(chan os.Signal, 1)
	signal.Notify(woken, syscall.SIGCONT)
	defer signal.Stop(woken)
	giveTerminal(syscall.Getpgrp())
	_ = syscall.Kill(0, syscall.SIGTSTP)
	select {
	case <-woken:
	case <-time.After(time.Second): // without a shell above us, the kernel ignores the stop
	}
	if inForeground() {
		giveTerminal(group)
	}
	_ = syscall.Kill(-group, syscall.SIGCONT)
}
