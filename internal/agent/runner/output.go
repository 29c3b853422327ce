//go:build unix

package runner

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"sync"
	"syscall"

	"github.com/dustin/go-humanize"

	"github.com/cepd/cepd/schemas"
)

// output passes on a command's standard output and error, counting them together.
type output struct {
	limit uint64
	keep  bool
	over  chan struct{}

	writeEnds []*os.File
	copying   sync.WaitGroup

	mu    sync.Mutex
	total uint64
	kept  []byte
}

func newOutput(limit uint64, keep bool) *output {
	return &output{limit: limit, keep: keep, over: make(chan struct{})}
}

// attach leaves the command our own files, and so a terminal, unless its output must be seen.
func (o *output) attach(cmd *exec.Cmd) error {
	if o.limit == 0 && !o.keep {
		return nil
	}
	// A reader that leaves must end the command, and not its supervisor.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	for _, stream := range []*io.Writer{&cmd.Stdout, &cmd.Stderr} {
		r, w, err := os.Pipe()
		if err != nil {
			return err
		}
		to := *stream
		*stream, o.writeEnds = w, append(o.writeEnds, w)
		o.copying.Go(func() {
			defer r.Close()
			_, _ = io.Copy(counted{o, to}, r) // after an error the command finds its pipe closed
		})
	}
	return nil
}

func (o *output) started() {
	for _, w := range o.writeEnds {
		w.Close()
	}
}

type counted struct {
	*output
	to io.Writer
}

func (c counted) Write(data []byte) (int, error) {
	_, err := c.to.Write(c.admit(data))
	return len(data), err
}

func (o *output) admit(data []byte) []byte {
	o.mu.Lock()
	defer o.mu.Unlock()
	if room := o.limit - o.total; o.limit > 0 && uint64(len(data)) > room {
		if data = data[:room]; !o.isOver() {
			close(o.over)
		}
	}
	o.total += uint64(len(data))
	if o.keep {
		o.kept = append(o.kept, data[:min(len(data), schemas.MaxEventBytes-len(o.kept))]...)
	}
	return data
}

func (o *output) isOver() bool {
	select {
	case <-o.over:
		return true
	default:
		return false
	}
}

func (o *output) limitError() error {
	return fmt.Errorf("ended at the output limit of %s", humanize.IBytes(o.limit))
}

// finish passes on what is left, and returns the kept text with its full size if it was cut.
func (o *output) finish() (text string, size int64) {
	o.copying.Wait()
	if o.keep && o.total > uint64(len(o.kept)) {
		size = int64(o.total)
	}
	return string(o.kept), size
}
