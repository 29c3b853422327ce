package hook

import (
	"bufio"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/cepd/cepd/internal/access/private"
	"github.com/cepd/cepd/internal/author/hostlog"
)

const (
	// maxBacklogBytes is how much of a log that was there before counts.
	maxBacklogBytes = 16 << 20
	// A host writes its log beside running the hook, so the hook may have to wait for a line.
	lagTries, lagPause = 10, 10 * time.Millisecond
)

// trail is how far the hooks have read one of the host's logs.
type trail struct {
	Offset int64          `json:"offset"`
	Reader hostlog.Reader `json:"reader"`
}

// news is what the host's logs have said since the last hook, and no hook has.
type news struct {
	acts   []hostlog.Act
	tokens int64
}

// follow reads on in a log, and completes the act at hand from it. Hooks that run at once take turns.
func (s store) follow(log string, act *hostlog.Act, found *news) error {
	if s.session == "" || !strings.HasSuffix(log, ".jsonl") {
		return nil
	}
	if err := private.Dir(s.session); err != nil {
		return err
	}
	path := filepath.Join(s.session, "log-"+hostlog.Digest(log))
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer func() { _ = lock.Unlock() }()

	t := trail{Reader: hostlog.Reader{Host: act.Host}}
	saved, _ := os.ReadFile(path)
	if json.Unmarshal(saved, &t) != nil {
		// What a resumed or forked session starts with was spent before. A damaged trail may have counted it.
		if t.Offset = sizeOf(log); saved == nil && act.Moment > hostlog.BeforePrompt {
			t.Offset = max(0, t.Offset-maxBacklogBytes)
		}
	}
	before := t.Offset
	for try := 0; ; try++ {
		t.Offset = readLog(log, t.Offset, func(line map[string]any) {
			for _, a := range t.Reader.Read(line) {
				if a.Unhooked {
					found.acts = append(found.acts, a)
				}
			}
		})
		if !t.Reader.Lags(*act) || t.Offset == 0 || try == lagTries {
			break
		}
		time.Sleep(lagPause)
	}
	t.Reader.Complete(act)
	found.tokens += t.Reader.TakeTokens()
	if saved != nil && t.Offset == before {
		return nil
	}
	data, err := json.Marshal(t)
	if err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}

// sizeOf is 0 for what is no ordinary file, which could block its reader.
func sizeOf(path string) int64 {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		return info.Size()
	}
	return 0
}

// readLog hands over the whole lines from an offset on, and returns where they end. A host may keep no log.
func readLog(path string, offset int64, each func(line map[string]any)) int64 {
	size := sizeOf(path)
	if size <= offset {
		return size
	}
	file, err := os.Open(path)
	if err != nil {
		return offset
	}
	defer file.Close()
	for lines := bufio.NewReaderSize(io.NewSectionReader(file, offset, size-offset), 64<<10); ; {
		data, err := lines.ReadBytes('\n')
		if err != nil {
			return offset
		}
		offset += int64(len(data))
		if line, err := hostlog.Parse(data); err == nil && line != nil {
			each(line)
		}
	}
}
