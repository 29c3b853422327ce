//go:build !unix

package localch

import "syscall"

// BecomeEngineIfAsked does nothing: chDB has no build for this system, as Install says.
func BecomeEngineIfAsked() {}

func ownGroup() *syscall.SysProcAttr { return nil }
