//go:build unix && !linux

package runner

import (
	"syscall"
	"time"
)

// family is only the command's process group here, and the limits apply to each process alone.
type family struct{}

func adoptFamily(*syscall.SysProcAttr) (*family, error) { return &family{}, nil }

func (*family) usage() (cpu time.Duration, memoryBytes uint64) { return 0, 0 }

func (*family) kill() error { return nil }
